package rules

import (
	"path/filepath"
	"strings"
)

// A git filter runs each unit in a temporary worktree, and deletes that afterwards.
func throwawayState(f Facts) string {
	path := f.Backend.LocalPath()
	if path != "" && !filepath.IsAbs(path) {
		path = filepath.Join(f.WorkDir, path)
	}
	if !strings.Contains(path, "/terragrunt-worktree-") {
		return ""
	}
	return "a git filter runs this unit in a temporary worktree, where its local state is missing and would be lost. " +
		"Filter by path, or keep state in a remote backend."
}
