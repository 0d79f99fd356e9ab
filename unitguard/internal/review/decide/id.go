package decide

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"

	"unitguard/internal/digest"
	"unitguard/internal/engine"
	"unitguard/internal/fingerprint"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
)

// ID names what is left to do: the changes that the page shows, and the code that will run with them. It is made from
// no hidden value, and from nothing that tells how the review came about. So a new plan of what a stopped apply has
// left has the id of that stop.
func ID(r *folder.Review) string {
	type shown struct {
		Status      folder.Status
		Removed     bool
		Changes     *effect.Changes
		Diff        string
		Substitutes []folder.Substitute `json:"StandIns"`
		Parts       []string
		MovesFrom   string `json:",omitempty"`
	}
	units := map[string]shown{}
	for _, u := range r.Units {
		if u.Is(folder.Unchanged, folder.Applied) || showsNothing(u) {
			continue
		}
		units[u.Path] = shown{
			Status: u.Status, Removed: u.Removed, Changes: cmp.Or(u.Changes, u.Preview),
			Diff: cmp.Or(u.Portable, u.Diff), Substitutes: u.Substitutes, Parts: publicParts(u.Fingerprint),
			MovesFrom: u.Move.From,
		}
	}
	text, _ := json.Marshal([]any{r.Teardown, units}) // all of it is in the record
	return digest.Short(text)
}

// showsNothing reports whether any change in the unit's final plan will be a surprise, and nothing else is done for it.
func showsNothing(u *folder.Unit) bool {
	return u.Preview != nil && u.Preview.None() && len(u.Substitutes) == 0 && !u.Move.IsPending()
}

// publicParts leaves out the lock file, which init may have completed. Its versions are a part of their own.
func publicParts(f fingerprint.Fingerprint) (parts []string) {
	for _, kind := range fingerprint.Public {
		for _, name := range slices.Sorted(maps.Keys(f.Parts[kind])) {
			if part := f.Parts[kind][name]; part != fingerprint.Open && path.Base(name) != engine.LockFile {
				parts = append(parts, string(kind), name, part)
			}
		}
	}
	return parts
}
