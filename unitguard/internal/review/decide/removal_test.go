package decide

import (
	"strings"
	"testing"

	"unitguard/internal/fixture"
	"unitguard/internal/removals"
	"unitguard/internal/state"
)

const deployed, empty, unknown = state.Deployed, state.Empty, state.Unknown

func TestWhatBecomesOfARemovedUnit(t *testing.T) {
	const unsaid, destroyed, kept = removals.Unsaid, removals.Destroyed, removals.Kept
	for _, c := range []struct {
		seen Removal
		want Step
		says string
	}{
		{Removal{Fate: unsaid, Status: empty}, Leave, "nothing to destroy"},
		{Removal{Fate: unsaid, Status: deployed}, Fail, "destroy = true"},
		{Removal{Fate: unsaid, Status: unknown}, Fail, "destroy = false"},
		{Removal{Fate: unsaid, Status: empty, HasOtherWorkspaces: true}, Fail, "moved {"},
		{Removal{Fate: kept, Status: deployed}, Leave, "stay as they are"},
		{Removal{Fate: kept, Status: unknown}, Leave, "stay as they are"},
		{Removal{Fate: destroyed, Status: deployed}, Destroy, ""},
		{Removal{Fate: destroyed, Status: empty}, Leave, "nothing to destroy"},
		{Removal{Fate: destroyed, Status: empty, HasOtherWorkspaces: true}, Leave, "this review's workspace"},
		{Removal{Fate: destroyed, Status: unknown}, Fail, "not known"},
		{Removal{Fate: destroyed, Status: deployed, SharesStateWith: "b"}, Fail, "b has the same state"},
		{Removal{Fate: destroyed, Status: deployed, DeployedDependent: "b"}, Fail, "b is deployed and depends on"},
		{Removal{Fate: destroyed, Status: deployed, UnreadDependent: "b"}, Fail, "b depends on"},
		{Removal{Fate: destroyed, Status: deployed, IsExcluded: true}, Leave, "stays deployed"},
	} {
		got := c.seen.Judge()
		if got.Step != c.want || !strings.Contains(got.Text, c.says) {
			t.Errorf("%+v gives %+v, and should give step %d with %q", c.seen, got, c.want, c.says)
		}
	}
}

func TestWhatBecomesOfAMovedState(t *testing.T) {
	for name, c := range map[string]struct {
		seen Move
		want Step
	}{
		"the usual":                {Move{Old: deployed, New: empty}, CopyState},
		"it has moved":             {Move{Old: empty, New: deployed}, Leave},
		"it was never deployed":    {Move{Old: empty, New: unknown}, Leave},
		"its key has not changed":  {Move{Old: deployed, New: deployed, HasOneAddress: true, HoldSame: true}, Leave},
		"it was copied by hand":    {Move{Old: deployed, New: deployed, HoldSame: true}, EmptyOldState},
		"the two differ":           {Move{Old: deployed, New: deployed}, Fail},
		"the old one is not known": {Move{Old: unknown, New: empty}, Fail},
		"the new one is not known": {Move{Old: deployed, New: unknown}, Fail},
	} {
		fixture.Equal(t, name, c.seen.Judge().Step, c.want)
	}
}
