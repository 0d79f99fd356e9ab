package rules

import "testing"

func TestIgnoredErroredState(t *testing.T) {
	check(t, asIs, row{"present", func(f *Facts) { f.ErroredState = "/c/errored.tfstate" }, "is /c/errored.tfstate"})
}
