package round

import (
	"cmp"
	"slices"
	"strings"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/lazy"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/review/runner/unitplan"
	"unitguard/internal/review/secrets"
	"unitguard/internal/standin"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
)

var guardRefusal = lazy.Regexp(`(?m)^\s*unitguard: `)

// batch is one `run --all -- plan`. The round's lock guards it too.
type batch struct {
	round *round
	units []*estate.Unit
	// answers has the planned outputs that Terragrunt got for each unit that it asked about. Nil means the present ones.
	answers map[*estate.Unit]engine.Outputs
	// contested lists the units whose dependents have different mocks, and so need a run each.
	contested []*estate.Unit
}

func (r *round) planBatch(units []*estate.Unit) error {
	b := &batch{round: r, units: units, answers: map[*estate.Unit]engine.Outputs{}}
	command := []string{"plan"}
	if r.destroys(r.jobs[units[0]]) {
		command = append(command, "-destroy")
	}
	report, err := r.session.Run(session.RunAll{
		Doing: "planning", Record: r.record, Units: units,
		Flags:   []string{"--queue-ignore-errors", "--out-dir=" + r.session.Folder.OutDir()},
		Command: append(command, r.session.EngineArgs...),
		Handle:  b.plan, Outputs: b.answerOutputs, Initialise: b.initialise,
	})
	if err != nil {
		return err
	}
	for _, match := range secrets.GuardWarning().FindAllStringSubmatch(report.Log, -1) {
		r.warn("%s", match[1])
	}
	for _, u := range units {
		if b.isPostponed(u) || b.isBystander(u, report) {
			r.restart(r.jobs[u])
		} else {
			b.conclude(r.jobs[u], report)
		}
	}
	return nil
}

func (b *batch) isPostponed(u *estate.Unit) bool {
	return slices.ContainsFunc(b.contested, u.DependsOn)
}

// isBystander reports whether Terragrunt gave up on the whole run for a file that only other units read.
func (b *batch) isBystander(u *estate.Unit, report terragrunt.Report) bool {
	isNamed := func(u *estate.Unit) bool {
		return slices.ContainsFunc(append([]*estate.Unit{u}, u.Ancestors()...), func(reader *estate.Unit) bool {
			return slices.ContainsFunc(
				reader.Config.Paths,
				func(path string) bool { return strings.Contains(report.Log, path+":") },
			)
		})
	}
	return report.Failed && len(report.Units) == 0 && !isNamed(u) && slices.ContainsFunc(b.units, isNamed)
}

