package rules

import (
	"strings"
	"testing"
)

func TestLostUpstream(t *testing.T) {
	got := Warnings(Facts{Vanished: []string{"eks"}})
	if len(got) != 1 || !strings.Contains(got[0], "dependency eks has no outputs") {
		t.Error(got)
	}
}
