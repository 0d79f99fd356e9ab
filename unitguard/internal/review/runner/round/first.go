package round

import (
	"maps"
	"slices"
	"strings"

	"unitguard/internal/changes"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/state"
)

// First plans the units that the user asked for, and the removed ones.
func First(s *session.Session, record *folder.Review, since []string, all bool) (first decide.FirstRound, err error) {
	request := choose.Request{
		Since: since, All: all, Teardown: record.Teardown, Unfinished: record.Unfinished, Folder: s.Folder.Dir,
	}
	choice, err := s.Checkout.Choose(request, s.Index, s.Below)
	if err != nil {
		return first, err
	}
	started := *record
	started.Hidden = slices.ContainsFunc(s.Below, func(u *estate.Unit) bool { return isCopied(s.Folder.Dir, u) })
	code := s.Code()
	r := newRound(s, &started)
	r.warnings, r.excluded = choice.Warnings, choice.Excluded
	for _, u := range choice.Units {
		r.add(u)
	}
	if err := r.planPending(); err != nil {
		return first, err
	}
	notices, err := r.askStates(choice)
	if err != nil {
		return first, err
	}
	started.FormerDependencies, err = choice.FormerDependencies()
	if err != nil {
		return first, err
	}
	first.Round, err = r.observe()
	first.Unplanned, first.Notices = choice.Unplanned, r.hideIn(slices.Concat(choice.Notices, notices))
	first.Files = excuseWrites(code, code, s.Code())
	first.Origin = folder.Origin{
		Folder: session.FolderName(s.Here.Dir), Since: choice.Since, Bases: choice.Bases, All: all,
		Env: r.lastingVariables(), Hidden: started.Hidden, FormerDependencies: started.FormerDependencies,
	}
	first.Origin.Commit, first.Origin.Uncommitted = changes.Head(s.Ctx, s.Here.Dir)
	return first, err
}

// isCopied reports whether Terragrunt copies the review's folder into the unit's cache.
func isCopied(review string, u *estate.Unit) bool {
	return slices.ContainsFunc(u.Config.CopiedDirs(), func(dir string) bool {
		return estate.Within(dir, review) && !strings.Contains(strings.TrimPrefix(review, dir), "/.")
	})
}

// askStates adds the removed units, and fails each unit that its state speaks against.
func (r *round) askStates(choice *choose.Choice) (notices []string, err error) {
	findings, err := choice.Judge(r.plannedStates())
	if err != nil {
		return nil, err
	}
	r.warnings = append(r.warnings, findings.Warnings...)
	for _, u := range findings.Removed {
		r.add(u)
	}
	for u, j := range r.jobs {
		if refusal := findings.Refusals[u.Path]; refusal != "" && !j.unit.Removed() {
			r.refuse(j, "%s", refusal)
		}
	}
	return findings.Notices, r.planPending()
}

// plannedStates has the one that each remaining unit was planned from, by the unit's path.
func (r *round) plannedStates() map[string]state.State {
	states := map[string]state.State{}
	for u, j := range r.jobs {
		r.session.Secrets.AddCredentials(j.Stored.Location.Credentials()...)
		r.session.Secrets.AddCredentials(u.Backend().Location().Credentials()...)
		states[u.Path] = j.Stored
	}
	return states
}

// lastingVariables returns the variables that later rounds need. A plan holds the values of the engine's in clear
// too, unless it is encrypted or they are ephemeral, and then they are left out.
func (r *round) lastingVariables() map[string]string {
	invocation := r.session.Here.Terragrunt
	lasting := invocation.Lasting()
	hasVariables := slices.ContainsFunc(slices.Collect(maps.Keys(invocation.Env)), func(name string) bool {
		return strings.HasPrefix(name, "TF_VAR_")
	})
	var modules []engine.Module
	for _, j := range r.jobs {
		if j.Plan != nil && j.Plan.IsEncrypted {
			return lasting
		}
		modules = append(modules, j.Module)
	}
	for _, u := range r.session.Below {
		if j := r.jobs[u]; hasVariables && (j == nil || j.Module.Files == nil) {
			modules = append(modules, choose.LocalModule(u))
		}
	}
	for name, value := range invocation.Env {
		variable, isVariable := strings.CutPrefix(name, "TF_VAR_")
		isEphemeral := func(module engine.Module) bool { return module.Variables[variable].Ephemeral }
		switch {
		case name == "TF_WORKSPACE", name == "TF_CLI_ARGS_plan" && !r.repeatsVariables():
			lasting[name] = value
		case isVariable && !slices.ContainsFunc(modules, isEphemeral): // any unit may yet be planned
			lasting[name] = value
		}
	}
	return lasting
}
