package rules

import "testing"

func TestAppliedMock(t *testing.T) {
	mocked := func(f *Facts) {
		f.Mocks = []Mock{{Dependency: "eks", Outputs: []string{"ca"}, Places: []string{"input x"}}}
	}
	check(t, mocked,
		row{"apply", asIs, "input x would get a mock of dependency eks (ca)"},
		row{"refresh", running("refresh"), "a mock"},
		row{"import", running("import a.b id"), "a mock"},
		row{"plan", running("plan"), ""},
		row{"destroy", running("destroy"), ""},
		row{"apply -destroy", running("apply -destroy"), ""},
	)
}
