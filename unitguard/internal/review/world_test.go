package review

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"unitguard/internal/review/decide"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/words"
)

// fakeUnit has one resource and one output, which are made from its setting and from the outputs that it reads.
type fakeUnit struct {
	path  string
	reads []*fakeUnit
	// ignoresOutputs means that it only lists those units as its dependencies.
	ignoresOutputs bool
	// An output that is late is known only after the apply. A unit that is touched has a new setting.
	isLate, isTouched, isRemoved bool
	// A unit that surprises gets a second resource, once anything has been applied.
	surprises bool
	// A unit that wipes empties all that is below it when it is applied, and no output shows that.
	wipes, isEmptied bool
	// A unit that is renamed has its state in the old place, until an apply moves that.
	isRenamed bool
	// turns counts its applies in the present review.
	turns    int
	deployed fakePlan
}

// fakePlan has no value where that is unknown.
type fakePlan struct {
	value             string
	hasExtra, refills bool
}

// world is an estate, the folder of its review, and a person. It breaks down at one step.
type world struct {
	t     *testing.T
	units []*fakeUnit
	// users lists what read the removed unit at the base.
	users []string
	saved *folder.Review
	// plans holds the saved plans by digest, and latest each unit's last plan or preview.
	plans, latest map[string]fakePlan
	shown         map[string][]fakePlan
	applied       map[string]bool

	step, faultAt int
	fault         fault
	isInterrupted bool
}

type fault int

const (
	crash fault = iota
	failure
	interrupt
)

var errFault = errors.New("a fault")

func newWorld(t *testing.T, seed uint64) *world {
	random := rand.New(rand.NewPCG(seed, 1))
	w := &world{
		t: t, plans: map[string]fakePlan{}, latest: map[string]fakePlan{},
		shown: map[string][]fakePlan{}, applied: map[string]bool{},
	}
	for i := range 2 + random.IntN(4) {
		u := &fakeUnit{path: fmt.Sprint("u", i), isLate: random.IntN(3) == 0, surprises: random.IntN(5) == 0}
		for _, upstream := range w.units {
			if random.IntN(2) == 0 {
				u.reads = append(u.reads, upstream)
			}
		}
		u.wipes, u.ignoresOutputs = random.IntN(3) == 0, random.IntN(3) == 0
		u.deployed.value = u.value(nil)
		w.units = append(w.units, u)
	}
	for i, u := range w.units {
		u.isTouched = i == 0 || random.IntN(4) == 0
		u.isRenamed = u.isTouched && (int(seed)+i)%3 == 0
		if u.isTouched && random.IntN(2) == 0 {
			w.users = append(w.users, u.path)
		}
	}
	if random.IntN(3) == 0 {
		w.units = append(w.units, &fakeUnit{path: "gone", isRemoved: true, isTouched: true, deployed: fakePlan{value: "x"}})
	}
	return w
}

// value takes each output from the forecast, or else as it is deployed.
func (u *fakeUnit) value(forecast map[*fakeUnit]string) string {
	if u.isRemoved {
		return "destroyed"
	}
	text := fmt.Sprint(u.path, u.isTouched)
	for _, upstream := range u.reads {
		if u.ignoresOutputs {
			continue
		}
		output, isForeseen := forecast[upstream]
		if isForeseen && output == "" {
			return ""
		}
		text += cmp.Or(output, upstream.deployed.value)
	}
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text)))
}

func (u *fakeUnit) after() (paths []string) {
	for _, upstream := range u.reads {
		paths = words.Set(paths, upstream.after(), []string{upstream.path})
	}
	return paths
}

// next is called before and after all that has an effect. isRun is for a step that an interrupt stops.
func (w *world) next(isRun bool) error {
	w.step++
	switch {
	case w.step == w.faultAt && w.fault == crash:
		panic(errFault)
	case w.step == w.faultAt && w.fault == failure:
		return errFault
	case w.step == w.faultAt:
		w.isInterrupted = true
	}
	if isRun && w.isInterrupted {
		return errFault
	}
	return nil
}

