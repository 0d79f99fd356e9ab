package rules

import (
	"fmt"
	"slices"

	"unitguard/internal/engine"
)

// An exported argument reaches every unit, and Terragrunt does not see it.
func leftoverArguments(f Facts) string {
	harmful := []string{"target", "target-file", "exclude", "exclude-file", "destroy", "state", "state-out"}
	if f.Command == "apply" {
		harmful = append(harmful, "refresh-only")
	}
	if f.State != nil { // other projects choose their state this way on purpose
		if workspace := f.UserEnv["TF_WORKSPACE"]; workspace != "" && workspace != "default" {
			return "TF_WORKSPACE points this unit at other state. Unset TF_WORKSPACE."
		}
		harmful = append(harmful, "backend-config")
	}
	for _, variable := range engine.ArgsVariables(f.Command) {
		for _, flag := range f.UserEnv.Args(variable).Flags {
			onlyLooks := flag.Name == "destroy" && f.Command == "plan"
			if slices.Contains(harmful, flag.Name) && flag.Value != "false" && !onlyLooks {
				return fmt.Sprintf("an exported -%s reaches every unit, and could make this one disagree with the others. "+
					"Unset %s: give the flag on the command line.", flag.Name, variable)
			}
		}
	}
	return ""
}
