package pages

import (
	"fmt"
	"maps"
	"slices"

	"unitguard/internal/review/folder"
)

// LeftBehind names what an apply that has reached its end has not seen to.
func LeftBehind(r *folder.Review) []string { return terminal.leftBehind(r) }

func (s style) leftBehind(r *folder.Review) (notes []string) {
	for _, path := range slices.Sorted(maps.Keys(r.LeftBehind)) {
		notes = append(notes, fmt.Sprintf("%s is not in this review, and uses %s, which changes. Plan it afterwards.",
			s.name(path), s.names(r.LeftBehind[path])))
	}
	notes = withoutRepeats(notes)
	outside := slices.DeleteFunc(slices.Clone(r.Outside), func(path string) bool { return r.LeftBehind[path] != nil })
	if len(outside) > 0 {
		notes = append(notes, "These dependents are not in this review. Plan them afterwards: "+s.names(outside)+".")
	}
	return notes
}

// Encryption names the unchanged units whose state may still have to be written with a new method, or is "".
func Encryption(r *folder.Review) string { return terminal.encryption(r) }

func (s style) encryption(r *folder.Review) string {
	var paths []string
	for _, u := range r.Units {
		if u.Is(folder.Unchanged) && u.MigratesEncryption {
			paths = append(paths, u.Path)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return "A change to state encryption is not applied in these units, because they have nothing else to apply: " +
		s.names(paths) + ". Run `terragrunt apply` in each, and then take the fallback block out."
}