func (w *world) Save(r *folder.Review) error {
	if err := w.next(false); err != nil {
		return err
	}
	w.saved = r
	return nil
}

func (w *world) Publish(*folder.Review, string, string) error { return w.next(false) }
func (w *world) Tell(*folder.Review) error                    { return w.next(false) }
func (w *world) CheckTeardown(*folder.Review) error           { return nil }
func (w *world) Describe(err error) error                     { return err }
func (w *world) MayDecrypt() bool                             { return false }
func (w *world) Warn(*folder.Review) error                    { return nil }
func (w *world) Agrees() bool                                 { return false }

func (w *world) Show(r *folder.Review, _ []string) error {
	err := w.next(false)
	if err == nil {
		w.read(r)
	}
	return err
}

// read is the person reading the page.
func (w *world) read(r *folder.Review) {
	for _, path := range r.Pending() {
		if u := r.Unit(path); u.Changes != nil || u.Preview != nil {
			w.shown[path] = append(w.shown[path], w.latest[path])
		}
	}
}

func (w *world) Check(r *folder.Review) (decide.Checked, error) {
	checked := decide.Checked{}
	if r.Unit("gone") != nil {
		checked.Links = map[string]folder.Links{"gone": {Users: w.users}}
	}
	return checked, w.next(true)
}

// First plans as --since does: the touched units, the unfinished ones, and all that is below those.
func (w *world) First(r *folder.Review, _ []string, _ bool) (first decide.FirstRound, err error) {
	first.Origin.Since = "main"
	var chosen []string
	for _, u := range w.units {
		u.turns = 0
		isBelow := slices.ContainsFunc(u.after(), func(path string) bool { return slices.Contains(chosen, path) })
		if u.isTouched || isBelow || slices.Contains(r.Unfinished, u.path) {
			chosen = append(chosen, u.path)
		} else {
			first.Unplanned = append(first.Unplanned, u.path)
		}
	}
	first.Round = w.plan(chosen)
	return first, w.next(true)
}

func (w *world) Plan(_ *folder.Review, paths []string) (decide.Round, error) {
	if err := w.next(true); err != nil {
		return decide.Round{}, err
	}
	return w.plan(paths), nil
}

func (w *world) plan(paths []string) (round decide.Round) {
	forecast := map[*fakeUnit]string{}
	for _, u := range w.units {
		if !slices.Contains(paths, u.path) {
			continue
		}
		uses := map[string][]string{}
		for _, upstream := range u.reads {
			uses[upstream.path] = []string{"out"}
			if u.ignoresOutputs {
				uses[upstream.path] = nil
			}
		}
		plan := fakePlan{value: u.value(forecast), hasExtra: u.surprises && len(w.applied) > 0, refills: u.isEmptied}
		attempt := w.attempt(u, plan)
		attempt.Uses = uses
		round.Attempts = append(round.Attempts, attempt)
		switch {
		case plan.value == u.deployed.value:
		case u.isLate:
			forecast[u] = ""
		default:
			forecast[u] = plan.value
		}
	}
	return round
}

