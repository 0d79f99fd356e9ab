package rules

import "testing"

func TestUpstreamDestroyedFirst(t *testing.T) {
	applying := func(line string) func(*Facts) {
		return func(f *Facts) {
			f.run("plan -destroy")
			record := NewRecord(*f, "salt")
			f.run(line)
			f.Planned = &record
		}
	}
	check(t, func(f *Facts) { f.ManyUnits = true },
		row{"saved", running("plan -destroy -out p"), "upstream first"},
		row{"only shown", running("plan -destroy"), ""},
		row{"switched off", running("plan -destroy=false -out p"), ""},
		row{"applied", applying("apply p"), "upstream first"},
		row{"applied in reverse", applying("apply -destroy p"), ""},
	)
	check(t, running("plan -destroy -out p"),
		row{"one unit", asIs, ""},
		row{"reviewed", func(f *Facts) { f.ManyUnits, f.OrdersDestroy = true, true }, ""},
	)
	check(t, asIs, row{"one unit, applied", applying("apply p"), ""})
}
