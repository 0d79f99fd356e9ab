package decide

import (
	"fmt"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"unitguard/internal/fingerprint"
	"unitguard/internal/fixture"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
)

// The tests tell a review as a list of observations, and ask what comes next.

type option func(*Attempt)

// plan is a unit's plan with one resource and one output, out. does is "", or an action such as update.
func plan(path, does string, options ...option) Attempt {
	shown := &tfjson.Plan{}
	if does != "" {
		change := &tfjson.Change{Actions: tfjson.Actions{tfjson.Action(does)}, Before: "old", After: "new"}
		shown.ResourceChanges = []*tfjson.ResourceChange{
			{Address: `r.a["key"]`, Mode: tfjson.ManagedResourceMode, Change: change},
		}
	}
	a := Attempt{Path: path, Symptoms: Symptoms{Stage: Planned}, Plan: shown, Digest: "digest of " + path}
	a.Page.Diff, a.Fingerprint = does, fingerprint.Fingerprint{Parts: map[fingerprint.Kind]fingerprint.Parts{}}
	for _, apply := range options {
		apply(&a)
	}
	a.Changes, a.Expected = effect.Of(shown, false), effect.Expect(shown, nil, "salt")
	a.Forecast, _ = Foresee(shown, a.Changes)
	return a
}

func withNewOutput(a *Attempt) {
	a.Plan.OutputChanges = map[string]*tfjson.Change{
		"out": {Actions: tfjson.Actions{tfjson.ActionUpdate}, Before: "old", After: "new"},
	}
}

func touched(a *Attempt) { a.IsTouched = true }
func removed(a *Attempt) { a.Base = "base" }

func reading(paths ...string) option {
	return func(a *Attempt) {
		a.After, a.Uses = paths, map[string][]string{}
		for _, path := range paths {
			a.Uses[path] = []string{"out"}
		}
	}
}

func after(paths ...string) option  { return func(a *Attempt) { a.After = paths } }
func usedBy(paths ...string) option { return func(a *Attempt) { a.Dependents = paths } }

func madeFrom(kind fingerprint.Kind, name, digest string) option {
	return func(a *Attempt) { a.Fingerprint.Parts[kind] = fingerprint.Parts{name: digest} }
}

// first is the round of `unitguard plan --since`, which has left out the unit spare.
func first(attempts ...Attempt) FirstRound {
	return FirstRound{Round: Round{Attempts: attempts}, Unplanned: []string{"spare"}}
}

func round(attempts ...Attempt) Round { return Round{Attempts: attempts} }

type several []Observation

func (all several) addTo(r *folder.Review) {
	for _, observation := range all {
		observation.addTo(r)
	}
}

func applied(path string) Observation {
	return several{Started{path}, Ended{Path: path, Status: folder.Applied}}
}

func usersOf(path string, users ...string) Observation {
	return Checked{Links: map[string]folder.Links{path: {Users: users}}}
}

func tell(story ...Observation) *folder.Review {
	r := (&folder.Review{}).Successor()
	for _, observation := range story {
		r = Note(r, observation)
	}
	return r
}

func (a Action) String() string {
	verbs := map[Verb]string{
		Refuse: "refuse", Plan: "plan", Preview: "preview", Show: "show", Apply: "apply", Finish: "finish",
	}
	return strings.TrimSpace(fmt.Sprint(verbs[a.Verb], " ", strings.Join(a.Paths, " "), a.Reason))
}

type rule struct {
	name  string
	story several
	want  string
}

func checkNext(t *testing.T, consent Consent, rules ...rule) {
	t.Helper()
	for _, rule := range rules {
		fixture.Equal(t, rule.name, Next(tell(rule.story...), consent).String(), rule.want)
	}
}

// chain has a ready unit a, whose output b reads.
var chain = first(plan("a", "update", withNewOutput), plan("b", "update", reading("a")))
