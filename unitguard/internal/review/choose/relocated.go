package choose

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"unitguard/internal/changes"
	"unitguard/internal/estate"
	"unitguard/internal/state"
)

// movedRule is the one that a comment allows for a unit which is meant to start anew.
const movedRule = "moved_unit"

// earlierUnit is a unit whose state may have been somewhere else at the base.
type earlierUnit struct {
	// moved means that the files show another address. If they do not, they show none.
	moved bool
	read  func() (state.Workspaces, error)
}

// lookBack starts to compare each touched unit with itself at the base, so that this is done while Terragrunt plans.
func (c *Choice) lookBack() {
	c.earlier = map[*estate.Unit]func() ([]earlierUnit, error){}
	for _, u := range c.Units {
		diffs := slices.DeleteFunc(slices.Clone(c.diffs), func(diff changes.Diff) bool {
			return c.touched(u.Unit, []changes.Diff{diff}) == ""
		})
		if len(diffs) > 0 {
			c.earlier[u.Unit] = sync.OnceValues(func() ([]earlierUnit, error) { return c.checkout.atBases(u.Unit, diffs) })
		}
	}
	c.checkout.background.Go(func() {
		for _, look := range c.earlier {
			_, _ = look() // Judge gets the results
		}
	})
}

// atBases leaves out each base at which the unit did not exist, or is sure to have had the same address.
func (c *Checkout) atBases(u *estate.Unit, diffs []changes.Diff) (all []earlierUnit, err error) {
	for _, diff := range diffs {
		b, err := c.base(diff.Base, changes.Peek)
		if err != nil {
			return nil, err
		}
		then := b.Unit(u.Path)
		now, before := u.Backend(), then.Backend()
		if !then.Exists() || now.Unmoved(before, diff.Root, b.Copy.Root) {
			continue
		}
		all = append(all, earlierUnit{
			moved: now.Shown() && before.Shown() && !now.MayBe(before) || now.HasOtherWorkspace(before, diff.Root, b.Copy.Root),
			read:  sync.OnceValues(func() (state.Workspaces, error) { return c.stateBefore(b, then) }),
		})
	}
	return all, nil
}

// stateBefore takes any workspace for the unit's own where its files do not show which that was.
func (c *Checkout) stateBefore(b *changes.Base, then *estate.Unit) (state.Workspaces, error) {
	found, err := c.earlierState(b, then)
	if found.Status() == state.Empty && !then.Backend().ShowsWorkspace() && len(found.Others) > 0 {
		found.State = found.Others[0]
	}
	return found, err
}

// judgeRelocations stops a second deployment of a unit whose state has stayed behind.
func (c *Choice) judgeRelocations(planned map[string]state.State, findings *Findings) (err error) {
	for _, u := range c.Units {
		if look := c.earlier[u.Unit]; look != nil {
			all, lookErr := look()
			now := planned[u.Path]
			if now.Status() == state.Deployed { // few need a state read
				all = slices.DeleteFunc(slices.Clone(all), func(then earlierUnit) bool { return !then.moved })
			}
			err = errors.Join(err, lookErr, c.judgeRelocation(u, all, now, findings))
		}
	}
	return err
}

// judgeRelocation goes by a base that has the unit deployed, if there is one.
func (c *Choice) judgeRelocation(u Unit, all []earlierUnit, now state.State, findings *Findings) error {
	for i, then := range all {
		before, err := then.read()
		if err != nil {
			return err
		}
		if before.Status() != state.Deployed && i < len(all)-1 {
			continue
		}
		if now.Status() == state.Unknown { // Terragrunt could not plan it yet
			now = c.checkout.State(u.Unit)
		}
		c.compareStates(u, before.State, now, then.moved, findings)
		break
	}
	return nil
}

func (c *Choice) compareStates(u Unit, then, now state.State, moved bool, findings *Findings) {
	before, cause := then.Contents()
	oldPlace, newPlace := then.Location.Name(c.checkout.Here.Dir), now.Location.Name(c.checkout.Here.Dir)
	overrule := fmt.Sprintf(" If it is meant to start anew, put `# unitguard:allow %s` in %s. [%[1]s]", movedRule, u.Path)
	isLeftBehind := len(before.Blocks) > 0 && !then.HoldsSameAs(now) && !then.Location.Same(now.Location)
	switch mayGoOn := now.Status() == state.Deployed || u.Allows(movedRule); {
	case now.Status() == state.Unknown || then.Status() == state.Empty:
	case mayGoOn && isLeftBehind:
		findings.Notices = append(findings.Notices, fmt.Sprintf("%s now has its state in %s. The one in %s stays deployed%s.",
			u.Path, newPlace, oldPlace, objectsIn(then)))
	case mayGoOn:
	case cause == nil:
		findings.Refusals[u.Path] = fmt.Sprintf("%s is deployed%s, and has its state in %s. It now points at an empty "+
			"state in %s, and would be deployed a second time. Move the state, or point the backend at the old place.%s",
			u.Path, objectsIn(then), oldPlace, newPlace, overrule)
	case moved:
		findings.Refusals[u.Path] = fmt.Sprintf("%s now points at an empty state in %s, and it is not known whether it "+
			"is deployed in %s.%s\n%s", u.Path, newPlace, oldPlace, overrule, c.checkout.describe(cause))
	default:
		findings.Notices = append(findings.Notices, u.Path+" has an empty state, and it is not known whether it had "+
			"another before this change. Make sure that it is not deployed already.")
	}
}
