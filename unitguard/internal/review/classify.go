// Package review plans many units at once, says which plans are final, and applies those.
package review

import (
	"maps"
	"slices"
)

// Status says how far a unit's plan can be trusted.
type Status string

// The statuses.
const (
	Ready     Status = "ready"
	Unchanged Status = "unchanged"
	Waiting   Status = "waiting"
	Failed    Status = "failed"
)

// Unit is one row of the summary.
type Unit struct {
	Path     string   `json:"path"`
	Status   Status   `json:"status"`
	WaitsFor []string `json:"waits_for"`
	// Changes is set only for a final plan.
	Changes *Changes `json:"changes,omitempty"`
	Applied bool     `json:"applied,omitempty"`
	Error   string   `json:"error,omitempty"`
}

// Changes is what a plan does. A replacement counts as one to add and one to destroy, as the engines have it.
type Changes struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	// Other counts what only state will show: moves, imports, and resources to forget.
	Other    int      `json:"other"`
	Destroys []string `json:"destroys"`
	Replaces []string `json:"replaces"`
	Outputs  []string `json:"outputs"`
}

func (c Changes) none() bool { return c.Add+c.Change+c.Destroy+c.Other+len(c.Outputs) == 0 }

// planned is the facts about one unit in one round.
type planned struct {
	path string
	// upstream maps each unit that it depends on to whether it may read an output of that name.
	upstream map[string]func(output string) bool
	// changes is nil if it could not be planned.
	changes *Changes
	// outputs names those that it will have once it is applied.
	outputs []string
	// missing names the outputs that were mocked or lacking, beyond what the other plans show.
	missing []string
	err     string
	// broken means that no upstream can cure the error.
	broken bool
}

// classify takes the units in dependency order.
func classify(round []planned, teardown bool) []Unit {
	units, facts := map[string]Unit{}, map[string]planned{}
	var result []Unit
	for _, p := range round {
		unit := Unit{Path: p.path, WaitsFor: []string{}, Error: p.err}
		if !teardown { // there every upstream still stands when its dependents go
			unit.WaitsFor = waitsFor(p, units, facts)
		}
		switch {
		case p.broken || p.changes == nil && len(unit.WaitsFor) == 0:
			unit.Status, unit.WaitsFor = Failed, []string{}
		case len(unit.WaitsFor) > 0:
			unit.Status = Waiting
		case p.changes.none():
			unit.Status = Unchanged
		default:
			unit.Status, unit.Changes = Ready, p.changes
		}
		units[p.path], facts[p.path], result = unit, p, append(result, unit)
	}
	return result
}

func waitsFor(p planned, units map[string]Unit, facts map[string]planned) []string {
	waits := append([]string{}, p.missing...)
	for _, path := range slices.Sorted(maps.Keys(p.upstream)) {
		var unsettled []string
		upstream := units[path]
		switch upstream.Status {
		case Ready:
			unsettled = upstream.Changes.Outputs
		case Waiting, Failed:
			unsettled = facts[path].outputs
		default:
			continue
		}
		before := len(waits)
		for _, output := range unsettled {
			if p.upstream[path](output) {
				waits = append(waits, path+"."+output)
			}
		}
		// A plan may also need something that is no output, such as a definition in a cluster.
		if len(waits) == before && (upstream.Status != Ready || p.changes == nil) {
			waits = append(waits, path)
		}
		waits = append(waits, upstream.WaitsFor...)
	}
	slices.Sort(waits)
	return slices.Compact(waits)
}
