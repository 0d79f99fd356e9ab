package rules

import "fmt"

func ignoredErroredState(f Facts) string {
	if f.ErroredState == "" {
		return ""
	}
	return fmt.Sprintf("an earlier run could not save its state, and the only copy is %s. "+
		"In the unit's folder, run `terragrunt state push` with that path, then delete the file.", f.ErroredState)
}
