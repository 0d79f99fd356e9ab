package guard

import (
	"fmt"
	"slices"

	"unitguard/internal/state"
)

// The hook can list only local states. `unitguard plan --since` makes the same check for any backend.
var movedUnit = Rule{
	Name: "moved_unit", Severity: Refuses, Commands: []string{"plan", "apply", "destroy"},
	Reason: "A unit has a new folder and its state has stayed behind, or it may hold a removed unit's objects.",
	Remedy: "Move the state. Allow this rule in a unit that is meant to start anew, or is unrelated to a removed one.",
	Check:  checkMoved,
}

func checkMoved(run *Run) ([]Finding, error) {
	states, err := run.States()
	if len(states.Keys) < 2 || !state.InFile(states.Path(states.Own)).HasNoObjects() {
		return nil, err
	}
	module, err := run.Module()
	if err != nil {
		return nil, err
	}
	for _, orphan := range states.Orphans(states.Keys) {
		move := fmt.Sprintf("Move %s to %s, creating its folder", states.Path(orphan.Key), states.Path(states.Own))
		switch {
		case orphan.Status() == state.Unknown:
			return found(move+". If that unit was destroyed, delete the file instead.",
				"this unit has no state, and may be %s in a new folder, whose state cannot be read", orphan.Key), nil
		case declaresHalf(module.Addresses, orphan.Deployed()) && !states.HasHeir(orphan):
			return found(move+".", "this unit looks like %s in a new folder, and its state has stayed behind, "+
				"so it would be deployed a second time", orphan.Key), nil
		}
	}
	return nil, nil
}

// declaresHalf allows for a module that was edited in the same change.
func declaresHalf(declared, deployed []string) bool {
	isDeclared := func(block string) bool { return slices.Contains(declared, block) }
	others := slices.DeleteFunc(slices.Clone(deployed), isDeclared)
	return 2*len(others) <= len(deployed)
}
