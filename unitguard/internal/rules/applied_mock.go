package rules

import (
	"cmp"
	"fmt"
)

// RefusesMocks reports whether the command would write a mock to state or to real resources.
// A teardown may see one, or a unit whose upstream is gone could never be destroyed.
func (f Facts) RefusesMocks() bool {
	return f.Evaluates() && f.Command != "plan" && !f.Destroys() && (f.Planned == nil || !f.Planned.Destroys)
}

func appliedMock(f Facts) string {
	if !f.RefusesMocks() || len(f.Mocks) == 0 {
		return ""
	}
	mock := f.Mocks[0]
	return fmt.Sprintf("%s would get a mock of dependency %s (%s). Apply %[2]s first, and let this unit read its outputs.",
		cmp.Or(list(mock.Places), "the unit"), mock.Dependency, list(mock.Outputs))
}
