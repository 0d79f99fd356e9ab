// Package changes says which files differ from a git base or from an earlier moment, and which units read them.
package changes

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/estate"
	"unitguard/internal/git"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
	"unitguard/internal/unitconfig"
)

// Diff is the difference between the working tree and its merge base with a reference.
type Diff struct {
	// Root is the top of the repository, and Base the commit.
	Root, Base string
	// Files holds absolute paths. A file that was renamed is there under both names.
	Files []string
	// Deleted is the part of Files that git says is deleted. A file outside a sparse checkout is only missing.
	Deleted []string
	// Added is the part of Files that the base does not have.
	Added []string
}

// Since compares the working tree around dir, with its uncommitted and untracked files.
func Since(ctx context.Context, dir, ref string) (Diff, error) {
	root, err := top(ctx, dir)
	if err != nil {
		return Diff{}, err
	}
	commit, err := Commit(ctx, dir, ref)
	if err != nil {
		return Diff{}, err
	}
	base, err := git.Run(ctx, dir, "merge-base", commit, "HEAD")
	if err != nil {
		if shallow, _ := git.Run(ctx, dir, "rev-parse", "--is-shallow-repository"); shallow == "true" {
			return Diff{}, fmt.Errorf("this shallow clone lacks the merge base with %s; run `git fetch --unshallow`", ref)
		}
		return Diff{}, fmt.Errorf("HEAD has no merge base with %s: their histories are unrelated", ref)
	}
	return Against(ctx, root, base)
}

func top(ctx context.Context, dir string) (string, error) {
	root, err := git.Run(ctx, dir, "rev-parse", "--show-toplevel")
	if err != nil {
		return "", fmt.Errorf("--since needs the git program and a git repository: %w", err)
	}
	return root, nil
}

// Against compares the working tree with exactly that commit.
func Against(ctx context.Context, root, base string) (Diff, error) {
	// `git diff` against the working tree would rewrite the index. `git status` can be told not to.
	committed, err := git.List(ctx, root, "diff-tree", "-r", "-z", "--name-status", "--no-renames",
		"--ignore-submodules=none", base, "HEAD")
	if err != nil {
		return Diff{}, err
	}
	uncommitted, err := git.List(ctx, root, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
		"--ignore-submodules=none")
	if err != nil {
		return Diff{}, err
	}
	statuses := map[string]string{}
	for pair := range slices.Chunk(committed, 2) {
		statuses[pair[1]] = pair[0]
	}
	for _, entry := range uncommitted {
		name := entry[len("XY "):]
		statuses[name] = strings.Trim(statuses[name], "DM") + entry[:len("XY")] // it stays one that was added
	}

	d := Diff{Root: root, Base: base}
	for _, name := range slices.Sorted(maps.Keys(statuses)) {
		path := filepath.Join(root, name)
		if isGenerated(name) || terragrunt.InDownload(path) || state.IsFile(path) { // git may not ignore them
			continue
		}
		if filepath.Base(name) == estate.RemovalsFile { // no unit reads it
			continue
		}
		d.Files = append(d.Files, path)
		if strings.ContainsAny(statuses[name], "A?") {
			d.Added = append(d.Added, path)
		}
		if _, missing := os.Lstat(path); missing != nil && strings.Contains(statuses[name], "D") {
			d.Deleted = append(d.Deleted, path)
		}
	}
	return d, nil
}

// CommitsWith lists the commits at which a path of the repository was as it last was before each change, the newest
// first. isWhole is false in a shallow clone, which may lack some.
func CommitsWith(ctx context.Context, root, path string) (commits []string, isWhole bool, err error) {
	name, _ := filepath.Rel(root, path) // both are absolute
	parents, err := git.Run(ctx, root, "--literal-pathspecs", "log", "--format=%P", "--", name)
	shallow, shallowErr := git.Run(ctx, root, "rev-parse", "--is-shallow-repository")
	head, headErr := Commit(ctx, root, "HEAD")
	for _, commit := range append([]string{head}, strings.Fields(parents)...) {
		if _, missing := git.Run(ctx, root, "cat-file", "-e", commit+":"+name); missing == nil {
			commits = append(commits, commit)
		}
	}
	return commits, shallow == "false", cmp.Or(headErr, err, shallowErr)
}

// Commit resolves a reference.
func Commit(ctx context.Context, dir, ref string) (string, error) {
	commit, err := git.Run(ctx, dir, "rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}")
	if err != nil {
		if _, err := top(ctx, dir); err != nil {
			return "", err
		}
		return "", fmt.Errorf("git knows no commit %q; check the name, or fetch it (a shallow clone may lack it)", ref)
	}
	return commit, nil
}

// Head returns the commit that is checked out, or "" outside git, and whether a tracked file differs from it.
func Head(ctx context.Context, dir string) (commit string, isEdited bool) {
	commit, err := Commit(ctx, dir, "HEAD")
	if err != nil {
		return "", false
	}
	edits, _ := git.Run(ctx, dir, "status", "--porcelain", "--untracked-files=no") // git has just answered
	return commit, edits != ""
}

// isGenerated reports whether the path leads into a folder that Terragrunt or an engine fills.
func isGenerated(path string) bool {
	return slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return name == terragrunt.CacheDir || name == unitconfig.StackDir || name == ".terraform"
	})
}
