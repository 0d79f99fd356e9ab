package guard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/fingerprint"
	"unitguard/internal/unitrun"
)

var stalePlan = Rule{
	Name: "stale_plan", Severity: Refuses, Commands: []string{"apply"},
	Reason: "A saved plan is applied with the values that it was made from, even if a dependency has changed them since.",
	Remedy: "Plan again.",
	Check:  checkPlan,
}

// checkPlan leaves a review's plans to the review, which knows more about them.
func checkPlan(run *Run) ([]Finding, error) {
	if run.Reviewed {
		return nil, nil
	}
	plan, err := run.Planned()
	if plan == nil {
		return nil, err
	}
	staleness, err := run.CompareWith(*plan)
	remedy := "Plan again."
	if !staleness.HasNote {
		remedy = fmt.Sprintf("Plan again, and carry the file %s with the plan. If you gave the plan a -var or a -var-file, "+
			"you can also give the apply the same.", filepath.Base(plan.File)+unitrun.NoteSuffix)
	}
	switch {
	case len(staleness.Changed) > 0:
		return found(remedy, "the saved plan is stale: %s changed since it was made, or was a mock then",
			subjects(staleness.Changed)), err
	case len(staleness.Unsure) > 0:
		return found(remedy, "the saved plan has come without its note, and does not show whether %s has changed since",
			subjects(staleness.Unsure)), err
	}
	return nil, err
}

func subjects(parts []fingerprint.Part) string {
	var names []string
	for _, part := range parts {
		names = append(names, part.Subject())
	}
	return strings.Join(names, " and ")
}

func rememberPlan(run *Run) error {
	if !slices.Contains(evaluating, run.Command) {
		return nil
	}
	if err := run.DropOldNote(); err != nil {
		return err
	}
	if saves, err := run.SavesPlan(); !saves || run.Reviewed {
		return err
	}
	return run.NotePlan()
}
