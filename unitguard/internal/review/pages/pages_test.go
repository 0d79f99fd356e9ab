package pages

import (
	"fmt"
	"strings"
	"testing"

	"unitguard/internal/engine"
	"unitguard/internal/fingerprint"
	"unitguard/internal/fixture"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
)

func ready(path, diff string, changes effect.Changes) *folder.Unit {
	return &folder.Unit{
		Summary: folder.Summary{Path: path, Status: folder.Ready, Changes: &changes},
		Page:    folder.Page{Diff: diff},
	}
}

func shows(t *testing.T, page string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		absent, isNegated := strings.CutPrefix(text, "!")
		if strings.Contains(page, absent) == isNegated {
			t.Errorf("want %q in:\n%.2000s", text, page)
		}
	}
}

func TestPagesShowEachUnit(t *testing.T) {
	r := &folder.Review{Origin: folder.Origin{Since: "main"}, Unplanned: []string{"x", "y"}, Units: []*folder.Unit{
		ready("db", "public = true", effect.Changes{Change: 1, Other: 1, Updates: []string{"a.b"}, Forgets: []string{"a.c"}}),
		{Summary: folder.Summary{Path: "same", Status: folder.Unchanged}},
		{
			Direct: []string{"db.id"},
			Page:   folder.Page{Substitutes: []folder.Substitute{{Name: "input id"}}},
			Summary: folder.Summary{
				Path: "app", Status: folder.Waiting, WaitsFor: []string{"db.id", "far.id"},
				Preview: &effect.Changes{Destroy: 1, Destroys: []string{"a.d"}},
			},
		},
	}}
	shows(t, Review(r), "**Plan: 0 to add, 1 to change, 1 to destroy, 1 to forget, previews included.",
		"- <code>db</code> forgets <code>a.c</code>\n- <code>app</code> destroys <code>a.d</code> (preview)",
		"public = true", "Unchanged: <code>same</code>.", "2 units were not planned", "<code>input id</code>", "!far.id",
		"may do more than is shown: <code>app</code>.")
	shows(t, Summary(r), "changes <code>a.b</code>", "forgets <code>a.c</code>", "destroys <code>a.d</code>", "!public")
	shows(t, Show(r), "=== db: ready", "public = true", "!<code>")
}

func TestAFailedReviewDoesNotReadAsHarmless(t *testing.T) {
	r := &folder.Review{Units: []*folder.Unit{
		{Summary: folder.Summary{Path: "db", Status: folder.Failed, Error: "a typo"}},
		{Direct: []string{"db"}, Summary: folder.Summary{Path: "app", Status: folder.Waiting, Error: "no address"}},
	}}
	shows(t, Review(r), "**Plan: failed. Units: 1 failed, 1 waiting.**", "may do more than is shown: <code>app</code>.")
	shows(t, Table(r), "a typo", "no preview")
}

func TestAPageSaysHowAPlanDiffersFromItsPreview(t *testing.T) {
	u := ready("db", "", effect.Changes{Add: 1})
	u.Surprises = []string{"a.b is new"}
	shows(t, Review(&folder.Review{Units: []*folder.Unit{u}}), "differs from what was reviewed", "a.b is new")
}

func TestTheTableCallsAnAppliedUnitApplied(t *testing.T) {
	u := ready("db", "", effect.Changes{Add: 1})
	u.Status = folder.Applied
	shows(t, Table(&folder.Review{Units: []*folder.Unit{u}}), "applied   1 to add", "!unchanged")
}

func TestTextFromAPlanStaysText(t *testing.T) {
	r := &folder.Review{Warnings: []string{"<b>"}, Units: []*folder.Unit{
		ready("a|_b_", "x\n````\n</details>", effect.Changes{Destroy: 1, Destroys: []string{"a[\"`<b>@team\"]"}}),
	}}
	shows(t, Review(r), "`````text\nx\n````\n</details>\n`````", "!@team")
	shows(t, Summary(r), "!<b>", "!a|", "!`", "!_b_")
}

