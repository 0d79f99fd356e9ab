package rules

import "strings"

// Terragrunt reads a folder's path as a pattern when it copies files, and then copies none.
func misreadPath(f Facts) string {
	if !strings.ContainsAny(f.Dir, `[\`) {
		return ""
	}
	return `Terragrunt cannot work under a path with [ or \ in it. Move or rename ` + f.Dir
}
