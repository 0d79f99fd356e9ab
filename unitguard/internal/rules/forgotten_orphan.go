package rules

import "fmt"

// Orphans names the state that no unit will ever destroy. It is no fault of the unit at hand, so it only warns.
func Orphans(f Facts) (warnings []string) {
	if f.State == nil {
		return nil
	}
	for _, orphan := range f.State.Orphans {
		warnings = append(warnings, fmt.Sprintf("%s is still deployed, but no unit has that path. If it was renamed, "+
			"move %s to the new path before you apply. If not, put the unit back and destroy it.", orphan.Key, orphan.Where))
	}
	return warnings
}
