package choose

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/changes"
	"unitguard/internal/estate"
	"unitguard/internal/review/words"
	"unitguard/internal/state"
)

// isWaived counts the removed unit's comment too, so that reverting a change needs no new one.
func isWaived(r removal, other candidate) bool { return other.Allows(movedRule) || r.Allows(movedRule) }

// overrule ends a refusal that is only a doubt about the unit at that path.
func overrule(path string) string {
	return fmt.Sprintf(" If the two are unrelated, put `# unitguard:allow %s` in %s. [%[1]s]", movedRule, path)
}

// proveRename is the advice for a copied state that has changed since. To delete the old state would not do: another
// removed unit may need its outputs, or be taken for the one that was renamed.
func (s *holderSearch) proveRename(r removal, other candidate) string {
	dir := s.choice.checkout.Here.Dir
	return fmt.Sprintf(" Only if the state of %s started as a copy of that of %s, copy it back over the old state, "+
		"from %s to %s.", other.Path, r.Path, other.held.Location.Name(dir), r.held.Location.Name(dir))
}

// inheritance says that the other unit holds all that the removed one had, or is "".
func (s *holderSearch) inheritance(r removal, other candidate) string {
	own, _ := r.held.Contents() // it is deployed
	theirs, _ := other.held.Contents()
	isRenamed := own.IsCopiedIn(theirs) && !isWaived(r, other) && !existedAtBase(other, r)
	switch isSame := state.Same(r.held.State, other.held.State); {
	case isSame && r.held.Location.Same(other.held.Location):
		return fmt.Sprintf("%s was removed. %s uses its state, so nothing is destroyed.", r.Path, other.Path)
	case isSame, own.Overlap(theirs).Weakest == state.Proven, isRenamed:
		return fmt.Sprintf("%s was removed. %s holds all of its objects, so nothing is destroyed. "+
			"If its old state, in %s, is a copy, delete that once this change is merged and applied.",
			r.Path, other.Path, r.held.Location.Name(s.choice.checkout.Here.Dir))
	}
	return ""
}

// objection says why the other unit stands against the destroy, or is "".
func (s *holderSearch) objection(r removal, other candidate) string {
	own, _ := r.held.Contents() // it is deployed
	own.Objects = slices.Concat(own.Objects, r.refreshed)
	var surest state.Overlap
	for _, theirs := range append([]state.State{other.held.State}, other.held.Others...) {
		contents, _ := theirs.Contents() // judge speaks of one that is unknown
		// Two units may share a backend and differ in their workspace, so that each sees the other's state too.
		if overlap := own.Overlap(contents); overlap.Surest > surest.Surest && !theirs.Location.Same(r.held.Location) {
			surest = overlap
		}
	}
	objects := words.Some(words.Set(surest.Addresses))
	remedy := fmt.Sprintf(" Put %s back for a moment, and take those out of its state with `terragrunt state rm`.", r.Path)
	if !existedAtBase(other, r) {
		remedy += s.proveRename(r, other)
	}
	switch {
	case surest.Surest == state.Proven:
		return fmt.Sprintf("%s is not destroyed, because %s holds %s too.%s", r.Path, other.Path, objects, remedy)
	case isWaived(r, other):
	case surest.Surest == state.Identical, surest.Surest == state.SameName && s.isTouched(other, r):
		return fmt.Sprintf("%s is not destroyed, because %s may hold %s too.%s%s",
			r.Path, other.Path, objects, remedy, overrule(other.Path))
	case other.sighting.Module.Imports && !other.sighting.Planned && s.isNews(other) && s.isTouched(other, r):
		return fmt.Sprintf("%s is not destroyed, because %s has an import block that may take over its objects, "+
			"and has no plan in this review. Apply %[2]s first.%s", r.Path, other.Path, overrule(other.Path))
	}
	return ""
}

func (s *holderSearch) isNews(other candidate) bool { return !slices.Contains(s.judged, other.Path) }

// renaming says that the other unit looks like the removed one under a new name, or is "".
func (s *holderSearch) renaming(r removal, other candidate) string {
	if !s.isNews(other) || isWaived(r, other) || slices.Contains(s.heirs, other.Unit) || !looksLike(other, r) {
		return ""
	}
	if other.held.Status() == state.Deployed {
		return fmt.Sprintf("%s looks like %s in a new folder, and is deployed too.%s%s",
			other.Path, r.Path, s.proveRename(r, other), overrule(other.Path))
	}
	dir := s.choice.checkout.Here.Dir
	return fmt.Sprintf("%s looks like %s in a new folder, and its state has stayed behind. "+
		"Move the state from %s to %s, or point the backend of %[1]s at the old place.%[5]s",
		other.Path, r.Path, r.held.Location.Name(dir), other.held.Location.Name(dir), overrule(other.Path))
}

// isTouched counts only what the unit is known to read.
func (s *holderSearch) isTouched(other candidate, r removal) bool {
	changed := s.choice.changed(r.diff)
	// Dropping one unit from a stack file does not touch the others, if they are generated as they were.
	origins, _, _ := other.Origins()
	if len(origins) > 0 && maps.Equal(generatedFiles(other.Unit), generatedFiles(r.Estate.Unit(other.Path))) {
		changed = slices.DeleteFunc(changed, func(file string) bool {
			return slices.ContainsFunc(origins, func(origin estate.Origin) bool {
				return slices.Contains(origin.Stack.Files, file) || filepath.Dir(file) == origin.Template
			})
		})
	}
	_, sure := s.choice.index.Touch(other.Unit, changed)
	return sure
}

func generatedFiles(u *estate.Unit) map[string]string {
	digests := map[string]string{}
	entries, _ := os.ReadDir(u.Dir) // a unit that is new has none at the base
	for _, entry := range entries {
		if entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			digests[entry.Name()] = changes.Digest(u.Estate.Root(nil), filepath.Join(u.Dir, entry.Name()), nil)
		}
	}
	return digests
}

// looksLike reports whether a new unit declares what a removed one has.
func looksLike(other candidate, r removal) bool {
	if other.held.Status() == state.Unknown || existedAtBase(other, r) {
		return false
	}
	module := func(u *estate.Unit) string {
		source, _, _ := strings.Cut(u.Config.One("terraform").Text("source"), "?")
		return cmp.Or(strings.TrimPrefix(u.Config.Module(), u.Estate.Root(nil)), source)
	}
	declared := words.Set(other.sighting.Module.Addresses)
	return module(other.Unit) == module(r.Unit.Unit) || len(declared) > 0 && slices.Equal(declared, r.held.Deployed())
}

// existedAtBase allows for the stacks outside the current folder, which are not generated in the copy of the base.
func existedAtBase(other candidate, r removal) bool {
	then := r.Estate.Unit(other.Path)
	origins, dropped, _ := then.Origins()
	return then.Exists() || !estate.Within(r.Estate.Dir, then.Dir) && len(origins) > 0 && !dropped
}
