package rules

import "testing"

func TestMisreadPath(t *testing.T) {
	check(t, asIs,
		row{"brackets", func(f *Facts) { f.Dir = "/[v2]/app" }, "Move or rename /[v2]/app"},
		row{"spaces and braces", func(f *Facts) { f.Dir = "/Zoë's {v2}/app" }, ""},
	)
}
