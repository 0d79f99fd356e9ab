// Package round plans the units of one round, and observes the result.
package round

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/fingerprint"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/review/runner/unitplan"
	"unitguard/internal/review/words"
	"unitguard/internal/state"
	"unitguard/internal/trace"
)

// round is the units that are planned together, with nothing applied between them.
type round struct {
	session *session.Session
	record  *folder.Review

	// mu guards the rest while Terragrunt runs.
	mu    sync.Mutex
	jobs  map[*estate.Unit]*job
	draft *decide.Draft
	// present holds the real outputs that Terragrunt has asked for, and unread why some could not be read.
	present map[*estate.Unit]engine.Outputs
	unread  map[*estate.Unit]string
	// excluded lists the units that Terragrunt passes over.
	excluded, warnings []string
}

// job is one unit in a round.
type job struct {
	unit choose.Unit
	unitplan.Outcome
	// refusal is our own reason why the unit fails.
	refusal string
	// ownCause is the part of its cause that is in our own words.
	ownCause string
	// oldState is the one that it is previewed from, while that is yet to be moved to it.
	oldState state.State
	// filesBefore has the files that it reads, as they were before it was planned.
	filesBefore fingerprint.Parts
}

// Later plans units of the review again.
func Later(s *session.Session, record *folder.Review, paths []string) (decide.Round, error) {
	units, err := s.Find(record, paths)
	if err != nil {
		return decide.Round{}, err
	}
	s.Say("Planning %s", words.Some(paths))
	r := newRound(s, record)
	for _, u := range units {
		r.add(u)
	}
	if err := r.planPending(); err != nil {
		return decide.Round{}, err
	}
	return r.observe()
}

func newRound(s *session.Session, record *folder.Review) *round {
	return &round{
		session: s, record: record, jobs: map[*estate.Unit]*job{}, draft: decide.NewDraft(record),
		present: map[*estate.Unit]engine.Outputs{}, unread: map[*estate.Unit]string{},
	}
}

func (r *round) add(u choose.Unit) {
	j := &job{unit: u, filesBefore: r.filesOf(u.Unit)}
	r.jobs[u.Unit] = j
	r.report(j)
	if obstacle := obstacleIn(u.Unit); obstacle != nil {
		r.refuse(j, "%v", r.session.Describe(obstacle))
	}
	if u.Move.IsPending() {
		r.readMove(j)
	}
	if u.Refusal.Text != "" {
		r.refuseFor(j, u.Refusal)
	}
	for _, hook := range u.Config.All("before_hook", "after_hook") {
		commands := trace.Texts(hook.Get("commands"))
		if r.destroys(j) && slices.Contains(commands, "destroy") && !slices.Contains(commands, "apply") {
			r.warn("The hook %s of %s will not run. A saved teardown is applied with `apply`, not `destroy`.", hook.Name, u.Path)
		}
	}
}

func (r *round) readMove(j *job) {
	move, err := r.session.Checkout.ReadMove(j.unit)
	switch {
	case err != nil:
		r.refuse(j, "%v", r.session.Describe(err))
	case move.Step == decide.Fail:
		r.refuseFor(j, move.Verdict)
	case move.Step == decide.CopyState:
		j.oldState = move.Old
	}
}

// obstacleIn says why Terragrunt cannot be started for the unit.
func obstacleIn(u *estate.Unit) error {
	_, unknownEngine := u.Engine()
	if err := cmp.Or(choose.UnsavedState(u, u.Dir), u.Err, unknownEngine); err != nil {
		return err
	}
	for _, upstream := range u.Upstream() {
		if !upstream.Exists() {
			return fmt.Errorf("%s depends on %s, and there is no such unit", u.Path, upstream.Path)
		}
	}
	if len(u.Config.All("engine")) > 0 && u.Estate.Terragrunt.UsesEnginePlugins() {
		return fmt.Errorf(
			"%s has an engine block, which a review cannot work through; pass --no-engine to Terragrunt",
			u.Path,
		)
	}
	return nil
}

// report gives the draft what the job has shown so far.
func (r *round) report(j *job) { r.draft.Put(r.attemptOf(j)) }

func (r *round) refuse(j *job, format string, args ...any) {
	j.Stage, j.refusal = decide.Refused, fmt.Sprintf(format, args...)
	r.report(j)
}

// refuseFor keeps our own words apart, so that the summaries can show them.
func (r *round) refuseFor(j *job, verdict decide.Verdict) {
	r.refuse(j, "%v", verdict.Err())
	j.ownCause = r.session.Secrets.HideInMessage(verdict.Text)
}

// restart forgets the attempt.
func (r *round) restart(j *job) {
	j.Outcome, j.ownCause = unitplan.Outcome{}, ""
	r.report(j)
}

func (r *round) destroys(j *job) bool { return r.record.Teardown || j.unit.Removed() }

func (r *round) warn(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

// ordered lists the round's units, each after what it depends on, and the removed ones last.
func (r *round) ordered() []*estate.Unit {
	var remaining, removed []*estate.Unit
	for _, u := range estate.Sorted(slices.Collect(maps.Keys(r.jobs))) {
		if r.jobs[u].unit.Removed() {
			removed = append(removed, u)
		} else {
			remaining = append(remaining, u)
		}
	}
	return append(remaining, removed...)
}

// planPending plans every unit that has not been tried.
func (r *round) planPending() error {
	for {
		pending := slices.DeleteFunc(r.ordered(), func(u *estate.Unit) bool { return r.jobs[u].Stage != decide.NotTried })
		if len(pending) == 0 {
			return nil
		}
		units, err := session.NextBatch(pending, r.mocksAgree)
		if err == nil {
			err = r.planBatch(units)
		}
		if err != nil {
			return err
		}
	}
}

// forecast says what the unit's outputs will be once this round is applied.
func (r *round) forecast(u *estate.Unit) decide.Forecast {
	if r.jobs[u] == nil { // a unit of a base may have the path of one that is planned
		return decide.Forecast{Outlook: decide.Stays}
	}
	return r.draft.Forecast(u.Path)
}

func (r *round) isUnplanned(u *estate.Unit) bool { return r.forecast(u).IsUnplanned() }

// repeatsVariables reports whether the apply needs -var again, for an ephemeral variable or to decrypt a plan.
func (r *round) repeatsVariables() bool {
	for _, j := range r.jobs {
		for _, variable := range j.Module.Variables {
			if variable.Ephemeral || j.Plan != nil && j.Plan.IsEncrypted {
				return true
			}
		}
	}
	return false
}
