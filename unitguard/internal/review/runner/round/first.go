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
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/session"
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
	first.Round, err = r.observe()
	first.Unplanned, first.Notices = choice.Unplanned, r.hideIn(slices.Concat(choice.Notices, notices))
	first.Files = excuseWrites(code, code, s.Code())
	first.Origin = folder.Origin{
		Folder: session.FolderName(s.Here.Dir), Since: choice.Since, Bases: choice.Bases, All: all,
		Env: r.lastingVariables(), Hidden: started.Hidden,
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
	findings, err := choice.Judge(r.sightings())
	if err != nil {
		return nil, err
	}
	r.warnings = append(r.warnings, findings.Warnings...)
	for u, j := range r.jobs {
		if earlier := findings.Renamed[u.Path]; earlier != "" {
			j.unit.Reason = "it was renamed from " + earlier
		}
	}
	for _, u := range findings.Removed {
		r.add(u)
		findings.Refusals[u.Path] = u.Refusal
	}
	r.refuseAll(findings.Refusals)
	if err := r.planPending(); err != nil {
		return nil, err
	}
	for u, j := range r.jobs {
		if j.unit.Removed() && j.Stage == decide.Planned {
			objection, err := choice.Objection(u.Path, effect.ObjectsOf(j.Plan.JSON).Destroyed)
			if err != nil {
				return nil, err
			}
			r.refuseAll(map[string]string{u.Path: objection})
		}
	}
	twins, err := choice.Twins(r.sightings())
	r.refuseAll(twins)
	return findings.Notices, err
}

func (r *round) refuseAll(refusals map[string]string) {
	for u, j := range r.jobs {
		if refusals[u.Path] != "" {
			r.refuse(j, "%s", refusals[u.Path])
		}
	}
}

func (r *round) sightings() map[string]choose.Sighting {
	seen := map[string]choose.Sighting{}
	for u, j := range r.jobs {
		r.session.Secrets.AddCredentials(j.Stored.Location.Credentials()...)
		r.session.Secrets.AddCredentials(u.Backend().Location().Credentials()...)
		if !j.unit.Removed() {
			seen[u.Path] = choose.Sighting{State: j.Stored, Module: j.Module, Planned: j.Plan != nil}
		}
	}
	return seen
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
