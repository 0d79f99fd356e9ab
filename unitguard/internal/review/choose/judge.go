package choose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"unitguard/internal/cache"
	"unitguard/internal/estate"
	"unitguard/internal/review/words"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
)

// Findings is what the states say about a change.
type Findings struct {
	// Removed lists the units to destroy, and those that fail the review.
	Removed []Unit
	// Refusals is for the remaining units, by path.
	Refusals map[string]string
	Warnings []string
	// Notices are the warnings that a reviewer must not miss.
	Notices []string
}

// Judge runs once the remaining units are planned. planned has the state that each was planned from, by path.
func (c *Choice) Judge(planned map[string]state.State) (Findings, error) {
	findings := Findings{Refusals: map[string]string{}}
	steps := []func(map[string]state.State, *Findings) error{
		c.judgeRelocations, c.refuseUnmoved, c.refuseTwins, c.judgeRemovals,
	}
	for _, step := range steps {
		if err := step(planned, &findings); err != nil {
			return findings, err
		}
	}
	return findings, nil
}

// refuseTwins is for planned units that share a state, and would take turns destroying each other's resources.
func (c *Choice) refuseTwins(planned map[string]state.State, findings *Findings) error {
	remaining, err := c.Remaining()
	known := maps.Clone(planned)
	for path, own := range planned {
		if own.Status() == state.Unknown {
			continue
		}
		if twins := c.checkout.sharers(c.checkout.Here.Unit(path), own, remaining, known); len(twins) > 0 {
			findings.Refusals[path] = fmt.Sprintf("%s and %s have the same state, so each would destroy the other's "+
				"resources. Give each a state of its own.", path, words.Some(twins))
		}
	}
	return err
}

// sharers lists the other units that have the unit's state. It reads only those whose files may give the same address,
// and adds them to known.
func (c *Checkout) sharers(
	u *estate.Unit,
	own state.State,
	others []*estate.Unit,
	known map[string]state.State,
) []string {
	var paths []string
	for _, other := range others {
		mayShare := other != u && other.Err == nil && u.Backend().MayBe(other.Backend())
		if mayShare && known[other.Path].Status() == state.Unknown {
			known[other.Path] = c.State(other)
		}
		if theirs := known[other.Path]; other != u && (state.Same(own, theirs) || own.Location.Same(theirs.Location)) {
			paths = append(paths, other.Path)
		}
	}
	return paths
}

// CheckTeardown refuses to destroy the units at those paths under a deployed dependent.
func (c *Checkout) CheckTeardown(paths []string) error {
	others, err := c.Remaining()
	going := c.Here.Units(paths)
	loses := func(u *estate.Unit) int { return slices.IndexFunc(going, u.DependsOn) }
	others = slices.DeleteFunc(others, func(u *estate.Unit) bool { return slices.Contains(going, u) || loses(u) < 0 })
	for i, read := range c.states(others) {
		user, used := others[i].Path, going[loses(others[i])].Path
		if _, err := read.Contents(); err != nil {
			return fmt.Errorf("%s depends on %s, and it is not known whether it is deployed: %w", user, used, err)
		}
		if read.Status() == state.Deployed {
			return fmt.Errorf("%s is deployed and depends on %s, which would be destroyed under it; "+
				"take it into the review, or destroy it first", user, used)
		}
	}
	return err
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
