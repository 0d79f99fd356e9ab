package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

// shape is how a team has set up its repository. The zero value is the usual one.
type shape struct {
	engine string
	// workspace is "", or what selects the workspace blue: "environment" or "extra_arguments".
	workspace string

	localState, ignoredLocks, warmCaches bool
	stack, downloadFolder, unguarded     bool
	// secrets means that each unit hands a password to its dependents.
	secrets bool
}

// wiring is how a unit depends on its upstream.
type wiring int

const (
	withMocks wiring = iota
	withoutMocks
	// onlyOrdered is a dependencies block, and remoteState adds a terraform_remote_state to that.
	onlyOrdered
	remoteState
)

// feature is something that a unit may have besides its box and its item.
type feature string

const (
	// A provider is configured from a number of the upstream's, and parts has an instance for each name in a list of its.
	provider feature = "provider"
	parts    feature = "parts"
	// A lookup reads the id of the upstream's box with a data source.
	lookup feature = "lookup"
	// A job runs at every apply, and so does a hook.
	job  feature = "job"
	hook feature = "hook"
	// keptHigher puts the item where the upstream keeps its own, which is two links up or more.
	keptHigher feature = "kept higher"
)

var features = []feature{provider, parts, lookup, job, hook, keptHigher}

// unit has a box, which is a folder, and an item, which is a file in its host's box. A replaced box is empty.
type unit struct {
	// isKept is for a removed unit that its author leaves alone. isOvertaken means that another change was applied to it.
	isKept, isOvertaken bool

	// id names its objects, and stays when the unit gets another folder.
	id, folder string
	upstream   *unit
	wiring     wiring
	// second is another dependency, or nil.
	second   *unit
	features []feature
	// A new generation or release replaces the box. Only the release is part of the unit's output.
	value, generation, release int
	// late means that its output holds the box's id, which is known only after the apply.
	late bool
	// disks maps each file that it holds to how: "made", "imported" or "forgotten".
	disks map[string]string

	isNew, isExcluded, isEdited bool
}

// estate has each unit after its upstream.
type estate struct {
	shape
	random *rand.Rand
	units  []*unit
	// shared and code are the versions of a file that every unit reads, and of each module.
	shared  int
	code    map[string]int
	removed []*unit
	// onMain has a copy of each unit as it was deployed.
	onMain []*unit
}

func drawEstate(seed int) *estate {
	e := &estate{random: rand.New(rand.NewPCG(uint64(seed), 1)), code: map[string]int{}}
	e.shape = shape{
		engine: pick(e, "tofu", "tofu", "terraform"), workspace: pick(e, "", "", "", "", "environment", "extra_arguments"),
		localState: e.oneIn(8), ignoredLocks: e.oneIn(8), warmCaches: e.oneIn(6),
		stack: e.oneIn(4), downloadFolder: e.oneIn(5), unguarded: e.oneIn(3), secrets: e.oneIn(3),
	}
	for range 2 + e.random.IntN(3) {
		e.addUnit()
	}
	maker := pick(e, e.units...)
	maker.disks["disk"] = "made"
	if other := pick(e, e.units...); other != maker && e.oneIn(3) {
		other.disks["disk"] = "imported" // a move that was left half done
	}
	for _, u := range e.units {
		copied := *u
		copied.upstream, copied.second = e.deployed(u.upstream), e.deployed(u.second)
		e.onMain = append(e.onMain, &copied)
	}
	return e
}

// deployed returns the unit as it is on main, or nil.
func (e *estate) deployed(u *unit) *unit {
	for _, earlier := range e.onMain {
		if u != nil && earlier.id == u.id {
			return earlier
		}
	}
	return nil
}

func (e *estate) oneIn(n int) bool { return e.random.IntN(n) == 0 }

// pick returns the zero value if there is no choice.
func pick[T any](e *estate, choices ...T) (choice T) {
	if len(choices) == 0 {
		return choice
	}
	return choices[e.random.IntN(len(choices))]
}

func (e *estate) addUnit() *unit {
	name := fmt.Sprintf("u%d-%d", len(e.units), e.random.IntN(100))
	u := &unit{id: name, folder: name, late: e.oneIn(3), disks: map[string]string{}}
	u.wiring = pick(e, withMocks, withMocks, withoutMocks, onlyOrdered, remoteState)
	if !e.oneIn(5) {
		candidates := e.all(func(other *unit) bool { return !other.isExcluded })
		u.upstream = pick(e, append(candidates, candidates[max(0, len(candidates)-1):]...)...) // chains are common
	}
	if u.upstream != nil && e.oneIn(3) {
		u.second = e.any(func(other *unit) bool { return !other.isExcluded && other != u.upstream })
	}
	for _, f := range features {
		if e.oneIn(3) {
			u.features = append(u.features, f)
		}
	}
	e.units = append(e.units, u)
	return u
}

// any picks one of the units that pass the test, or nil.
func (e *estate) any(test func(*unit) bool) *unit { return pick(e, e.all(test)...) }

func (e *estate) all(test func(*unit) bool) []*unit {
	return slices.DeleteFunc(slices.Clone(e.units), func(u *unit) bool { return !test(u) })
}

func (e *estate) dependents(u *unit) []*unit {
	return e.all(func(other *unit) bool { return other.upstream == u || other.second == u })
}

func (e *estate) holders() []*unit {
	return e.all(func(u *unit) bool { return u.disks["disk"] == "made" || u.disks["disk"] == "imported" })
}

func (u *unit) module() string {
	if u.upstream != nil && u.wiring == remoteState {
		return "reader"
	}
	return "plain"
}

// getsOutputs reports whether a dependency block leads to its upstream.
func (u *unit) getsOutputs() bool { return u.upstream != nil && u.wiring <= withoutMocks }

// has is false for a feature that the unit's wiring cannot feed.
func (u *unit) has(f feature) bool {
	isFed := map[feature]bool{
		provider: u.getsOutputs(), parts: u.getsOutputs(), lookup: u.upstream != nil, keptHigher: u.upstream != nil,
		job: true, hook: true,
	}
	return isFed[f] && slices.Contains(u.features, f)
}

// host is nil for a unit whose item is in no box.
func (u *unit) host() *unit {
	if u.has(keptHigher) {
		return u.upstream.host()
	}
	return u.upstream
}