// plan has read the engine's plan before Terragrunt starts any dependent.
func (b *batch) plan(c *session.Call) standin.Result {
	r := b.round
	module, _ := c.Describe().Module() // unitplan reports a failure

	r.mu.Lock()
	j := r.jobs[c.Unit]
	j.Module, j.Engine = module, c.Engine
	isPostponed, inputs := b.isPostponed(c.Unit), b.unsettled(c.Unit)
	isBehindList := slices.ContainsFunc(
		listed(c.Unit),
		func(u *estate.Unit) bool { return len(r.forecast(u).Pending()) > 0 },
	)
	r.mu.Unlock()
	if isPostponed {
		return standin.Refusal("this unit is planned in a later run")
	}

	inputs.settle()
	outcome, result, err := unitplan.Run(c, inputs.allPassed(), j.oldState.Text())
	if outcome.Plan != nil && isBehindList {
		noteRemoteState(outcome.Plan)
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if outcome.Plan != nil && !r.destroys(j) && r.draft.HasPendingAbove(c.Unit.Path) {
		outcome.Plan.UnsettleNewEachTime()
	}
	j.Outcome = outcome
	j.LacksVariable = lacksVariable(j, unitplan.UnknownIn(inputs.allPassed()))
	if err != nil {
		r.refuse(j, "It cannot be planned: %v", err)
		return standin.Refusal("the unit cannot be planned")
	}
	r.report(j)
	return result
}

func (b *batch) initialise(c *session.Call) standin.Result {
	b.round.mu.Lock()
	backend := slices.DeleteFunc(b.unsettled(c.Unit).allPassed(), func(passed dataflow.Passed) bool {
		return passed.Kind != dataflow.Backend
	})
	b.round.mu.Unlock()
	result := standin.Result{Code: 1, Stderr: []byte(unitplan.HoleIn(backend))}
	if len(result.Stderr) == 0 {
		result = c.Run(c.Args...)
	}

	b.round.mu.Lock()
	defer b.round.mu.Unlock()
	switch j := b.round.jobs[c.Unit]; {
	case j.Stage != decide.NotTried && j.Stage != decide.InInit: // this init is for a dependent
	case result.Code != 0:
		j.Stage, j.Cause = decide.InInit, string(result.Stderr)
	default:
		j.Stage, j.Cause = decide.NotTried, ""
	}
	return session.Ended(result)
}

// conclude adds what only Terragrunt's report shows.
func (b *batch) conclude(j *job, report terragrunt.Report) {
	r, u := b.round, j.unit.Unit
	outcome, isListed := report.Units[u.Path]
	switch {
	case j.Stage == decide.NotTried && (outcome.Passed() || !isListed && !report.Failed):
		r.passOver(j)
		return
	case j.Stage == decide.NotTried:
		j.Stage, j.HookFailed = decide.InTerragrunt, outcome.Cause != ""
	case j.Stage == decide.Planned && outcome.Failed():
		j.Stage = decide.AfterPlan
	case j.Stage != decide.InInit: // the engine has had the last word
		return
	}
	j.Cause = cmp.Or(j.Cause, outcome.Cause, report.Mentions(u.Dir))
	for _, upstream := range u.Ancestors() {
		if j.Stage != decide.AfterPlan && outcome.Cause == "" && r.unread[upstream] != "" {
			j.ownCause = r.whyUnread(upstream)
			j.Cause = j.ownCause + "\n" + r.unread[upstream]
		}
	}
	for _, passed := range unitplan.UnknownIn(b.unsettled(u).allPassed()) {
		j.UnknownVariable = j.UnknownVariable || passed.Variable != ""
		j.UnknownSetting = j.UnknownSetting || passed.Variable == ""
	}
	j.UnknownOutput = slices.ContainsFunc(u.Ancestors(), b.hasUnsettledOutput)
	j.IsRefusedByGuard = guardRefusal().MatchString(secrets.GuardWarning().ReplaceAllString(j.Cause, ""))
	j.IsEmpty = r.record.Teardown && r.session.Checkout.State(u).Status() == state.Empty
	if missing := r.missingSetting(j); missing != "" && j.Stage == decide.InTerragrunt {
		j.ownCause = "Error: " + missing
		j.Cause, j.LacksVariable = j.ownCause, true
	}
	r.report(j)
}

func (r *round) whyUnread(u *estate.Unit) string {
	if cause := r.unread[u]; strings.Contains(cause, "encrypted") || strings.Contains(cause, "decrypt") {
		return "Error: the outputs of " + u.Path + " cannot be read, because its state is encrypted."
	}
	return "Error: the outputs of " + u.Path + " cannot be read."
}

// passOver is for a unit that Terragrunt has not run. It fails one whose change would otherwise be lost.
func (r *round) passOver(j *job) {
	u := j.unit
	inJSON := u.Path + " is in terragrunt.hcl.json, which `terragrunt run --all` does not find"
	switch isJSON := strings.HasSuffix(u.Reader.ConfigFile(u.Dir), ".json"); {
	case isJSON && u.IsTouched:
		r.refuse(j, "%s. Write it as terragrunt.hcl, or apply it in its own folder.", inJSON)
	case u.Removed():
		r.refuse(j, "%s was removed, and has prevent_destroy, or a unit that depends on it has. "+
			"Take that out in a change of its own first.", u.Path)
	case r.record.Unit(u.Path).Is(folder.Ready, folder.Waiting):
		r.refuse(j, "An exclude block made Terragrunt pass over this unit, which the review covers.")
	case isJSON:
		r.warn("%s, so it is left out.", inJSON)
		r.leaveOut(u.Unit)
	default:
		r.warn("%s", choose.LeftOut(u.Path))
		r.leaveOut(u.Unit)
	}
}

func (r *round) leaveOut(u *estate.Unit) {
	delete(r.jobs, u)
	r.draft.Drop(u.Path)
	r.excluded = append(r.excluded, u.Path)
}
