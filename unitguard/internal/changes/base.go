package changes

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"unitguard/internal/estate"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
)

// Base is the units as they were at a commit.
type Base struct {
	*estate.Estate
	Copy *Copy

	// now is Terragrunt in the checkout itself.
	now terragrunt.Invocation
}

// OpenBase reads a copy of the repository at root from the folder that the invocation has there, and generates any
// stacks. It removes the copy if that fails.
func OpenBase(ctx context.Context, now terragrunt.Invocation, root string, copied *Copy) (*Base, error) {
	then := now
	then.Dir = copied.Root + strings.TrimPrefix(now.Dir, root)
	b := &Base{estate.New(ctx, then), copied, now}
	err := os.MkdirAll(then.Dir, 0o700) // the folder may be new
	if err == nil {
		err = b.GenerateStacks()
	}
	if err != nil {
		return nil, errors.Join(err, copied.Remove())
	}
	return b, nil
}

// State reads all that one of its units holds now. If the unit keeps its state in its cache, the copy gets a link.
func (b *Base) State(u *estate.Unit) (state.Workspaces, error) {
	source, downloads := u.Config.One("terraform").Text("source"), b.now.DownloadDir()
	own := terragrunt.LastWorkDir(filepath.Join(b.now.Dir, u.Path), source, downloads)
	if own == "" || !u.Backend().InCache() {
		return u.ReadState(state.EveryWorkspace), nil
	}
	if _, err := u.Reader.States().Outputs(u.Reader.Ctx(), u.Dir); err != nil { // this gives the copy a cache
		return state.Workspaces{State: state.Unreadable(err)}, nil
	}
	unlinked := u.ReadState(state.EveryWorkspace)
	copied := terragrunt.LastWorkDir(u.Dir, source, downloads)
	name, isInCache := strings.CutPrefix(unlinked.Location.File, copied+"/")
	if copied == "" || !isInCache {
		return unlinked, nil
	}
	var err error
	for _, name := range []string{"terraform.tfstate.d", name} { // the first holds the other workspaces
		from, link := filepath.Join(own, name), filepath.Join(copied, name)
		if _, missing := os.Stat(from); missing == nil && !SameFile(from, link) {
			err = errors.Join(err, os.RemoveAll(link), os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(from, link))
		}
	}
	return u.ReadState(state.EveryWorkspace), err
}
