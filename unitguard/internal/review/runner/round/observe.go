package round

import (
	"fmt"

	"unitguard/internal/estate"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/session"
)

// observe turns the round's jobs into an observation, and keeps the plans that are final.
func (r *round) observe() (observed decide.Round, err error) {
	units := r.ordered()
	// What a unit uses is read before a failure upstream hides that unit's outputs.
	uses := map[*estate.Unit]map[string][]string{}
	for _, u := range units {
		uses[u] = r.attemptOf(r.jobs[u]).Uses
	}
	for _, u := range units {
		r.checkOutputs(r.jobs[u])
	}
	dependents, err := r.session.Checkout.Dependents()
	if err != nil {
		return observed, err
	}
	hider := r.learnSecrets(units)
	for _, u := range units {
		j := r.jobs[u]
		attempt := r.attemptOf(j)
		attempt.Uses, attempt.Dependents = uses[u], dependents[u]
		attempt.Transfers, attempt.Fingerprint = transfersOf(j), r.fingerprintOf(j, uses[u])
		if err := hider.fill(&attempt, j); err != nil {
			return observed, err
		}
		r.warnOfUse(j)
		observed.Attempts = append(observed.Attempts, attempt)
	}

	classified := decide.Note(r.record, observed)
	for i, u := range units {
		if err := r.keep(r.jobs[u], classified.Unit(u.Path), &observed.Attempts[i]); err != nil {
			return observed, err
		}
	}
	r.noteOverrides()
	observed.Warnings, observed.Excluded = r.hideIn(r.warnings), r.excluded
	observed.RepeatsVariables = r.repeatsVariables()
	observed.LeftBehind, err = r.leftBehind()
	return observed, err
}

// attemptOf has all that the unit's status is made from, and no text.
func (r *round) attemptOf(j *job) decide.Attempt {
	attempt := decide.Attempt{
		Path: j.unit.Path, Reason: j.unit.Reason, Base: j.unit.Base, IsTouched: j.unit.IsTouched, Symptoms: j.Symptoms,
		After: estate.Paths(j.unit.Ancestors()), Move: j.unit.Move, HasBlock: j.unit.HasBlock,
	}
	if j.Stage != decide.NotTried && !r.destroys(j) {
		attempt.Uses = r.uses(j.unit.Unit, decide.Forecast.Names)
	}
	if p := j.Plan; j.Stage == decide.Planned {
		attempt.Plan, attempt.Changes, attempt.Expected, attempt.Forecast = p.JSON, p.Changes, p.Expected, p.Forecast
		attempt.Carried = folder.Carried{Lock: p.Lock, StateFile: j.Stored.Location.File}
	}
	return attempt
}

func transfersOf(j *job) folder.Transfers {
	transfers := folder.Transfers{MayImport: j.Module.Imports, AllowsMovedUnit: j.unit.Allows("moved_unit")}
	if j.Stage == decide.Planned {
		transfers.Objects = effect.ObjectsOf(j.Plan.JSON)
	} else if choose.LocalModule(j.unit.Unit).Imports {
		transfers.MayImport = true
	}
	return transfers
}

// keep saves what only a unit of that status needs. One that is still outdated has no use for this plan.
func (r *round) keep(j *job, u *folder.Unit, attempt *decide.Attempt) (err error) {
	if j.Plan == nil || u.IsOutdated {
		return nil
	}
	plans := r.session.Folder.Plans(r.record.Hidden)
	err = j.DropCopies(u.Is(folder.Waiting))
	if err == nil && u.Is(folder.Ready, folder.Waiting) && j.Stage == decide.Planned && !j.Plan.IsEncrypted {
		attempt.PlanJSON, err = plans.KeepJSON(j.unit.Path)
	}
	switch {
	case err != nil || !u.Is(folder.Ready):
		return err
	case j.Plan.IsFromCopy:
		return fmt.Errorf("%s was previewed with an unknown input, and waits for nothing", j.unit.Path)
	}
	attempt.Digest, err = plans.Keep(j.unit.Path)
	if err == nil {
		attempt.Carried.Built, err = session.Pack(j.unit.Unit, j.Engine, plans)
	}
	return err
}

func (r *round) hideIn(messages []string) (hidden []string) {
	for _, message := range messages {
		hidden = append(hidden, r.session.Secrets.HideInMessage(message))
	}
	return hidden
}
