package guard

import (
	"slices"

	"unitguard/internal/removals"
	"unitguard/internal/unitrun"
)

// An orphan is no fault of the unit at hand, so this only warns.
var forgottenOrphan = Rule{
	Name: "forgotten_orphan", Severity: Warns, Commands: []string{"plan", "apply", "destroy"},
	Reason: "A local state is still deployed, but its unit was renamed or deleted, so nothing will ever destroy it.",
	Remedy: "Move the state to the unit's new path, or delete it if a copy is there. Or put the unit back and destroy it.",
	Check:  checkOrphans,
}

func checkOrphans(run *Run) (findings []Finding, err error) {
	states, err := run.States()
	if len(states.Keys) < 2 || run.Engine.Env[unitrun.ReviewVariable] == unitrun.SinceReview {
		return nil, err
	}
	// Each unit speaks only of the orphans that are next to it, so that a large run does not repeat itself.
	first := slices.Index(states.Keys, states.Own)
	last := first
	for first > 0 && !states.HasUnit(states.Keys[first-1]) {
		first--
	}
	for last+1 < len(states.Keys) && !states.HasUnit(states.Keys[last+1]) {
		last++
	}
	blocks, _ := removals.Above(run.Dir) // moved_unit reports a file with a mistake
	kept := slices.DeleteFunc(blocks, func(b removals.Block) bool { return b.Fate != removals.Kept })
	for _, orphan := range unexplained(states, states.Keys[first:last+1], kept) {
		remedy := "If it was renamed, move " + states.Path(orphan) + " to the new path, " +
			"or delete it if you have copied it there. If not, put the unit back and destroy it."
		findings = append(findings, found(remedy, "%s is still deployed, but no unit has that path", orphan)...)
	}
	return findings, nil
}