func TestPagesFitACommentAndCutDestroysLast(t *testing.T) {
	for _, size := range []struct{ units, destroys, updates int }{{2, 1, 9000}, {1500, 0, 1}, {3, 3000, 1}, {1000, 3, 1}} {
		r := &folder.Review{}
		addresses := func(n int) []string { return strings.Fields(strings.Repeat("module.é.resource ", n)) }
		for i := range size.units {
			r.Units = append(r.Units, ready(fmt.Sprint("unit", i), strings.Repeat("  + é = 1\n", size.updates+9),
				effect.Changes{Change: 1, Destroys: addresses(size.destroys), Updates: addresses(size.updates)}))
		}
		r.Units = append(r.Units, ready("last", "small diff", effect.Changes{Destroy: 1, Destroys: []string{"the.database"}}))
		for _, page := range []string{Review(r), Summary(r)} {
			fixture.Equal(t, fmt.Sprint(size, " fits"), len(page) <= MaxLength && len(page) > MaxLength/2, true)
			shows(t, strings.ToLower(page), "cut")
			if size.destroys < 2 {
				shows(t, page, "the.database")
			}
		}
		shows(t, Show(r), "!cut", "!Cut", "the.database")
		if size.units == 2 {
			shows(t, Review(r), "small diff")
		}
	}
}

func TestBothPagesSayWhatWasPlanned(t *testing.T) {
	u := ready("db", "x", effect.Changes{Invokes: []string{"action.a.reboot"}})
	u.Fingerprint.Parts = map[fingerprint.Kind]fingerprint.Parts{
		fingerprint.Workspace: fingerprint.One("staging"), fingerprint.Engine: fingerprint.One("OpenTofu v1.2.3"),
	}
	r := &folder.Review{ID: "f00d", Origin: folder.Origin{Commit: "0123456789abcdef", Uncommitted: true}}
	r.Units = []*folder.Unit{u}
	for _, page := range []string{Review(r), Summary(r)} {
		shows(t, page, "review <code>f00d</code>", "<code>0123456789ab</code> and uncommitted changes",
			"OpenTofu v1.2.3", "workspace <code>staging</code>", "1 action to run")
	}
}

func TestAPreviewThatFellBackNeverSaysNoChange(t *testing.T) {
	for want, substitute := range map[string]folder.Substitute{
		"its provider <code>helm</code> will change": {Name: "input host", Providers: []string{"helm"}},
		"may do more to <code>a.rule</code>":         {Name: "input ids", Resources: []string{"a.rule"}},
	} {
		u := &folder.Unit{Summary: folder.Summary{Path: "app", Status: folder.Waiting, Preview: &effect.Changes{}}}
		u.Substitutes = []folder.Substitute{substitute}
		r := &folder.Review{Units: []*folder.Unit{ready("db", "x", effect.Changes{Add: 1}), u}}
		shows(t, Review(r), want, "!no change")
		shows(t, Summary(r)+Table(r), "!no change")
	}
}

func TestAnUnchangedUnitShowsWhatTheEngineSaid(t *testing.T) {
	u := &folder.Unit{Summary: folder.Summary{Path: "db", Status: folder.Unchanged}}
	u.Warnings, u.Drift = []string{"Warning: no backup"}, "# a.b has changed"
	r := &folder.Review{Units: []*folder.Unit{u}}
	shows(t, Review(r), "Warning: no backup", "# a.b has changed")
	shows(t, Summary(r), "1 warning", "objects have changed outside", "!no backup")
}

func TestColoursMarkDestroysAndDiffsAndChangeNoText(t *testing.T) {
	diff := "  # a.b must be replaced\n      ~ id = 1 # forces replacement\n      + new = 1"
	r := &folder.Review{Units: []*folder.Unit{ready("db", diff, effect.Changes{Destroy: 1, Replaces: []string{"a.b"}})}}
	shows(t, Coloured(Show(r)), red+"must be replaced", yellow+"~", green+"+", red+"# forces", red+"replaces a.b")
	shows(t, Coloured(Table(r)), red+"replaces a.b")
	fixture.Equal(t, "the text", engine.Uncoloured(Coloured(Show(r))), Show(r))
}
