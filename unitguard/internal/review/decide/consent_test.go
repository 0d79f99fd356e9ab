package decide

import (
	"fmt"
	"strings"
	"testing"

	"unitguard/internal/fingerprint"
	"unitguard/internal/fixture"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
)

func finalPlan(does string, options ...option) several {
	return several{chain, applied("a"), round(plan("b", does, append(options, reading("a"))...))}
}

func TestWhichPlansNeedApproval(t *testing.T) {
	unseen := several{first(plan("a", "", withNewOutput), failed("b", reads("a", "out"), blocked)), applied("a")}
	three := first(append(chain.Round.Attempts[:2:2], plan("c", "update", reading("a", "b")))...)
	surprising := round(plan("b", "delete", reading("a")))
	previews := round(plan("b", "delete", withNewOutput, reading("a")), plan("c", "update", reading("b")))
	checkNext(t, AsReviewed,
		rule{"one that does what its preview showed", finalPlan("update"), "apply b"},
		rule{"one that does something else", finalPlan("delete"), "show b"},
		rule{"one that drops what its preview showed", finalPlan(""), "show b"},
		rule{"printing it approves nothing", append(finalPlan("delete"), Stopped{}, Printed{}), "show b"},
		rule{"an approval does", append(finalPlan("delete"), Stopped{}, Approved{}), "apply b"},
		rule{"also for a dropped change", append(finalPlan(""), Stopped{}, Approved{}), "finish"},
		rule{"one that had no preview", append(unseen[:2:2], round(plan("b", "update"))), "show b"},
		rule{"unless it is empty", append(unseen[:2:2], round(plan("b", ""))), "finish"},
		rule{"at a stop, older previews are made again", several{three, applied("a"), surprising}, "preview b c"},
		rule{"and those need approval too", several{three, applied("a"), surprising, previews}, "show b c"},
	)
	checkNext(t, OnlyShown,
		rule{"the first page", several{chain}, "apply a"},
		rule{"with no flag, any later round", finalPlan("update"), "show b"})
	checkNext(t, Anything,
		rule{"with --yes, none", finalPlan("delete"), "apply b"},
		rule{"nor a dropped change", finalPlan(""), "finish"})
}

func TestASurpriseNamesItsCauseWithoutASecret(t *testing.T) {
	hides := func(a *Attempt) { a.Hide = strings.NewReplacer("key", "(sensitive)").Replace }
	want := `[r.a["(sensitive)"]: the plan will delete it, not update it]`
	story := finalPlan("delete", hides)
	fixture.Equal(t, "at first", fmt.Sprint(tell(story...).Unit("b").Surprises), want)
	again := several{story, round(plan("b", "delete", reading("a")))}
	fixture.Equal(t, "when it is planned again before any approval", fmt.Sprint(tell(again...).Unit("b").Surprises), want)
}

func TestWhatACommandApproves(t *testing.T) {
	fresh, done := tell(chain), tell(first(plan("a", "")))
	crashed := tell(finalPlan("delete")...)
	published := Note(crashed, Stopped{})
	printed := Note(published, Printed{})
	dropped := tell(append(finalPlan(""), Stopped{})...)
	replanned := Note(printed, round(plan("b", "create", reading("a"))))
	byID := func(r *folder.Review) Approval { return Approval{Consent: AsReviewed, ID: r.ID} }
	for name, c := range map[string]struct {
		approval            Approval
		r                   *folder.Review
		isForOther, resumes bool
	}{
		"its own id":                             {byID(fresh), fresh, false, false},
		"another id":                             {byID(done), fresh, true, false},
		"any id, with nothing left":              {byID(fresh), done, false, false},
		"the first id, before the stop is noted": {byID(fresh), crashed, false, false},
		"the first id, at the stop":              {byID(fresh), printed, true, false},
		"the first id, at a dropped change":      {byID(fresh), dropped, true, false},
		"the id of the stop":                     {byID(published), published, false, true},
		"that id, after another plan":            {byID(printed), replanned, false, false},
		"--as-reviewed again":                    {Approval{Consent: AsReviewed}, printed, false, false},
		"no flag and no terminal":                {Approval{}, printed, false, true},
		"the same, before the round is printed":  {Approval{}, published, false, false},
		"no flag at a terminal":                  {Approval{CanAsk: true}, printed, false, false},
	} {
		fixture.Equal(
			t,
			name,
			fmt.Sprint(c.approval.IsForOther(c.r), c.approval.Resumes(c.r)),
			fmt.Sprint(c.isForOther, c.resumes),
		)
	}
}

func TestATerminalIsAskedBeforeAReviewThatDestroys(t *testing.T) {
	for name, c := range map[string]struct {
		story several
		want  bool
	}{
		"an update":             {several{chain}, false},
		"a destroy":             {several{first(plan("a", "delete"))}, true},
		"one in a preview":      {several{first(plan("a", "", withNewOutput), plan("b", "delete", reading("a")))}, true},
		"a removed unit":        {several{first(plan("a", "", withNewOutput, removed))}, true},
		"one that is done":      {several{first(plan("a", "delete"), plan("b", "update")), applied("a")}, false},
		"a stop asks by itself": {append(finalPlan("delete"), Stopped{}), false},
	} {
		r := tell(c.story...)
		fixture.Equal(t, name, Approval{CanAsk: true}.MustAsk(r), c.want)
		fixture.Equal(t, name+", with no terminal", Approval{}.MustAsk(r), false)
	}
}

