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
var usualSeeds = []int{10, 15, 16, 26, 34, 108}

// events are what can happen between an approval and the end of its apply.
var events = []string{"", "", "by hand", "fail", "kill", "edit", "other folder", "teardown"}

func TestTheUsualSeedsHaveEachKindOfChangeAndEvent(t *testing.T) {
	var drawn []string
	for _, seed := range usualSeeds {
		e := drawEstate(seed)
		drawn = append(drawn, e.drawPullRequest().summary...)
		drawn = append(drawn, pick(e, events...))
		for _, u := range e.units {
			for _, f := range features {
				drawn = append(drawn, fmt.Sprint(f, " ", u.has(f)))
			}
			drawn = append(drawn, fmt.Sprint("second ", u.second != nil), fmt.Sprint("secrets ", e.secrets))
		}
	}
	kinds := append(slices.Clone(events), "second true", "secrets true")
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

var (
	lineage = regexp.MustCompile(`("lineage": ?")[0-9a-f]{8}`)
	advice  = regexp.MustCompile("`(unitguard plan [^`]*)`")
)

func (t *trial) play() {
	t.deploy()
	before := t.objects()
	pr := t.drawPullRequest()
	event := pick(t.estate, events...)
	t.Logf("%+v\n%s\nOn the way: %q", t.shape, strings.Join(pr.summary, "\n"), event)
	t.commit("change")
	for from, to := range pr.renamed {
		t.copyState(from, to)
	}
	if pr.mistake != nil {
		t.putRight(pr.mistake)
	}

	reviewer := &reviewer{trial: t, twin: t.newTwin(), renamed: pr.renamed}
	t.must(t.job("change"), planCommand)
	reviewer.approve()
	isOvertaken := event == "by hand" && t.applyByHand()
	dir := t.job("change")
	t.check(os.RemoveAll(t.home + "/review"))
	if isOvertaken {
		reviewer.planAgain(dir, planCommand)
		reviewer.mayHaveOtherID = true
	} else {
		t.must(dir, planCommand)
		if id := t.summary().ID; id != reviewer.id {
			t.Fatalf("the same change has the ids %s and %s", reviewer.id, id)
		}
	}
	if event == "edit" || event == "other folder" {
		reviewer.stretch(dir, event)
	}
	if event == "fail" || event == "kill" {
		unit := pick(t.estate, slices.Concat(t.summary().Units, []summaryUnit{{}})...)
		t.check(os.WriteFile(t.home+"/fault-"+unit.id(), []byte(event), 0o600))
	}
	reviewer.applyAll(dir)

	reviewer.checkDestroyed()
	t.checkJobs(reviewer.twin)
	t.checkObjects(reviewer.twin, before)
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

func (t *trial) putRight(m *mistake) {
	status, printed := t.run(t.job("change"), planCommand)
	if status != 1 || !strings.Contains(printed, "terraform_data.disk") {
		t.Fatal("this change destroys the disk while a unit holds it, and was not refused for that")
	}
	if m.isRemoved {
		t.must(t.freshJob("main"), t.inUnit(m.unit.id, "state rm terraform_data.disk"))
		return
	}
	m.unit.disks["disk"] = "forgotten"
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
