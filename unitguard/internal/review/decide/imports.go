package decide

import (
	"fmt"
	"slices"

	"unitguard/internal/review/folder"
	"unitguard/internal/review/words"
)

// refuseLostImports fails each unit whose plan would destroy an object that another plan of the review imports.
func refuseLostImports(r *folder.Review) {
	for _, path := range r.Pending() {
		u := r.Unit(path)
		for _, importer := range r.Units {
			if reason := lostImport(u, importer); reason != "" && importer != u {
				u.Status, u.Error, u.Changes, u.Preview, u.PlanJSON = folder.Failed, reason, nil, nil, ""
				u.IsSensitive = u.IsSensitive || importer.IsSensitive
				break
			}
		}
	}
}

func lostImport(u, importer *folder.Unit) string {
	if len(u.Destroyed) == 0 || u.AllowsMovedUnit || importer.AllowsMovedUnit {
		return ""
	}
	var lost []string
	for _, object := range u.Destroyed {
		if slices.ContainsFunc(importer.Imported, object.Is) {
			lost = append(lost, object.Address)
		}
	}
	remedy := "Let it forget that instead, with a `removed` block that has `lifecycle { destroy = false }`."
	if u.Removed {
		remedy = "Put it back for a moment, and take that out of its state with `terragrunt state rm`."
	}
	overrule := "If the two are unrelated, put `# unitguard:allow moved_unit` in " + importer.Path + ". [moved_unit]"
	switch {
	case len(lost) > 0:
		return fmt.Sprintf("%s would destroy %s, and %s imports an object with that id. %s %s",
			u.Path, words.Some(lost), importer.Path, remedy, overrule)
	case importer.MayImport && importer.Is(folder.Waiting) && importer.Preview == nil:
		return fmt.Sprintf("%s would destroy objects, and %s has an import block and no preview to show what it imports. "+
			"Give that unit the mocks that it needs for a preview. %s", u.Path, importer.Path, overrule)
	}
	return ""
}
