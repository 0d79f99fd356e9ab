package apply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/fingerprint"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/review/runner/unitplan"
	"unitguard/internal/standin"
)

// checkAllFresh has Terragrunt evaluate each unit, and compares the result and the state with what its plan was made
// from. `show` runs the fewest of the user's hooks. A unit may be set up differently for it, so `plan` decides.
func checkAllFresh(s *session.Session, record *folder.Review, doubtful []*estate.Unit) error {
	var verdicts map[*estate.Unit]error
	for _, command := range []string{"show", "plan"} {
		verdicts = map[*estate.Unit]error{}
		for pending := slices.Clone(doubtful); len(pending) > 0; {
			site := pending[0].Estate
			units := slices.DeleteFunc(slices.Clone(pending), func(u *estate.Unit) bool { return u.Estate != site })
			pending = slices.DeleteFunc(pending, func(u *estate.Unit) bool { return u.Estate == site })
			if err := evaluate(s, record, units, command, verdicts); err != nil {
				return err
			}
		}
		doubtful = slices.DeleteFunc(slices.Clone(doubtful), func(u *estate.Unit) bool { return verdicts[u] == nil })
	}
	if len(doubtful) > 0 {
		return verdicts[doubtful[0]]
	}
	return nil
}

// evaluate adds a verdict for each of the units, which is nil for a plan that is fresh.
func evaluate(
	s *session.Session, record *folder.Review, units []*estate.Unit, command string, verdicts map[*estate.Unit]error,
) error {
	var mu sync.Mutex
	report, err := s.Run(session.RunAll{
		Doing: "checking that the plans are fresh", Record: record, Units: units,
		Flags: []string{"--queue-ignore-errors"}, Command: []string{command},
		Handle: func(c *session.Call) standin.Result {
			_, verdict := checkFresh(c, true)
			mu.Lock()
			defer mu.Unlock()
			verdicts[c.Unit] = verdict
			if command == "plan" { // so that no hook takes this for a plan
				return standin.Refusal("this run only checks the saved plan")
			}
			return standin.Result{}
		},
	})
	for _, u := range units {
		if _, isReached := verdicts[u]; !isReached {
			cause := s.Secrets.Explain(cmp.Or(report.Units[u.Path].Cause, report.Mentions(u.Dir)))
			verdicts[u] = fmt.Errorf("the plan for %s cannot be checked: %s", u.Path, cause)
		}
	}
	return err
}

// checkFresh compares the unit with what its plan was made from, and may leave the state to the engine's own check.
func checkFresh(c *session.Call, readsState bool) (now fingerprint.Fingerprint, err error) {
	entry := *c.Entry()
	if !entry.Fingerprint.Has(fingerprint.State) { // a review of format 1 has only the plan
		entry.Fingerprint, err = ofSavedPlan(c)
		if err != nil {
			return now, err
		}
	}
	now, err = unitplan.OfCall(c, entry.Fingerprint)
	if err != nil {
		return now, fmt.Errorf("the plan for %s cannot be checked: %w", entry.Path, err)
	}
	if readsState {
		contents, err := c.Describe().ReadState().Contents()
		if err != nil {
			return now, fmt.Errorf("the state of %s cannot be read: %w", entry.Path, err)
		}
		now.Parts[fingerprint.State] = fingerprint.OfState(contents.Version)
	}
	return now, decide.Staleness(&entry, now)
}

// ofSavedPlan makes the guard's check of a saved plan, and returns the state that it was made from.
func ofSavedPlan(c *session.Call) (f fingerprint.Fingerprint, err error) {
	run, file := c.Describe(), c.Session.Folder.Staged(c.Unit.Path)
	planned, err := engine.PlannedFrom(file)
	if errors.Is(err, engine.ErrNotPlain) {
		return c.Entry().Fingerprint, nil
	}
	plan, planErr := run.Engine.ReadSavedPlan(c.Session.Ctx, file)
	if err := errors.Join(err, planErr); err != nil {
		return f, err
	}
	staleness, err := run.CompareWith(plan)
	isBackend := func(part fingerprint.Part) bool { return part.Kind == fingerprint.Backend } // the apply passes -state
	changed := slices.DeleteFunc(staleness.Changed, isBackend)
	if len(changed) > 0 && !c.Unit.Allows("stale_plan") {
		err = decide.Stale{
			Cause: fmt.Errorf("the plan for %s is stale: %s has changed since it was made", c.Unit.Path, changed[0].Subject()),
		}
	}
	return f.With(map[fingerprint.Kind]fingerprint.Parts{fingerprint.State: fingerprint.OfState(planned.Version)}), err
}
