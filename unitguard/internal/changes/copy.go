package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"unitguard/internal/digest"
	"unitguard/internal/engine"
	"unitguard/internal/git"
	"unitguard/internal/state"
)

// Copy is the repository as it was at a commit, outside the checkout. What git does not track, such as local state
// and installed tools, is linked to the checkout's own.
type Copy struct {
	Root string

	home string
	lock *os.File
}

// CheckOut makes the copy. Its path is the same each time, because a saved plan holds the paths that it was made
// with, and it ends as the checkout's does, because a configuration may take names from its folders.
func CheckOut(ctx context.Context, root, commit string) (*Copy, error) {
	cache, err := os.UserCacheDir()
	if err == nil {
		cache = filepath.Join(cache, "unitguard")
		err = os.MkdirAll(cache, 0o700)
	}
	if err == nil {
		cache, err = filepath.EvalSymlinks(cache)
	}
	if err != nil {
		return nil, fmt.Errorf("there is no folder for a copy of the base: %w", err)
	}
	prefix := digest.Short(root)[:16] + "-"
	home := filepath.Join(cache, fmt.Sprintf("%s%.12s", prefix, commit))
	lock, err := os.OpenFile(home+".lock", os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		err = errors.New("another review of this checkout is using its copy of the base; wait for it")
		return nil, errors.Join(err, lock.Close())
	}
	// A run that was killed has left its copy, at this commit or another.
	earlier, _ := fs.Glob(os.DirFS(cache), prefix+"*") // the pattern is well formed
	for _, name := range earlier {
		if err := holdsUnsavedState(filepath.Join(cache, name)); err != nil {
			return nil, errors.Join(err, lock.Close())
		}
	}
	c := &Copy{Root: filepath.Join(home, root), home: home, lock: lock}
	return c.filled(ctx, root, commit)
}

// Peek makes a copy in which nothing is planned, so that its path does not matter and it needs no lock.
func Peek(ctx context.Context, root, commit string) (*Copy, error) {
	home, err := os.MkdirTemp("", "unitguard")
	if err == nil {
		home, err = filepath.EvalSymlinks(home)
	}
	if err != nil {
		return nil, err
	}
	c := &Copy{Root: filepath.Join(home, root), home: home}
	return c.filled(ctx, root, commit)
}

func (c *Copy) filled(ctx context.Context, root, commit string) (*Copy, error) {
	if err := c.fill(ctx, root, commit); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot check out the base: %w", err), c.Remove())
	}
	return c, nil
}

func (c *Copy) fill(ctx context.Context, root, commit string) error {
	if err := os.RemoveAll(c.home); err != nil {
		return err
	}
	// Each flag stands against a setting that the user's git may have.
	steps := [][]string{
		{
			"-c", "protocol.file.allow=always", "clone", "--quiet", "--shared", "--no-checkout", "--no-reject-shallow",
			"--origin=origin", "--config=core.hooksPath=/dev/null", "--config=core.sparseCheckout=false",
			"--config=submodule.recurse=false", root, c.Root,
		},
		{"-C", c.Root, "remote", "remove", "origin"},
	}
	remotes, _ := git.List(ctx, root, "config", "-z", "--local", "--get-regexp", `^remote\..*\.url$`) // there may be none
	for _, remote := range remotes {
		name, url, _ := strings.Cut(remote, "\n")
		steps = append(steps, []string{"-C", c.Root, "config", "--add", "--", name, url})
	}
	for _, step := range steps {
		if _, err := git.Run(ctx, root, step...); err != nil {
			return err
		}
	}
	if !c.checkOut(ctx, commit) {
		// A partial clone fetches the files that it lacks when git must read them.
		_, err := git.Run(ctx, root, "diff-tree", "-r", "--numstat", emptyTree(ctx, root), commit)
		if err != nil || !c.checkOut(ctx, commit) {
			return errors.Join(errors.New("git lacks some of its files"), err)
		}
	}
	ignored, ignoredErr := git.Ignored(ctx, root)
	states, err := git.List(ctx, root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "*.tfstate")
	err = errors.Join(ignoredErr, err)
	for _, path := range slices.Concat(ignored, states) {
		err = errors.Join(err, lend(filepath.Join(root, path), filepath.Join(c.Root, path)))
	}
	return err
}

// checkOut reports whether every file has been written. git may exit 0 without one that it lacks.
func (c *Copy) checkOut(ctx context.Context, commit string) bool {
	_, err := git.Run(ctx, c.Root, "checkout", "--quiet", "--force", "--detach", commit)
	missing, listErr := git.Run(ctx, c.Root, "ls-files", "--deleted")
	return err == nil && listErr == nil && missing == ""
}

func emptyTree(ctx context.Context, root string) string {
	id, _ := git.Run(ctx, root, "hash-object", "-t", "tree", os.DevNull) // the next command reports a failure
	return id
}

// lend makes an entry of the checkout visible in the copy.
func lend(from, to string) error {
	info, err := os.Lstat(from)
	if err != nil || isGenerated(from) {
		return nil //nolint:nilerr // git lists a tracked file that has been deleted too
	}
	present, err := os.Lstat(to)
	switch isState := state.IsFile(from); {
	case err == nil && present.IsDir() && info.IsDir():
		entries, err := os.ReadDir(from)
		for _, entry := range entries {
			err = errors.Join(err, lend(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name())))
		}
		return err
	case err == nil && (!isState || SameFile(from, to)):
		return nil
	case err == nil: // a state that is committed may have moved on since
		if err := os.Remove(to); err != nil {
			return err
		}
	case !errors.Is(err, fs.ErrNotExist):
		return nil // the base has a file where the checkout has a folder
	}
	if info.IsDir() && holdsUnit(from) { // a stack has generated it, and would write through the link
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	if filepath.Base(from) == engine.LockFile { // Terragrunt writes this one back
		text, err := os.ReadFile(from)
		return errors.Join(err, os.WriteFile(to, text, 0o600))
	}
	return os.Symlink(from, to)
}

func holdsUnit(dir string) bool {
	return slices.ContainsFunc([]string{"", "*/", "*/*/"}, func(depth string) bool {
		found, _ := fs.Glob(os.DirFS(dir), depth+"terragrunt.hcl") // the pattern is well formed
		return len(found) > 0
	})
}

// SameFile reports whether two paths lead to one file or folder.
func SameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

// Remove deletes the copy, and nothing that it links to. It keeps a copy in which an engine has left a state
// that it could not write to its backend.
func (c *Copy) Remove() error {
	err := holdsUnsavedState(c.home)
	if err == nil {
		err = os.RemoveAll(c.home)
	}
	if c.lock != nil {
		err = errors.Join(err, c.lock.Close())
	}
	return err
}

// holdsUnsavedState returns an error that names an errored.tfstate below the folder.
func holdsUnsavedState(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err == nil && entry.Name() == "errored.tfstate" && entry.Type().IsRegular():
			return fmt.Errorf("an engine could not save the state of a removed unit, and the only copy is %s. "+
				"Push it with `state push`, and then delete it", path)
		}
		return err
	})
}
