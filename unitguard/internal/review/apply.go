package review

import (
	"errors"
	"fmt"

	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
)

// The errors with which an apply stops for a person, with nothing wrong.
var (
	ErrAwaitsReview = errors.New("a round awaits review")
	ErrDeclined     = errors.New("the person at the terminal has not agreed")
	ErrOtherID      = errors.New("the review has another id than the one that was approved")
)

// NeedsNewPlan reports whether an apply that has ended in that error cannot go on from the record.
func NeedsNewPlan(r *folder.Review, err error) bool {
	_, isRefused := decide.Refusal(r)
	return isRefused || errors.As(err, &decide.Stale{})
}

// Person is who runs the apply.
type Person interface {
	// Tell gives the status of every unit, after a round has been planned.
	Tell(r *folder.Review) error
	// Show does that too, and puts the plans of those units before the person.
	Show(r *folder.Review, paths []string) error
	// Warn gives the totals of a review that destroys.
	Warn(r *folder.Review) error
	// Agrees asks whether to apply what was shown.
	Agrees() bool
}

// Apply goes on until all is applied, or until it must stop. It returns the files that have changed since the plan.
func (l *Loop) Apply(approval decide.Approval, person Person) (edited []string, err error) {
	if refusal, isRefused := decide.Refusal(l.Record); isRefused {
		return nil, errors.New(refusal.Reason)
	}
	if approval.IsForOther(l.Record) {
		return nil, ErrOtherID
	}
	// The question comes first, so that the checks are as new as they can be.
	if approval.MustAsk(l.Record) {
		if err := person.Warn(l.Record); err != nil {
			return nil, err
		}
		if !person.Agrees() {
			return nil, ErrDeclined
		}
	}
	checked, err := l.Runner.Check(l.Record)
	if err != nil {
		return nil, l.describe(err)
	}
	err = l.note(checked)
	if err == nil && approval.Resumes(l.Record) {
		err = l.note(decide.Approved{})
	}
	if err != nil {
		return nil, err
	}
	err = l.advance(approval, person)
	if errors.Is(err, ErrAwaitsReview) { // the pages are written
		return nil, err
	}
	return checked.Edited, errors.Join(err, l.publish())
}

func (l *Loop) advance(approval decide.Approval, person Person) error {
	turns := map[string]int{}
	told := l.Record.Round
	for {
		action := decide.Next(l.Record, approval.Consent)
		err := l.count(turns, action)
		if err == nil && told != l.Record.Round && !plans(action.Verb) {
			told = l.Record.Round
			if action.Verb != decide.Show { // that tells it too
				err = person.Tell(l.Record)
			}
		}
		if err != nil {
			return err
		}
		switch action.Verb {
		case decide.Finish:
			return nil
		case decide.Refuse:
			return decide.Stale{Cause: errors.New(action.Reason)}
		case decide.Plan, decide.Preview:
			err = l.planAgain(action.Paths)
		case decide.Show:
			err = l.show(action.Paths, approval, person)
		case decide.MoveState:
			err = l.moveState(action.Paths[0])
		case decide.Apply:
			err = l.apply(action.Paths)
		}
		if err != nil {
			return err
		}
	}
}

// plans also counts a move, which a plan follows.
func plans(verb decide.Verb) bool {
	return verb == decide.Plan || verb == decide.Preview || verb == decide.MoveState
}

// count ends the loop whatever the units do. A unit comes up again only when one above it has been applied, or for
// a retry, which Terragrunt limits.
func (l *Loop) count(turns map[string]int, action decide.Action) error {
	for _, path := range action.Paths {
		key := fmt.Sprint(action.Verb, " ", path, " ", l.Record.Unit(path).Retries)
		turns[key]++
		if turns[key] > len(l.Record.Units)+1 {
			return decide.Stale{Cause: fmt.Errorf("%s comes up again in every round, and never settles", path)}
		}
	}
	return nil
}

func (l *Loop) planAgain(paths []string) error {
	if err := l.publish(); err != nil { // the round's folder keeps the summary as the round ended
		return err
	}
	round, err := l.Runner.Plan(l.Record, paths)
	if err != nil {
		return l.fail(err, decide.Failure{})
	}
	if err := l.note(round); err != nil {
		return err
	}
	for _, attempt := range round.Attempts {
		if attempt.IsLocked {
			return fmt.Errorf("%s was not planned, because its state is locked\n%s", attempt.Path, attempt.Error)
		}
	}
	return nil
}

func (l *Loop) moveState(path string) error {
	if err := l.publish(); err != nil {
		return err
	}
	if err := l.Runner.MoveState(l.Record, path); err != nil {
		return l.describe(err)
	}
	return l.note(decide.Moved{Path: path})
}

func (l *Loop) apply(paths []string) error {
	// Whoever watches the folder sees the round before it is applied.
	if err := l.publish(); err != nil {
		return err
	}
	return l.describe(l.Runner.Apply(l.Record, paths, l.note))
}

// describe takes the secrets out of an error, and keeps whether it calls for a new plan.
func (l *Loop) describe(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.As(err, &decide.Stale{}):
		return decide.Stale{Cause: l.Runner.Describe(err)}
	}
	return l.Runner.Describe(err)
}

// show counts a plan as seen only once it is on the page and has been printed.
func (l *Loop) show(paths []string, approval decide.Approval, person Person) error {
	if err := l.note(decide.Stopped{}); err != nil {
		return err
	}
	if err := l.publish(); err != nil {
		return err
	}
	if approval.Names(l.Record) { // an earlier run has stopped at the same round
		return l.note(decide.Approved{})
	}
	if err := person.Show(l.Record, paths); err != nil {
		return err
	}
	if err := l.note(decide.Printed{}); err != nil {
		return err
	}
	if !approval.CanAsk || !person.Agrees() {
		return ErrAwaitsReview
	}
	return l.note(decide.Approved{})
}
