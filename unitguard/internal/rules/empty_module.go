package rules

import "slices"

// Generated files hide a wrong source from Terragrunt's own check, and an empty module destroys the unit.
func emptyModule(f Facts) string {
	isOwn := func(name string) bool {
		_, generated := f.Generated[name]
		return !generated
	}
	madeOfGeneratedCode := !f.HasSource && len(f.Module.Addresses)+f.Module.Outputs > 0
	if !f.Evaluates() || slices.ContainsFunc(f.Module.Files, isOwn) || madeOfGeneratedCode {
		return ""
	}
	return "the folder that `source` names holds no .tf file, so the unit would be destroyed. Correct `source`."
}
