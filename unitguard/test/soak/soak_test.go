// Package soak takes generated pull requests through a review, and lets plain Terragrunt judge the result.
package soak

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"unitguard/test/sandbox"
)

// usualSeeds are the ones that every run of the tests takes.
var usualSeeds = []int{5, 83, 89, 219, 244, 275, 278, 279, 295}

// events are what can happen between an approval and the end of its apply.
var events = []string{"", "", "by hand", "fail", "kill", "edit", "other folder", "teardown"}

// renameEvents are for a change that renames a unit, which plain Terragrunt cannot apply by hand.
var renameEvents = []string{
	"",
	"meanwhile",
	"meanwhile",
	"kill in a move",
	"kill in a move",
	"fail",
	"edit",
	"teardown",
}

func (e *estate) drawEvent() string {
	if len(e.all((*unit).isRenamed)) > 0 {
		return pick(e, renameEvents...)
	}
	return pick(e, events...)
}

func TestTheUsualSeedsHaveEachKindOfChangeAndEvent(t *testing.T) {
	var drawn []string
	for _, seed := range usualSeeds {
		e := drawEstate(seed)
		drawn = append(drawn, e.drawPullRequest().summary...)
		drawn = append(drawn, e.drawEvent())
		for _, u := range e.units {
			for _, f := range features {
				drawn = append(drawn, fmt.Sprint(f, " ", u.has(f)))
			}
			drawn = append(drawn, fmt.Sprint("second ", u.second != nil), fmt.Sprint("secrets ", e.secrets))
		}
	}
	kinds := slices.Concat(events, renameEvents, []string{"second true", "secrets true"})
	for _, f := range features {
		kinds = append(kinds, string(f)+" true")
	}
	for _, change := range changes {
		kinds = append(kinds, change.name)
	}
	for _, kind := range kinds {
		if !slices.ContainsFunc(drawn, func(text string) bool { return strings.HasPrefix(text, kind) }) {
			t.Errorf("none of the usual seeds has %q", kind)
		}
	}
}

// TestPullRequests takes COUNT seeds, from SEED on, if either is set. KEEP=1 keeps the files of one that fails.
func TestPullRequests(t *testing.T) {
	store, err := sandbox.StartStore()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := store.Stop(); err != nil {
			t.Error(err)
		}
	})
	for _, seed := range seeds(t) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("To run this seed alone: make soak SEED=%d COUNT=1", seed)
				}
			})
			newTrial(t, drawEstate(seed), store).play()
		})
	}
}

func seeds(t *testing.T) (all []int) {
	if os.Getenv("SEED")+os.Getenv("COUNT") == "" {
		return usualSeeds
	}
	first, firstErr := strconv.Atoi(cmp.Or(os.Getenv("SEED"), "1"))
	count, countErr := strconv.Atoi(cmp.Or(os.Getenv("COUNT"), "1"))
	if firstErr != nil || countErr != nil || count < 1 {
		t.Fatal("SEED and COUNT must be whole numbers, and COUNT at least 1")
	}
	for seed := range count {
		all = append(all, first+seed)
	}
	return all
}

const planCommand = "unitguard plan --since origin/main ~/review"

var advice = regexp.MustCompile("`(unitguard plan [^`]*)`")

func (t *trial) play() {
	t.deploy()
	before := t.objects()
	pr := t.drawPullRequest()
	event := t.drawEvent()
	t.Logf("%+v\n%s\nOn the way: %q", t.shape, strings.Join(pr.summary, "\n"), event)
	t.commit("change")
	if pr.careless != nil {
		t.putRight(pr.careless)
	}

	reviewer := &reviewer{trial: t, twin: t.newTwin()}
	t.must(t.job("change"), planCommand)
	reviewer.approve()
	isOvertaken := event == "by hand" && t.applyByHand()
	dir := t.job("change")
	t.check(os.RemoveAll(t.home + "/review"))
	if event == "kill in a move" {
		t.killInMove()
	}
	t.must(dir, planCommand)
	reviewer.mayHaveOtherID = isOvertaken
	if id := t.summary().ID; id != reviewer.id && !isOvertaken {
		t.Fatalf("the same change has the ids %s and %s", reviewer.id, id)
	}
	switch event {
	case "edit", "other folder":
		reviewer.stretch(dir, event)
	case "fail", "kill":
		unit := pick(t.estate, slices.Concat(t.summary().Units, []summaryUnit{{}})...)
		t.check(os.WriteFile(t.home+"/fault-"+unit.id(), []byte(event), 0o600))
	case "kill in a move": // the plan has pushed too, into a scratch copy
		t.must(t.home, "touch applying")
	case "meanwhile":
		t.applyAnotherChange(t.any((*unit).isRenamed))
	}
	reviewer.applyAll(dir)

	reviewer.checkDestroyed()
	t.checkJobs(reviewer.twin)
	t.checkObjects(reviewer.twin, before)
	t.checkOldStates()
	t.must(t.freshJob("change"), "touch ~/no-jobs; terragrunt run --all -- plan -detailed-exitcode; rm ~/no-jobs")
	if event == "teardown" {
		reviewer.tearDown()
		t.checkObjects(reviewer.twin, before)
	}
}

func (t *trial) deploy() {
	t.commit("main")
	t.must(t.job("main"), "terragrunt run --all -- apply")
	if len(t.holders()) > 1 {
		t.commit("main")
		t.must(t.job("main"), "terragrunt run --all -- apply")
	}
	t.must(t.home, ": >jobs")
}

func (t *trial) putRight(careless *unit) {
	status, printed := t.run(t.job("change"), planCommand)
	if status != 1 || !strings.Contains(printed, "terraform_data.disk") {
		t.Fatal("this change destroys the disk while a unit holds it, and was not refused for that")
	}
	careless.disks["disk"] = "forgotten"
	t.commit("change")
}

// applyByHand reports whether there was a unit that plain Terragrunt can apply alone.
func (t *trial) applyByHand() bool {
	isNew := func(u *unit) bool { return u != nil && u.isNew }
	u := t.any(func(u *unit) bool { return u.isEdited && !isNew(u.upstream) && !isNew(u.second) })
	if u != nil {
		t.must(t.job("change"), t.inUnit(u.folder, "apply -auto-approve")+" && : >~/destroyed && : >~/jobs")
	}
	return u != nil
}
