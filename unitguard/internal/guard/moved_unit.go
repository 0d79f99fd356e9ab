package guard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/estate"
	"unitguard/internal/removals"
	"unitguard/internal/state"
	"unitguard/internal/unitconfig"
	"unitguard/internal/unitrun"
)

var movedUnit = Rule{
	Name: "moved_unit", Severity: Refuses, Commands: []string{"plan", "apply", "destroy"},
	Reason: "A unit has a new folder and its state has stayed behind, so it would be deployed a second time.",
	Remedy: "Put a moved block into " + estate.RemovalsFile + ", and apply a review that was planned with --since. " +
		"Allow this rule in a unit that is meant to start anew.",
	Check: checkMoved,
}

func checkMoved(run *Run) ([]Finding, error) {
	blocks, err := removals.Above(run.Dir)
	if err != nil {
		return nil, err
	}
	if findings, err := checkMovedBlocks(run, blocks); err != nil || len(findings) > 0 {
		return findings, err
	}
	return checkLocalOrphans(run, blocks)
}

// checkMovedBlocks leaves a review's units to the review, which plans them from their old states.
func checkMovedBlocks(run *Run, blocks removals.Blocks) ([]Finding, error) {
	sources := blocks.Sources(run.Dir)
	if len(sources) == 0 || run.Reviewed {
		return nil, nil
	}
	own := run.ReadState()
	if _, err := own.Contents(); own.Status() != state.Empty {
		return nil, err
	}
	for _, source := range sources {
		name, _ := filepath.Rel(run.Dir, source) // both are absolute
		commit, err := removals.StateLeftAt(
			run.Config.Ctx(), run.Terragrunt.OnlyMeaning(), unitconfig.RepositoryRoot(run.Dir), source)
		if err != nil {
			return nil, fmt.Errorf("this unit has no state, and that of %s may have to come first: %w", name, err)
		}
		if commit != "" {
			return found(fmt.Sprintf("Run `unitguard plan --since %.12s`, and apply that review.", commit),
				"%s moves %s here, and its state has not come yet", estate.RemovalsFile, name), nil
		}
	}
	return nil, nil
}

// checkLocalOrphans needs no block, since local states can be listed. Only the author knows whose an orphan is.
func checkLocalOrphans(run *Run, blocks removals.Blocks) ([]Finding, error) {
	states, err := run.States()
	if len(states.Keys) < 2 || state.InFile(states.Path(states.Own)).Status() != state.Empty {
		return nil, err
	}
	module, err := run.Module()
	// The engine would take over nothing from a state that has none of this module's addresses.
	orphans := slices.DeleteFunc(unexplained(states, states.Keys, blocks), func(key string) bool {
		deployed := state.InFile(states.Path(key)).Deployed()
		isDeclared := func(address string) bool { return slices.Contains(module.Addresses, address) }
		return len(deployed) > 0 && !slices.ContainsFunc(deployed, isDeclared)
	})
	if len(orphans) == 0 {
		return nil, err
	}
	source := "that unit's state"
	if len(orphans) == 1 {
		source = states.Path(orphans[0])
	}
	remedy := fmt.Sprintf("Move %s to %s, creating its folder. If it is another unit, say in %s what has become of that.",
		source, states.Path(states.Own), estate.RemovalsFile)
	return found(remedy, "this unit has no state, and may be %s in a new folder, whose state has stayed behind",
		strings.Join(orphans, " or ")), err
}

// unexplained lists the orphans among those keys that no block speaks of.
func unexplained(states unitrun.LocalStates, keys []string, blocks removals.Blocks) (orphans []string) {
	for _, key := range states.Orphans(keys) {
		if !slices.ContainsFunc(blocks, func(b removals.Block) bool { return states.IsBelow(b.From, key) }) {
			orphans = append(orphans, key)
		}
	}
	return orphans
}
