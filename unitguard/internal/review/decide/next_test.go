package decide

import (
	"fmt"
	"testing"

	"unitguard/internal/fingerprint"
	"unitguard/internal/fixture"
	"unitguard/internal/review/folder"
)

func TestWhatComesNext(t *testing.T) {
	two := first(plan("a", "update"), plan("b", "update"))
	checkNext(
		t,
		AsReviewed,
		rule{"nothing to do", several{first(plan("a", ""))}, "finish"},
		rule{"ready plans go together", several{two}, "apply a b"},
		rule{"a round that has begun goes on", several{two, applied("a")}, "apply b"},
		rule{"a preview is never applied", several{chain}, "apply a"},
		rule{"a unit is planned once its dependency is applied", several{chain, applied("a")}, "plan b"},
		rule{
			"a round ends before the next is planned",
			several{first(append(chain.Round.Attempts[:2:2], plan("c", "update"))...), applied("a")},
			"apply c",
		},
		rule{
			"a locked state leaves the unit as it was",
			several{chain, applied("a"), round(failed("b", reads("a", "out"), locked))},
			"plan b",
		},
		rule{"and so does a locked apply", several{two, Started{"a"}, Ended{Path: "a", Status: folder.Ready}}, "apply a b"},
		rule{
			"a failed plan stops all",
			several{first(plan("a", "update"), failed("b", nil, broken))},
			"refuse could not plan b",
		},
		rule{
			"an apply with no end",
			several{two, Started{"a"}},
			"refuse an apply of a was started, and it is not known how it ended",
		},
		rule{
			"a failed apply",
			several{two, Started{"a"}, Ended{Path: "a", Status: folder.ApplyFailed}},
			"refuse the apply of a failed or was interrupted, and may have changed something",
		},
	)
}

func TestEachUnitHasOneTurnAfterAllThatIsAboveIt(t *testing.T) {
	both := first(plan("a", "update"), plan("b", "update", after("a")))
	quiet := first(plan("a", "update"), plan("b", "", after("a")), plan("c", "", after("a", "b")))
	behind := first(plan("a", "update"), plan("b", "", after("a")), plan("c", "update", after("a", "b")))
	three := first(plan("a", "update"), plan("b", "update", after("a")), plan("c", "update", after("a", "b")))
	same, other := round(plan("b", "update", after("a"))), round(plan("b", "delete", after("a")))
	confirmed := round(plan("b", "", after("a")), plan("c", "", after("a", "b")))
	emptied := round(plan("b", "", after("a")), plan("c", "create", after("a", "b")))
	lockedAbove := round(failed("b", reads("a"), locked), plan("c", "create", after("a", "b")))
	dropped := round(plan("b", "", after("a")))
	checkNext(t, AsReviewed,
		rule{"a ready plan is not applied beside one above it", several{both}, "apply a"},
		rule{"it is planned again", several{both, applied("a")}, "plan b"},
		rule{"and applied if it does the same", several{both, applied("a"), same}, "apply b"},
		rule{"which is its only turn", several{both, applied("a"), same, applied("b")}, "finish"},
		rule{"any other plan is a surprise", several{both, applied("a"), other}, "show b"},
		rule{"with nothing applied above, its saved plan is used",
			several{first(plan("a", ""), plan("b", "update", after("a")))}, "apply b"},
		rule{"a unit further down waits for its turn", several{three, applied("a")}, "plan b"},
		rule{"unchanged units are planned again, at any distance", several{quiet, applied("a")}, "plan b c"},
		rule{"so is a ready one below those", several{behind, applied("a")}, "plan b c"},
		rule{"empty plans end the review", several{quiet, applied("a"), confirmed}, "finish"},
		rule{"any other needs approval", several{quiet, applied("a"), emptied}, "show c"},
		rule{"nothing below a surprise is applied",
			several{three, applied("a"), dropped, round(plan("c", "update", after("a", "b")))}, "show b"},
		rule{"a stop shows the rest as it is by now", several{three, applied("a"), other}, "preview b c"},
		rule{"a plan that fails", several{quiet, applied("a"), round(failed("b", nil, blocked))}, "refuse could not plan b"},
		rule{"a locked state", several{quiet, applied("a"), lockedAbove}, "plan b c"},
		rule{"a unit that is excluded by then", several{quiet, applied("a"), Round{Excluded: []string{"b", "c"}}}, "finish"},
	)
	fixture.Equal(t, "what the page announces", fmt.Sprint(PlannedAgain(tell(behind))), "[b c]")
	fixture.Equal(t, "a confirmation is no round", tell(quiet, applied("a"), confirmed).Round, 1)
	fixture.Equal(t, "a surprise is", tell(quiet, applied("a"), emptied).Round, 2)
}

