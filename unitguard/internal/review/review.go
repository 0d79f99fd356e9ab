// Package review is the loop of a plan and of an apply: ask decide for the next action, have the runner do it, and
// save what was observed.
package review

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/pages"
)

// Runner runs Terragrunt. It does not change the record that it is given.
type Runner interface {
	First(r *folder.Review, since []string, all bool) (decide.FirstRound, error)
	// CheckTeardown refuses to destroy a unit under a deployed dependent.
	CheckTeardown(r *folder.Review) error
	// Check refuses a review whose units are no longer what they were planned from.
	Check(r *folder.Review) (decide.Checked, error)
	Plan(r *folder.Review, paths []string) (decide.Round, error)
	// MoveState brings a unit its state. It can be repeated after a failure at any point.
	MoveState(r *folder.Review, path string) error
	// Apply applies at least one of the plans, or fails. It starts no engine unless note has accepted the start.
	Apply(r *folder.Review, paths []string, note func(decide.Observation) error) error
	// Describe returns an error that can be shown, with no secret in it.
	Describe(err error) error
	// MayDecrypt reports whether an error of Terragrunt's may quote a value that it has decrypted.
	MayDecrypt() bool
}

// Store keeps the record. Publish writes the pages of one that has been saved.
type Store interface {
	Save(r *folder.Review) error
	Publish(r *folder.Review, review, summary string) error
}

// Loop is one command's work on a review.
type Loop struct {
	// Record is always the one that was last saved.
	Record *folder.Review
	Runner Runner
	Store  Store

	mu sync.Mutex
}

// note may be called for several units at once.
func (l *Loop) note(observation decide.Observation) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := decide.Note(l.Record, observation)
	if err := l.Store.Save(next); err != nil {
		return fmt.Errorf("the review cannot be saved: %w", err)
	}
	l.Record = next
	return nil
}

func (l *Loop) publish() error {
	return l.Store.Publish(l.Record, pages.Review(l.Record), pages.Summary(l.Record))
}

// fail puts the reason why a round could not be planned on its pages.
func (l *Loop) fail(err error, failure decide.Failure) error {
	err = l.Runner.Describe(err)
	failure.Error, failure.IsSensitive = err.Error(), l.Runner.MayDecrypt()
	return errors.Join(err, l.note(failure))
}

// Failures returns an error that names the units which could not be planned, if there are any.
func Failures(r *folder.Review) error {
	if failed := r.With(folder.Failed); len(failed) > 0 {
		return fmt.Errorf("could not plan %s", strings.Join(failed, ", "))
	}
	return nil
}
