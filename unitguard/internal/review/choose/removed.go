package choose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unitguard/internal/estate"
	"unitguard/internal/removals"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/state"
)

// judgeRemovals says of each unit that is gone, and that no block moves, whether it is destroyed, fails or is left.
func (c *Choice) judgeRemovals(planned map[string]state.State, findings *Findings) error {
	remaining, err := c.Remaining()
	if err != nil {
		return err
	}
	look := removalLook{c.checkout, remaining, maps.Clone(planned), slices.Collect(maps.Keys(planned))}
	for _, gone := range c.gone {
		if c.checkout.fateOf(gone) == removals.Destroyed {
			look.inReview = append(look.inReview, gone.Path)
		}
	}
	for _, gone := range c.gone {
		verdict, staying, err := look.at(gone, c.checkout.fateOf(gone))
		if err != nil {
			return err
		}
		findings.Notices = append(findings.Notices, staying...)
		u := Unit{Unit: gone.Unit, Reason: "it was removed", Base: gone.commit, HasBlock: gone.block.Fate != removals.Unsaid}
		switch {
		case verdict.Step == decide.Fail:
			u.Refusal = verdict
			findings.Removed = append(findings.Removed, u)
		case verdict.Step == decide.Destroy:
			findings.Removed = append(findings.Removed, u)
		case verdict.Text != "":
			findings.Warnings = append(findings.Warnings, verdict.Text)
		}
	}
	return nil
}

// fateOf takes --filter-allow-destroy for a block, since that is Terragrunt's own way to say it.
func (c *Checkout) fateOf(gone goneUnit) removals.Fate {
	if gone.block.Fate == removals.Unsaid && c.Here.Terragrunt.On("filter-allow-destroy") {
		return removals.Destroyed
	}
	return gone.block.Fate
}

// removalLook gathers what decide needs to know of the units that are gone.
type removalLook struct {
	*Checkout
	remaining []*estate.Unit
	// known has the states that have been read of those, by path.
	known map[string]state.State
	// inReview lists the units that the review plans or destroys.
	inReview []string
}

// at also returns a notice for each other workspace in which the unit stays deployed.
func (l removalLook) at(gone goneUnit, fate removals.Fate) (verdict decide.Verdict, staying []string, err error) {
	if obstacle := l.obstacle(gone, fate); obstacle != "" {
		return decide.Verdict{Step: decide.Fail, Text: obstacle}, nil, nil
	}
	seen := decide.Removal{
		Path: gone.Path, Fate: fate, File: removals.FileIn(l.Here.Dir), Hint: l.blocks.Mistyped(l.dirOf(gone.Path)),
	}
	switch fate {
	case removals.Moved:
		return verdict, nil, nil
	case removals.Kept:
		return seen.Judge(), nil, nil
	}
	found, err := l.earlierState(gone.base, gone.Unit)
	if err != nil {
		return verdict, nil, err
	}
	staying = l.stayingWorkspaces(gone, found, l.remaining)
	seen.Status, seen.HasOtherWorkspaces = found.Status(), len(staying) > 0
	if cause := found.Cause(); cause != nil {
		seen.Status, seen.Cause = state.Unknown, l.describe(cause)
	}
	if fate == removals.Destroyed && seen.Status == state.Deployed {
		err = l.beforeDestroy(gone, found.State, &seen)
	}
	return seen.Judge(), staying, err
}

// obstacle says what stops a review whatever the unit's state holds, or is "".
func (l removalLook) obstacle(gone goneUnit, fate removals.Fate) string {
	for _, other := range l.remaining {
		if slices.Contains(other.Upstream(), l.Here.Unit(gone.Path)) {
			return fmt.Sprintf("%s still depends on %s, which this change takes away; remove that dependency too, or correct "+
				"its path if the unit has moved", other.Path, gone.Path)
		}
	}
	if fate == removals.Kept {
		return ""
	}
	if err := UnsavedState(gone.Unit, l.dirOf(gone.Path)); err != nil {
		return err.Error()
	}
	return ""
}