func TestABareApplyTakesAllThatWasShownAsFinalBeforeItStops(t *testing.T) {
	start := first(
		plan("a", "update", withNewOutput),
		plan("ready", "update", after("a")),
		plan("waits", "update", reading("a")),
	)
	again := round(plan("ready", "update", after("a")), plan("waits", "update", reading("a")))
	checkNext(t, OnlyShown,
		rule{"the plan that was ready", several{start, applied("a"), again}, "apply ready"},
		rule{"and then the stop", several{start, applied("a"), again, applied("ready")}, "show waits"})
}

func TestARetryPlansAgainAndExpectsOnlyWhatIsLeft(t *testing.T) {
	start := several{
		first(plan("a", "create"), plan("b", "", after("a"))),
		Started{"a"}, Ended{Path: "a", Status: folder.ApplyFailed}, Retried{"a"},
	}
	checkNext(t, AsReviewed,
		rule{"at first", several{start}, "plan a"},
		rule{"the same plan", several{start, round(plan("a", "create"))}, "apply a"},
		rule{"one that finishes the object", several{start, round(plan("a", "update"))}, "apply a"},
		rule{"one that destroys it", several{start, round(plan("a", "delete")), round(plan("b", "", after("a")))}, "show a"},
		rule{"nothing is left", several{start, round(plan("a", ""))}, "plan b"})
	fixture.Equal(t, "it is applied then", tell(start, round(plan("a", ""))).Unit("a").Status, folder.Applied)
	fixture.Equal(t, "the apply has begun", tell(start).HasBegun(), true)
}

func TestWhatIsDestroyedGoesLast(t *testing.T) {
	user := first(plan("user", "update"), plan("old", "delete", removed))
	twoOld := first(plan("base", "delete", removed), plan("top", "delete", removed, after("base")))
	below := first(
		plan("a", "update", withNewOutput),
		plan("old", "delete", removed, after("a"), madeFrom(fingerprint.Input, "x", "1")),
	)
	checkNext(
		t,
		AsReviewed,
		rule{"a removed unit that nothing used goes first", several{user}, "apply old"},
		rule{"one that was used goes after its user", several{user, usersOf("old", "user")}, "apply user"},
		rule{
			"and its user is done",
			several{user, usersOf("old", "user"), applied("user"), applied("old")},
			"finish",
		},
		rule{"of two, the dependent goes first", several{twoOld}, "apply top"},
		rule{"one whose input has changed is planned again", several{below, applied("a")}, "plan old"},
		rule{
			"and may have that new input",
			several{
				below,
				applied("a"),
				round(plan("old", "delete", removed, after("a"), madeFrom(fingerprint.Input, "x", "2"))),
			},
			"apply old",
		},
	)

	r := (&folder.Review{}).Successor()
	r.Teardown = true
	r = Note(r, first(plan("base", "delete", usedBy("top")), plan("top", "delete", after("base"))))
	fixture.Equal(t, "a teardown", Next(r, AsReviewed).String(), "apply top")
	fixture.Equal(t, "its page", r.Units[0].Path, "top")
	fixture.Equal(
		t,
		"its end",
		Next(Note(r, several{applied("top"), applied("base")}), AsReviewed).String(),
		"finish",
	)
}

func TestWhichDependentsOutsideTheReviewAreNamed(t *testing.T) {
	excluded := first(plan("a", "update", usedBy("other")))
	excluded.Round.Excluded = []string{"other"}
	for name, c := range map[string]struct {
		story Observation
		want  string
	}{
		"of a unit that changes":   {first(plan("a", "update", usedBy("b", "other")), plan("b", "")), "[other]"},
		"of one that is touched":   {first(plan("a", "", touched, usedBy("other"))), "[other]"},
		"not of any other":         {first(plan("a", "", usedBy("other"))), "[]"},
		"not one that is excluded": {excluded, "[]"},
	} {
		fixture.Equal(t, name, fmt.Sprint(tell(c.story).Outside), c.want)
	}
}

func TestAReviewOfAnEarlierFormatTakesInWhatIsDownstream(t *testing.T) {
	joins := Checked{Links: map[string]folder.Links{"spare": {After: []string{"a"}}}}
	checkNext(
		t,
		AsReviewed,
		rule{"it has its turn", several{first(plan("a", "update")), joins, applied("a")}, "plan spare"},
	)
}

func TestANewPlanKnowsWhatAStoppedApplyHasLeft(t *testing.T) {
	start := first(plan("a", "update", withNewOutput, usedBy("b", "spare")), plan("b", "update", reading("a")))
	fixture.Equal(t, "before any apply", fmt.Sprint(tell(start).Successor().Unfinished), "[]")
	fixture.Equal(t, "after one", fmt.Sprint(tell(start, applied("a")).Successor().Unfinished), "[b spare]")
}

func TestOnlyAFirstRoundThatFailsCannotBeApplied(t *testing.T) {
	for isFirst, want := range map[bool]string{true: "false false", false: "true true"} {
		r := tell(chain, Failure{Error: "why", IsFirst: isFirst})
		fixture.Equal(t, r.Error, fmt.Sprint(r.Finished, r.ID != ""), want)
	}
}
