package gather

import "testing"

func TestHoldingLooksForWholeWords(t *testing.T) {
	mocks := map[string]any{"port": 443.0, "zone": "east", "on": true}
	for value, want := range map[string]bool{
		`"https://host:443"`: true, `"us-east-1"`: true, `"/builds/14435"`: false, `"at least"`: false, "true": false,
	} {
		if got := len(holding(places{{}: value}, mocks)) > 0; got != want {
			t.Errorf("%s: got %t", value, got)
		}
	}
}
