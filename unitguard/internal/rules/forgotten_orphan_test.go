package rules

import (
	"strings"
	"testing"
)

func TestForgottenOrphan(t *testing.T) {
	got := Warnings(Facts{State: &State{Orphans: []Orphan{{Key: "live/old", Where: "/p/.state/live/old"}}}})
	if len(got) != 1 || !strings.HasPrefix(got[0], "live/old is still deployed") {
		t.Error(got)
	}
}
