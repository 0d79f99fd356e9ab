package rules

import "testing"

func TestUnorderedUnits(t *testing.T) {
	check(t, func(f *Facts) { f.Dir = "/link/live/app" },
		row{"many units", func(f *Facts) { f.ManyUnits = true }, "goes through a symlink"},
		row{"one unit", asIs, ""},
	)
}