// beforeDestroy looks at the units that used this one at its base too. Only those in the review will have let go of it.
func (l removalLook) beforeDestroy(gone goneUnit, own state.State, seen *decide.Removal) error {
	seen.SharesStateWith = strings.Join(l.sharers(gone.Unit, own, l.remaining, l.known), ", ")
	excluded, excludedErr := gone.Estate.Excluded([]*estate.Unit{gone.Unit}, "plan", "destroy")
	seen.IsExcluded = len(excluded) > 0
	users, err := deployable(gone.Estate)
	for _, user := range users {
		if !slices.Contains(user.Upstream(), gone.Unit) || slices.Contains(l.inReview, presentPath(user)) {
			continue
		}
		theirs := l.State(cmp.Or(user.Successor(), user))
		if theirs.Status() == state.Empty && user.Successor() != nil { // its state may not have moved yet
			theirs = l.State(user)
		}
		if _, cause := theirs.Contents(); cause != nil {
			seen.UnreadDependent, seen.Cause = user.Path, l.describe(cause)
		} else if theirs.Status() == state.Deployed {
			seen.DeployedDependent = user.Path
		}
	}
	return cmp.Or(excludedErr, err)
}

// presentPath is the one that a unit of a base has in this checkout.
func presentPath(then *estate.Unit) string { return cmp.Or(then.Successor(), then).Path }

// stayingWorkspaces passes over those of the remaining units, which may share a backend with this one.
func (c *Checkout) stayingWorkspaces(
	gone goneUnit,
	found state.Workspaces,
	remaining []*estate.Unit,
) (notices []string) {
	for _, other := range found.Others {
		isTheirs := func(u *estate.Unit) bool { return u.Backend().Location().Same(other.Location) }
		if !slices.ContainsFunc(remaining, isTheirs) {
			notices = append(notices, fmt.Sprintf("%s is gone, and is still deployed in another workspace%s. That state is "+
				"in %s. Plan this change again with that workspace in TF_WORKSPACE.",
				gone.Path, objectsIn(other), other.Location.Name(c.Here.Dir)))
		}
	}
	return notices
}

// LinksOfRemoved gives a removed unit's place in the graph of its base, by the paths that the units have now.
func (c *Checkout) LinksOfRemoved(u Unit) (links folder.Links) {
	for _, above := range u.Ancestors() {
		links.After = append(links.After, presentPath(above))
	}
	all, _ := deployable(u.Estate) // the plan has listed them
	for _, other := range all {
		if other.DependsOn(u.Unit) {
			links.Users = append(links.Users, presentPath(other))
		}
	}
	return links
}

// CheckAgain makes sure, when a review is applied, that its removals and its moves still stand.
// inReview lists all of its units.
func (c *Checkout) CheckAgain(pending []Unit, inReview []string) error {
	remaining, err := c.Remaining()
	remaining = slices.DeleteFunc(remaining, func(other *estate.Unit) bool { // a stack leaves a dropped unit on disk
		return slices.ContainsFunc(pending, func(u Unit) bool { return u.Removed() && u.Path == other.Path })
	})
	look := removalLook{c, remaining, map[string]state.State{}, inReview}
	for _, u := range pending {
		switch {
		case err != nil:
		case u.Removed():
			err = look.checkRemoval(u)
		case u.Move.IsPending():
			err = c.checkMove(u)
		}
	}
	return err
}

func (l removalLook) checkRemoval(u Unit) error {
	gone, err := l.goneAgain(u.Path, u.Base)
	if err != nil {
		return err
	}
	if gone.block.Fate != removals.Destroyed && (u.HasBlock || gone.block.Fate != removals.Unsaid) {
		return fmt.Errorf("this review destroys %s, and %s does not ask for that now", u.Path, estate.RemovalsFile)
	}
	verdict, _, err := l.at(gone, removals.Destroyed)
	if err == nil && verdict.Step != decide.Destroy {
		return fmt.Errorf("%s can no longer be destroyed as it was planned. %w", u.Path, verdict.Err())
	}
	return err
}
