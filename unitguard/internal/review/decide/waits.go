package decide

import (
	"maps"
	"slices"
	"strings"

	"unitguard/internal/review/folder"
	"unitguard/internal/review/words"
)

// classify gives a unit its status. The record must have the attempts of the units that it depends on.
func classify(r *folder.Review, a Attempt) *folder.Unit {
	u := &folder.Unit{
		Summary: folder.Summary{Path: a.Path, Error: a.Error, Reason: a.Reason, Removed: a.Base != "", PlanJSON: a.PlanJSON},
		Links:   folder.Links{After: a.After},
		Page:    a.Page, Carried: a.Carried, Transfers: a.Transfers, Fingerprint: a.Fingerprint, Expected: a.Expected,
		Uses: a.Uses, Secret: a.Secret, IsSensitive: a.IsSensitive, OwnCause: a.OwnCause, Base: a.Base, Round: r.Round,
	}
	u.Move, u.HasBlock = a.Move, a.HasBlock
	result := a.blame()
	if result == hasPlan {
		u.Outputs = a.Forecast.Names()
	}
	direct, all := waits(r, a.Uses, result == hasPlan)
	mustWait := len(direct) > 0 || a.Move.IsPending()
	switch {
	case result == isGone:
		u.Status, u.Error = folder.Unchanged, ""
	case result == hasPlan && mustWait:
		u.Status, u.Preview, u.Direct, u.WaitsFor = folder.Waiting, a.Changes, direct, all
	case result == mayWait && mustWait:
		u.Status, u.Direct, u.WaitsFor = folder.Waiting, direct, all
	case result != hasPlan:
		u.Status = folder.Failed
	case a.Changes.None():
		u.Status, u.Diff = folder.Unchanged, ""
	default:
		u.Status, u.Changes = folder.Ready, a.Changes
	}
	return u
}

// waits names the outputs and units that a unit waits for: those that it reads itself, and those at any depth.
func waits(r *folder.Review, uses map[string][]string, isPlanned bool) (direct, all []string) {
	for _, path := range slices.Sorted(maps.Keys(uses)) {
		upstream := r.Unit(path)
		if !holdsBack(upstream) {
			continue
		}
		changing := upstream.Outputs
		if upstream.Changes != nil {
			changing = upstream.Changes.Outputs
		}
		used := slices.DeleteFunc(slices.Clone(uses[path]), func(name string) bool {
			return !slices.Contains(changing, name)
		})
		// A plan may also need something that is no output, such as a definition in a cluster.
		if len(used) == 0 && (upstream.Changes == nil || !isPlanned) {
			used = []string{AnyOutput}
		}
		direct = append(direct, Names(map[string][]string{path: used})...)
		all = append(all, upstream.WaitsFor...)
	}
	return words.Set(direct), words.Set(all, direct)
}

// holdsBack reports whether the unit's outputs may yet change.
func holdsBack(u *folder.Unit) bool {
	return u != nil && !u.Removed && !u.Is(folder.Unchanged, folder.Applied)
}

// pendingAbove lists the units that must be applied before this one has its turn.
func pendingAbove(r *folder.Review, u *folder.Unit) []string {
	return slices.DeleteFunc(slices.Clone(u.After), func(path string) bool { return !holdsBack(r.Unit(path)) })
}

// renewWaits says again what each waiting unit waits for, upstream first.
func renewWaits(r *folder.Review) {
	byDepth := func(a, b *folder.Unit) int { return len(a.After) - len(b.After) }
	for _, u := range slices.SortedStableFunc(slices.Values(r.Units), byDepth) {
		if !u.Is(folder.Waiting) {
			continue
		}
		u.Direct, u.WaitsFor = waits(r, u.Uses, u.Preview != nil)
		if len(u.Direct) == 0 {
			u.WaitsFor = pendingAbove(r, u)
			u.Direct = u.WaitsFor[:min(len(u.WaitsFor), 1)]
		}
	}
}

// Names spells each output as UNIT.OUTPUT, and AnyOutput as UNIT.
func Names(outputs map[string][]string) (names []string) {
	for path, own := range outputs {
		for _, name := range own {
			names = append(names, strings.TrimSuffix(path+"."+name, "."))
		}
	}
	return words.Set(names)
}
