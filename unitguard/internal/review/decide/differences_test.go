package decide

import (
	"fmt"
	"strings"
	"testing"

	"unitguard/internal/fingerprint"
	"unitguard/internal/fixture"
	"unitguard/internal/review/folder"
)

func with(kind fingerprint.Kind, name, digest string) fingerprint.Fingerprint {
	return fingerprint.Fingerprint{Parts: map[fingerprint.Kind]fingerprint.Parts{kind: {name: digest}}}
}

func TestWhichDifferenceIsStaleAndWhichIsASurprise(t *testing.T) {
	for _, c := range []struct {
		kind                fingerprint.Kind
		name, text          string
		isStale, isSurprise bool
	}{
		{fingerprint.Path, "", "the path was 1, and the path is now 2", true, true},
		{fingerprint.Workspace, "", "the workspace was 1, and the workspace is now 2", true, true},
		{fingerprint.Engine, "", "the engine was 1, and the engine is now 2", true, true},
		{fingerprint.Backend, "", "the backend has changed", true, true},
		{fingerprint.Modules, "", "the code of its module has changed", true, true},
		{fingerprint.File, "a.tf", "the file a.tf has changed", true, true},
		{fingerprint.Input, "a", "input a has changed", true, true},
		{fingerprint.GeneratedFile, "a.tf", "generated file a.tf has changed", true, true},
		{fingerprint.State, "serial", "its state has changed", true, false},
		{fingerprint.OwnInput, "a", "input a has changed", true, false},
		{fingerprint.TypedInput, "a", "input a has changed", false, true},
		{fingerprint.Providers, "", "a provider's version has changed", false, true},
	} {
		then, now, open := with(c.kind, c.name, "1"), with(c.kind, c.name, "2"), with(c.kind, c.name, fingerprint.Open)
		u := &folder.Unit{Fingerprint: then}
		fixture.Equal(t, c.text+" is stale", strings.Contains(fmt.Sprint(Staleness(u, now)), c.text), c.isStale)
		fixture.Equal(t, c.text+" is a surprise", strings.Contains(fmt.Sprint(differences(then, now)), c.text), c.isSurprise)
		for _, other := range []fingerprint.Fingerprint{then, open, {}} {
			fixture.Must(t, Staleness(u, other))
			fixture.Equal(t, c.text+", where it has not", len(differences(then, other))+len(differences(other, then)), 0)
		}
	}
}

func TestAFinalPlanIsHeldToItsPreviewsFingerprint(t *testing.T) {
	start := first(
		plan("a", "", withNewOutput),
		plan("b", "update", reading("a"), madeFrom(fingerprint.File, "b.tf", "1")),
	)
	final := func(name, digest string) several {
		return several{start, applied("a"), round(plan("b", "update", madeFrom(fingerprint.File, name, digest)))}
	}
	checkNext(t, AsReviewed,
		rule{"the same code", final("b.tf", "1"), "apply b"},
		rule{"other code", final("b.tf", "2"), "show b"},
		rule{"another file", final("c.tf", "1"), "show b"})
}

func TestOnlyAPreviewMayBeFinishedInAnotherCheckout(t *testing.T) {
	at := func(checkout, rest string) fingerprint.Fingerprint {
		return with(fingerprint.Input, "a", checkout+rest).With(with(fingerprint.WithoutCheckout, "input a", rest).Parts)
	}
	fixture.Equal(t, "only the checkout differs", len(differences(at("/one", "/x"), at("/two", "/x"))), 0)
	fixture.Equal(t, "the rest differs too", len(differences(at("/one", "/x"), at("/two", "/y"))), 1)
	fixture.Fails(t, "a saved plan", Staleness(&folder.Unit{Fingerprint: at("/one", "/x")}, at("/two", "/x")), "input a")
}

func TestAnyEditMakesAReviewOfAnEarlierFormatStale(t *testing.T) {
	fixture.Fails(t, "with no files", Staleness(&folder.Unit{}, fingerprint.Fingerprint{}, "a.tf"), "the file a.tf")
	own := with(fingerprint.File, "b.tf", "1")
	fixture.Must(t, Staleness(&folder.Unit{Fingerprint: own}, own, "a.tf"))
}