func (w *world) attempt(u *fakeUnit, plan fakePlan) decide.Attempt {
	shown := &tfjson.Plan{}
	update := func(address string, after any, isUnknown bool) *tfjson.Change {
		change := &tfjson.Change{
			Actions:      tfjson.Actions{tfjson.ActionUpdate},
			Before:       "old",
			After:        after,
			AfterUnknown: isUnknown,
		}
		shown.ResourceChanges = append(shown.ResourceChanges,
			&tfjson.ResourceChange{Address: address, Mode: tfjson.ManagedResourceMode, Change: change})
		return change
	}
	if plan.value != u.deployed.value {
		shown.OutputChanges = map[string]*tfjson.Change{"out": update("a.main", plan.value, plan.value == "")}
	}
	if u.isEmptied {
		update("a.contents", "new", false)
	}
	if plan.hasExtra && !u.deployed.hasExtra {
		update("a.extra", "new", false)
	}
	attempt := decide.Attempt{
		Path: u.path, Symptoms: decide.Symptoms{Stage: decide.Planned}, After: u.after(), Digest: fmt.Sprint(len(w.plans)),
		Plan: shown, Changes: effect.Of(shown, false), Expected: effect.Expect(shown, nil, "salt"),
		Page: folder.Page{Diff: fmt.Sprint(plan)},
	}
	attempt.Forecast, _ = decide.Foresee(shown, attempt.Changes)
	attempt.IsTouched = u.isTouched || slices.Contains(w.record().Unfinished, u.path)
	for _, other := range w.units {
		if slices.Contains(other.reads, u) {
			attempt.Dependents = append(attempt.Dependents, other.path)
		}
	}
	if u.isRemoved {
		attempt.Base = "base"
	}
	if u.isRenamed {
		attempt.Move = folder.Move{From: "old-" + u.path, Base: "base"}
	}
	w.plans[attempt.Digest], w.latest[u.path] = plan, plan
	return attempt
}

func (w *world) MoveState(_ *folder.Review, path string) error {
	if err := w.next(true); err != nil {
		return err
	}
	w.units[slices.IndexFunc(w.units, func(u *fakeUnit) bool { return u.path == path })].isRenamed = false
	return w.next(true)
}

func (w *world) Apply(r *folder.Review, paths []string, note func(decide.Observation) error) error {
	for _, u := range w.units {
		if !slices.Contains(paths, u.path) {
			continue
		}
		if err := w.next(true); err != nil {
			return err
		}
		if err := note(decide.Started{Path: u.path}); err != nil {
			return err
		}
		if err := w.next(true); err != nil { // another holds the lock
			return errors.Join(err, note(decide.Ended{Path: u.path, Status: folder.Ready}))
		}
		w.runEngine(r, u)
		if err := w.next(true); err != nil {
			return errors.Join(err, note(decide.Ended{Path: u.path, Status: folder.ApplyFailed}))
		}
		if err := note(decide.Ended{Path: u.path, Status: folder.Applied}); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) runEngine(r *folder.Review, u *fakeUnit) {
	digest := r.Digests[u.path]
	plan := w.plans[digest]
	covers := func(shown fakePlan) bool {
		return shown.hasExtra == plan.hasExtra && shown.refills == plan.refills &&
			(shown.value == plan.value || shown.value == "")
	}
	isBehind := func(user *fakeUnit) bool {
		return slices.Contains(w.users, user.path) && user.deployed.value != user.value(nil)
	}
	switch {
	case w.applied[digest]:
		w.t.Fatalf("the plan of %s is applied twice", u.path)
	case u.isRenamed:
		w.t.Fatalf("%s is applied before its state has come", u.path)
	case u.turns > 0:
		w.t.Fatalf("%s has a second turn", u.path)
	case plan.refills != u.isEmptied:
		w.t.Fatalf("%s gets a plan that was made before a unit above it was applied", u.path)
	case !slices.ContainsFunc(w.shown[u.path], covers):
		w.t.Fatalf("%s gets %v, and the pages showed %v", u.path, plan, w.shown[u.path])
	case plan.value != u.value(nil):
		w.t.Fatalf("%s gets a plan that was made from other outputs", u.path)
	case u.isRemoved && slices.ContainsFunc(w.units, isBehind):
		w.t.Fatal("a removed unit is destroyed before a unit that used it is applied")
	}
	for _, other := range w.units {
		if u.wipes && plan.value != u.deployed.value && slices.Contains(other.after(), u.path) {
			other.isEmptied = true
		}
	}
	w.applied[digest], u.deployed, u.isEmptied = true, plan, false
	u.turns++
}

func (u *fakeUnit) isSettled() bool {
	return u.deployed.value == u.value(nil) && !u.isEmptied && !u.isRenamed
}
