package choose

import (
	"cmp"
	"fmt"
	"slices"

	"unitguard/internal/cache"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/review/words"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
)

// Sighting is what the attempt to plan a unit has shown of it.
type Sighting struct {
	State  state.State
	Module engine.Module
	// Planned means that there is a plan, which shows what the unit imports.
	Planned bool
}

// Findings is what the states say about a change.
type Findings struct {
	// Removed lists the units to destroy, and those that must not be.
	Removed []Unit
	// Refusals is keyed by path.
	Refusals map[string]string
	// Renamed maps each new unit that has taken over a removed one's objects to that one's path.
	Renamed  map[string]string
	Warnings []string
	// Notices are the warnings that a reviewer must not miss.
	Notices []string
}

// Judge runs once the remaining units are planned. seen has an entry for each of those, by path.
func (c *Choice) Judge(seen map[string]Sighting) (Findings, error) {
	findings := Findings{Refusals: map[string]string{}, Renamed: map[string]string{}}
	if err := c.judgeRelocations(seen, &findings); err != nil {
		return findings, err
	}
	err := c.judgeRemovals(seen, &findings)
	return findings, err
}

// Twins refuses each planned unit that shares its state: two units would take turns destroying each other's resources.
func (c *Choice) Twins(seen map[string]Sighting) (refusals map[string]string, err error) {
	remaining, err := c.Remaining()
	if err != nil {
		return nil, err
	}
	var planned, others []*estate.Unit
	states := map[*estate.Unit]state.State{}
	for path, sighting := range seen {
		if u := c.checkout.Here.Unit(path); sighting.State.Status() != state.Unknown {
			planned = append(planned, u)
			states[u] = sighting.State
		}
	}
	for _, other := range remaining {
		mayShare := func(u *estate.Unit) bool { return u.Backend().MayBe(other.Backend()) }
		if states[other].Status() == state.Unknown && other.Err == nil && slices.ContainsFunc(planned, mayShare) {
			others = append(others, other)
		}
	}
	for i, read := range c.checkout.states(others, state.OwnWorkspace) {
		states[others[i]] = read.State
	}

	refusals = map[string]string{}
	for _, u := range planned {
		var twins []string
		for other, theirs := range states {
			if other != u && state.Same(states[u], theirs) {
				twins = append(twins, other.Path)
			}
		}
		if len(twins) > 0 {
			refusals[u.Path] = fmt.Sprintf("%s and %s have the same state, so each would destroy the other's resources. "+
				"Give each a state of its own.", u.Path, words.Some(words.Set(twins)))
		}
	}
	return refusals, nil
}

// CheckTeardown refuses to destroy the units at those paths under a deployed dependent.
func (c *Checkout) CheckTeardown(paths []string) error {
	all, err := c.Remaining()
	return cmp.Or(err, c.standing(c.Here.Units(paths), all))
}

// standing returns an error that names a deployed unit which depends on one that goes, and does not go itself.
func (c *Checkout) standing(going, others []*estate.Unit) error {
	loses := func(u *estate.Unit) int { return slices.IndexFunc(going, u.DependsOn) }
	others = slices.DeleteFunc(slices.Clone(others), func(u *estate.Unit) bool {
		return slices.Contains(going, u) || loses(u) < 0
	})
	for i, read := range c.states(others, state.OwnWorkspace) {
		user, used := others[i].Path, going[loses(others[i])].Path
		if _, err := read.Contents(); err != nil {
			return fmt.Errorf("%s depends on %s, and it is not known whether it is deployed: %w", user, used, err)
		}
		if read.Status() == state.Deployed {
			return fmt.Errorf("%s is deployed and depends on %s, which would be destroyed under it; "+
				"take it into the review, or destroy it first", user, used)
		}
	}
	return nil
}

// UnsavedState returns an error if an engine has left an errored.tfstate in the cache of the unit in dir.
func UnsavedState(u *estate.Unit, dir string) error {
	workDir := u.LastWorkDir(dir)
	path, err := cache.ErroredState(dir, cmp.Or(workDir, dir+"/"+terragrunt.CacheDir+"/none/none"))
	if path == "" || u.Allows("ignored_errored_state") {
		return err
	}
	return fmt.Errorf("an earlier run could not save the state of %s, and the only copy is %s. In the unit's folder, "+
		"run `terragrunt state push` with that path, then delete the file. [ignored_errored_state]", u.Path, path)
}
