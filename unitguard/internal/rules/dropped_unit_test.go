package rules

import "testing"

func TestDroppedUnit(t *testing.T) {
	check(t, func(f *Facts) { f.DroppedFrom = "terragrunt.stack.hcl" },
		row{"apply", asIs, "no longer declares"},
		row{"destroy", running("destroy"), ""},
		row{"a move", running("state pull"), ""},
	)
}
