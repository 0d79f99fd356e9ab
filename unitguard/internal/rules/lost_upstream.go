package rules

import "fmt"

// Only a warning: the dependency may be new, or destroyed on purpose.
func lostUpstream(f Facts) (warnings []string) {
	for _, name := range f.Vanished {
		warnings = append(warnings, fmt.Sprintf("this unit is deployed, but its dependency %s has no outputs, so this plan "+
			"is made from a mock. If %[1]s was deployed too, its state is lost: restore it before you apply.", name))
	}
	return warnings
}
