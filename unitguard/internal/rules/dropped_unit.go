package rules

import "fmt"

// Terragrunt still runs a unit that it generated earlier, after its block is gone.
func droppedUnit(f Facts) string {
	if f.DroppedFrom == "" || !f.Evaluates() || f.Destroys() || f.Planned != nil && f.Planned.Destroys {
		return ""
	}
	return fmt.Sprintf("%s no longer declares this unit. If it is deployed, run `terragrunt destroy` in its folder, "+
		"or move its state to its new name. Then delete the folder.", f.DroppedFrom)
}
