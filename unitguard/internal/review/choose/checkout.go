// Package choose says which units a change touches, removes or moves, and looks at their states.
package choose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"unitguard/internal/changes"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/removals"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/secrets"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
	"unitguard/internal/unitconfig"
)

// Checkout is the units as they are now, and as they were at any base.
type Checkout struct {
	Here *estate.Estate

	blocks removals.Blocks
	// moves has those that have been looked at, by their new units.
	moves   map[*estate.Unit]Move
	ctx     context.Context
	secrets *secrets.Set
	mu      sync.Mutex
	bases   map[string]*changes.Base
	// background is the looks at a base that have started before they are needed.
	background sync.WaitGroup
}

// Unit is one unit of a review.
type Unit struct {
	*estate.Unit
	Reason string
	// IsTouched means that the change itself reaches the unit, or that an earlier apply stopped before it.
	IsTouched bool
	// Base is the commit that a removed unit is planned from, and else "".
	Base string
	// HasBlock means that a removed block asks for its destroy.
	HasBlock bool
	// Move is pending for a unit whose state is yet to come.
	Move folder.Move
	// Refusal says why the unit must not be planned, if it has a text.
	Refusal decide.Verdict
}

// Removed reports whether the change has removed the unit.
func (u Unit) Removed() bool { return u.Base != "" }

// Open generates any stacks. The credentials that it meets in a backend go into hidden.
func Open(ctx context.Context, invocation terragrunt.Invocation, hidden *secrets.Set) (*Checkout, error) {
	c := &Checkout{
		Here: estate.New(ctx, invocation), ctx: ctx, secrets: hidden,
		bases: map[string]*changes.Base{}, moves: map[*estate.Unit]Move{},
	}
	if err := c.Here.GenerateStacks(); err != nil {
		return c, err
	}
	return c, c.readBlocks()
}

// readBlocks takes the files above the current folder and those below it.
func (c *Checkout) readBlocks() error {
	listing, listingErr := c.Here.Everywhere()
	remaining, remainingErr := c.Remaining()
	above, aboveErr := removals.Above(c.Here.Dir)
	below, err := removals.In(slices.DeleteFunc(slices.Clone(listing.Removals), func(dir string) bool {
		return dir == c.Here.Dir || !estate.Within(c.Here.Dir, dir)
	})...)
	if err := cmp.Or(listingErr, remainingErr, aboveErr, err); err != nil {
		return err
	}
	c.blocks = slices.Concat(above, below)
	var dirs []string
	for _, u := range remaining {
		if estate.Within(c.Here.Dir, u.Dir) {
			dirs = append(dirs, u.Dir)
		}
	}
	return c.blocks.Check(dirs)
}

// Close removes the copies of the bases.
func (c *Checkout) Close() (err error) {
	c.background.Wait()
	for _, b := range c.bases {
		err = errors.Join(err, b.Copy.Remove())
	}
	return err
}

// base makes the copy of a commit with checkOut, unless there is one.
func (c *Checkout) base(
	commit string,
	checkOut func(ctx context.Context, root, commit string) (*changes.Copy, error),
) (*changes.Base, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if b := c.bases[commit]; b != nil {
		return b, nil
	}
	root := c.Here.Root(nil)
	copied, err := checkOut(c.ctx, root, commit)
	if err != nil {
		return nil, err
	}
	b, err := changes.OpenBase(c.ctx, c.Here.Terragrunt, root, copied)
	if err != nil {
		return nil, err
	}
	b.SuccessorOf = c.successorOf
	c.bases[commit] = b
	return b, nil
}

// Unit finds a unit of a saved review on disk. A removed one is in the copy of its base.
func (c *Checkout) Unit(path, commit string) (Unit, error) {
	if commit == "" {
		if u := c.Here.Unit(path); u.Exists() {
			return Unit{Unit: u}, nil
		}
		return Unit{}, fmt.Errorf("there is no unit %s here; apply from the folder that was planned", path)
	}
	b, err := c.base(commit, changes.CheckOut)
	if err != nil {
		return Unit{}, err
	}
	u := Unit{Unit: b.Unit(path), Base: commit}
	if u.Backend().InCache() {
		_, err = c.earlierState(b, u.Unit)
	}
	return u, err
}

