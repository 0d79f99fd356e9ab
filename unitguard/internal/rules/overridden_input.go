package rules

import (
	"fmt"
	"strings"
)

// The environment, tfvars files and arguments all win over Terragrunt's inputs.
func overriddenInput(f Facts) string {
	for _, name := range sortedKeys(f.Settings) {
		last := winner(f.Settings[name])
		for _, setting := range f.Settings[name] {
			if !setting.Wired || last.Wired || setting.Value == last.Value {
				continue
			}
			remedy := "Remove it there."
			if strings.HasPrefix(last.Source, "TF_") {
				remedy = "Unset " + last.Source + "."
			}
			return fmt.Sprintf("%s sets an input that must come from a dependency: %s. %s", last.Source, name, remedy)
		}
	}
	return ""
}
