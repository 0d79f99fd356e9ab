package rules

import "testing"

func TestThrowawayState(t *testing.T) {
	const worktree = "/tmp/terragrunt-worktree-HEAD-1/"
	check(t, func(f *Facts) { f.WorkDir = worktree + "app" },
		row{"in the worktree", func(f *Facts) { f.Backend.Config["path"] = worktree + "state" }, "git filter"},
		row{"no backend", func(f *Facts) { f.Backend.Config = nil }, "git filter"},
		row{"local, but elsewhere", asIs, ""},
		row{"remote", func(f *Facts) { f.Backend.Type = "s3" }, ""},
	)
}