// earlierState reads all that a unit of a base holds.
func (c *Checkout) earlierState(b *changes.Base, u *estate.Unit) (state.Workspaces, error) {
	found, err := b.State(u)
	c.secrets.AddCredentials(found.Location.Credentials()...)
	return found, err
}

func (c *Checkout) states(units []*estate.Unit) []state.Workspaces {
	states := estate.States(units, state.OwnWorkspace)
	for _, read := range states {
		c.secrets.AddCredentials(read.Location.Credentials()...)
	}
	return states
}

// State reads the one that a unit's plan would start from.
func (c *Checkout) State(u *estate.Unit) state.State {
	return c.states([]*estate.Unit{u})[0].State
}

// Index tells what the units below the current folder read, and returns those.
func (c *Checkout) Index() (*changes.Index, []*estate.Unit, error) {
	invocation := c.Here.Terragrunt
	shared := []string{invocation.FiltersFile()}
	varFiles := engine.ParseArgs(invocation.PassedOn()).Only("var-file")
	for _, setting := range slices.Concat(invocation.Flags("source", "source-map"), varFiles) {
		if path := setting[strings.LastIndex(setting, "=")+1:]; strings.HasPrefix(path, "/") {
			shared = append(shared, strings.ReplaceAll(path, "//", "/"))
		}
	}
	units, err := c.Here.Below(c.Here.Dir)
	units = slices.DeleteFunc(units, (*estate.Unit).Dropped)
	return changes.NewIndex(c.Here.Root(units), shared), units, err
}

// Remaining lists the units of the whole repository, which may depend on the ones that are planned.
func (c *Checkout) Remaining() ([]*estate.Unit, error) { return deployable(c.Here) }

// Dependents maps each unit to the paths of those in the whole repository that depend on it directly.
func (c *Checkout) Dependents() (map[*estate.Unit][]string, error) {
	dependents := map[*estate.Unit][]string{}
	remaining, err := c.Remaining()
	for _, u := range remaining {
		for _, upstream := range u.Upstream() {
			dependents[upstream] = append(dependents[upstream], u.Path)
		}
	}
	return dependents, err
}

func deployable(e *estate.Estate) ([]*estate.Unit, error) {
	listing, err := e.Everywhere()
	others := notUnits(e, listing)
	return slices.DeleteFunc(
		e.Units(listing.Units),
		func(u *estate.Unit) bool { return others[u.Dir] || u.Dropped() },
	), err
}

// notUnits has the folders of the stacks' templates, and of each root file that is named like a unit's.
func notUnits(e *estate.Estate, listing estate.Listing) map[string]bool {
	dirs := rootFolders(e, listing)
	for _, stack := range stacks(e, listing) {
		for _, component := range stack.Components() {
			dirs[component.Template] = true
		}
	}
	return dirs
}

// stacks leaves out a stack file that cannot be read.
func stacks(e *estate.Estate, listing estate.Listing) (all []*unitconfig.Unit) {
	for _, dir := range listing.Stacks {
		if stack, _ := e.Stack(dir); stack != nil {
			all = append(all, stack)
		}
	}
	return all
}

func rootFolders(e *estate.Estate, listing estate.Listing) map[string]bool {
	dirs := map[string]bool{}
	for _, u := range e.Units(listing.Units) {
		for _, file := range u.Config.Files {
			if filepath.Dir(file) != u.Dir && e.IsUnitFile(filepath.Base(file)) {
				dirs[filepath.Dir(file)] = true
			}
		}
	}
	return dirs
}

// describe returns "" for no error.
func (c *Checkout) describe(err error) string {
	if err == nil {
		return ""
	}
	return c.secrets.Describe(err)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
