package round

import (
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"unitguard/internal/estate"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/unitplan"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
)

const remoteState = "terraform_remote_state"

// listed returns the units in the unit's dependencies blocks.
func listed(u *estate.Unit) (units []*estate.Unit) {
	for _, block := range u.Config.All("dependencies") {
		for _, path := range trace.Texts(block.Get("paths")) {
			units = append(units, u.Estate.Unit(unitconfig.Abs(u.Dir, path)))
		}
	}
	return units
}

// readsRemoteState reports whether the unit's plan may have read any output of the units that it lists. Such a plan
// must wait for them.
func (r *round) readsRemoteState(u *estate.Unit) bool {
	j := r.jobs[u]
	return j != nil && j.Plan != nil && hasRemoteState(j.Plan.JSON.Config.RootModule)
}

func hasRemoteState(module *tfjson.ConfigModule) bool {
	for _, call := range module.ModuleCalls {
		if call.Module != nil && hasRemoteState(call.Module) {
			return true
		}
	}
	return slices.ContainsFunc(module.Resources, func(resource *tfjson.ConfigResource) bool {
		return resource.Type == remoteState
	})
}

// noteRemoteState is for a plan that has read the outputs of a unit which is yet to be applied.
func noteRemoteState(p *unitplan.Plan) {
	if hasRemoteState(p.JSON.Config.RootModule) {
		p.Page.Substitutes = append(p.Page.Substitutes, folder.Substitute{Name: remoteState})
		p.Forecast = p.Forecast.Unsettle(slices.Collect(maps.Keys(p.JSON.Config.RootModule.Outputs)))
	}
}
