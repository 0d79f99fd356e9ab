package choose

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"unitguard/internal/changes"
	"unitguard/internal/estate"
	"unitguard/internal/removals"
	"unitguard/internal/unitconfig"
)

// goneUnit is a unit of a base that the change takes away.
type goneUnit struct {
	*estate.Unit
	base   *changes.Base
	commit string
	// block is the last of those that speak of it.
	block removals.Block
}

// dirOf returns the folder that a unit of any base has in this checkout.
func (c *Checkout) dirOf(path string) string { return filepath.Join(c.Here.Dir, path) }

// mayRemove reports whether the base needs a look: a unit's file is deleted, or a stack may have changed.
func (c *Choice) mayRemove(diff changes.Diff, sources []string) bool {
	here := c.checkout.Here
	isGenerated := func(u Unit) bool {
		origins, _, _ := u.Origins()
		return len(origins) > 0
	}
	isUnit := func(file string) bool {
		matters := estate.Within(here.Dir, file) || slices.Contains(sources, filepath.Dir(file))
		return matters && here.IsUnitFile(filepath.Base(file))
	}
	isStack := func(file string) bool { return filepath.Base(file) == unitconfig.StackFile }
	return slices.ContainsFunc(c.Units, isGenerated) || slices.ContainsFunc(diff.Deleted, isUnit) ||
		slices.ContainsFunc(diff.Files, isStack)
}

// isGone reports whether a unit of the base is proven to be none any more. Missing from the disk is no proof.
func (c *Checkout) isGone(then *estate.Unit, diff changes.Diff) bool {
	now := c.Here.Unit(then.Path)
	inCheckout := func(path string) string {
		relative, _ := filepath.Rel(then.Estate.Dir, path) // both are absolute
		return filepath.Join(c.Here.Dir, relative)
	}
	before, _, _ := then.Origins()
	if len(before) == 0 {
		return !now.Exists() && slices.Contains(diff.Deleted, inCheckout(then.Reader.ConfigFile(then.Dir)))
	}

	// A stack leaves the units that it drops on disk, so its file decides.
	stackFile := inCheckout(filepath.Join(before[len(before)-1].Stack.Dir, unitconfig.StackFile))
	if !exists(stackFile) && !slices.Contains(diff.Deleted, stackFile) {
		return false
	}
	after, dropped, err := now.Origins()
	switch {
	case err != nil:
		return false
	case dropped:
		return true
	case len(after) > 0: // a stack that is still declared may have lost this unit
		return after[0].IsStack && !now.Exists()
	}
	return !now.Exists() || !slices.Contains(diff.Files, now.Reader.ConfigFile(now.Dir)) // else it is written by hand now
}

// findGone notes the units that the change takes away: those that the filters select, and any that moves into the
// review from elsewhere.
func (c *Choice) findGone(diff changes.Diff, filters []string) error {
	var sources []string
	for _, u := range c.Units {
		sources = append(sources, c.checkout.blocks.Sources(u.Dir)...)
	}
	if !c.mayRemove(diff, sources) {
		return nil
	}
	b, err := c.checkout.base(diff.Base, changes.CheckOut)
	if err != nil {
		return err
	}
	found, err := b.Find(filters)
	if err != nil {
		return err
	}
	for _, source := range sources {
		path, _ := filepath.Rel(c.checkout.Here.Dir, source) // both are absolute
		found = append(found, b.Unit(path))
	}
	units, err := deployable(b.Estate)
	if err != nil {
		return err
	}
	for _, u := range found {
		dir := c.checkout.dirOf(u.Path)
		if c.goneDirs[dir] || !slices.Contains(units, u) || !c.checkout.isGone(u, diff) {
			continue
		}
		block, err := c.checkout.blocks.For(dir)
		if err != nil {
			return err
		}
		c.gone, c.goneDirs[dir] = append(c.gone, goneUnit{u, b, diff.Base, block}), true
		c.Unplanned = slices.DeleteFunc(c.Unplanned, func(path string) bool { return path == u.Path })
		c.Units = slices.DeleteFunc(c.Units, func(chosen Unit) bool { return chosen.Path == u.Path })
	}
	return nil
}

// goneAgain finds a unit that a saved review takes away, and makes sure that this checkout does so too.
func (c *Checkout) goneAgain(path, commit string) (goneUnit, error) {
	b, err := c.base(commit, changes.CheckOut)
	if err != nil {
		return goneUnit{}, err
	}
	diff, diffErr := changes.Against(c.ctx, c.Here.Root(nil), commit)
	block, err := c.blocks.For(c.dirOf(path))
	gone := goneUnit{b.Unit(path), b, commit, block}
	if err := cmp.Or(diffErr, err); err != nil || c.isGone(gone.Unit, diff) {
		return gone, err
	}
	return gone, fmt.Errorf("this review takes %s away, and that unit is not deleted in this checkout", path)
}