func TestWhatTheIDIsMadeFrom(t *testing.T) {
	idOf := func(attempts ...Attempt) string { return tell(first(attempts...)).ID }
	a := plan("a", "update", withNewOutput)
	partial := func(a *Attempt) { a.Page.Substitutes = []folder.Substitute{{Name: "input host"}} }
	for name, c := range map[string]struct {
		id      string
		differs bool
	}{
		"another diff":                     {idOf(plan("a", "update", withNewOutput, func(a *Attempt) { a.Page.Diff = "other" })), true},
		"another unit":                     {idOf(a, plan("b", "update")), true},
		"a removed unit":                   {idOf(plan("a", "update", withNewOutput, removed)), true},
		"an unchanged unit":                {idOf(a, plan("b", "")), false},
		"an empty preview":                 {idOf(a, plan("b", "", reading("a"))), false},
		"an empty preview that is partial": {idOf(a, plan("b", "", reading("a"), partial)), true},
		"a lock file's text":               {idOf(plan("a", "update", withNewOutput, madeFrom(fingerprint.File, "a/.terraform.lock.hcl", "1"))), false},
		"a file that a run writes":         {idOf(plan("a", "update", withNewOutput, madeFrom(fingerprint.File, "f", fingerprint.Open))), false},
	} {
		fixture.Equal(t, name, c.id != idOf(a), c.differs)
	}
	for kind, counts := range map[fingerprint.Kind]bool{
		fingerprint.Path: true, fingerprint.Backend: true, fingerprint.Workspace: true, fingerprint.Engine: true,
		fingerprint.Providers: true, fingerprint.Modules: true, fingerprint.File: true,
		fingerprint.Input: false, fingerprint.TypedInput: false, fingerprint.OwnInput: false,
		fingerprint.GeneratedFile: false, fingerprint.State: false, fingerprint.WithoutCheckout: false,
	} {
		fixture.Equal(t, string(kind), idOf(plan("a", "update", withNewOutput, madeFrom(kind, "", "1"))) != idOf(a), counts)
	}
	stopped := tell(append(finalPlan("delete"), Stopped{})...)
	fixture.Equal(t, "a stop, and a new plan of what it has left", stopped.ID, idOf(plan("a", ""), plan("b", "delete")))
}

func TestAnotherIdIsRefusedForOneUnitToo(t *testing.T) {
	fixture.Equal(t, "it is refused", Approval{ID: "other"}.IsForOther(tell(first(plan("a", "update")))), true)
}

func TestWhatALaterRoundKeepsAndRenews(t *testing.T) {
	one := first(plan("a", "update"), plan("old", "delete", removed), plan("below", "delete", removed, after("a")))
	fixture.Equal(t, "a destroy plan outlives a stranger's apply", tell(one, applied("a")).Unit("old").IsOutdated, false)
	fixture.Equal(t, "and not one above it", tell(one, applied("a")).Unit("below").IsOutdated, true)
	fixture.Equal(t, "variables", tell(one, Round{RepeatsVariables: true}, Round{}).RepeatsVariables, true)
}

func TestAnApprovalHoldsForAUnitThatWaitsAgain(t *testing.T) {
	for name, c := range map[string]struct {
		u    folder.Unit
		want bool
	}{
		"no preview":        {folder.Unit{}, true},
		"an unseen preview": {folder.Unit{Summary: folder.Summary{Preview: &effect.Changes{}}}, false},
		"one that was as shown": {
			folder.Unit{Summary: folder.Summary{Preview: &effect.Changes{}}, Approval: folder.AsPreviewed}, true,
		},
	} {
		c.u.Status = folder.Waiting
		fixture.Equal(t, name, isApproved(&c.u, AsReviewed), c.want)
	}
	again := append(finalPlan("delete"), Stopped{}, Approved{}, round(plan("b", "delete", reading("a"))))
	checkNext(t, AsReviewed, rule{"a surprise that was approved is none any more", again, "apply b"})
}

func TestOnlyAnUnseenImportStopsADestroy(t *testing.T) {
	destroyer := &folder.Unit{Transfers: folder.Transfers{Objects: effect.Objects{Destroyed: []effect.Object{{ID: "a"}}}}}
	waiting := &folder.Unit{Summary: folder.Summary{Status: folder.Waiting}}
	fixture.Equal(t, "with no import block", lostImport(destroyer, waiting), "")

	waiting.Path, waiting.MayImport, waiting.IsSensitive = "new", true, true
	destroyer.Path, destroyer.Status = "old", folder.Ready
	refuseLostImports(&folder.Review{Units: []*folder.Unit{destroyer, waiting}})
	fixture.Equal(
		t,
		"its error is as secret as the other unit",
		destroyer.IsSensitive && destroyer.Is(folder.Failed),
		true,
	)
}
