package decide

import (
	"fmt"
	"slices"
	"strings"

	"unitguard/internal/review/folder"
)

// Verb is a kind of action.
type Verb int

// The verbs.
const (
	Refuse Verb = iota
	// Plan is for units whose turn has come, and Preview for those that a stop must show as they are by now.
	Plan
	Preview
	Show
	// MoveState is for one unit, before it is planned at its turn.
	MoveState
	Apply
	Finish
)

// Action is the next step of an apply.
type Action struct {
	Verb  Verb
	Paths []string
	// Reason is for Refuse.
	Reason string
}

// Next says what an apply does now. It needs nothing but the record, so it also takes up one that was killed.
//
// Each unit has one turn, after all that is above it. If any of those was applied, the unit is planned again first.
func Next(r *folder.Review, consent Consent) Action {
	if refusal, isRefused := Refusal(r); isRefused {
		return refusal
	}
	unapproved := which(r, func(u *folder.Unit) bool { return !isApproved(u, consent) })
	ready := applicable(r, func(u *folder.Unit) bool {
		// Before a stop, only the final plans that a person has seen go on.
		mayGoOn := len(unapproved) == 0 || u.Approval == folder.Approved
		return u.Is(folder.Ready) && !u.IsOutdated && mayGoOn && isTurnOf(r, u, unapproved)
	})
	due := which(r, func(u *folder.Unit) bool { return needsPlan(u) && mayBePlanned(r, u) })
	moving := slices.IndexFunc(due, func(path string) bool { return r.Unit(path).Move.IsPending() })
	outdated := outdatedWithAbove(r)
	switch {
	case len(ready) > 0:
		return Action{Verb: Apply, Paths: ready}
	case moving >= 0:
		return Action{Verb: MoveState, Paths: due[moving : moving+1]}
	case len(due) > 0:
		return Action{Verb: Plan, Paths: due}
	case len(unapproved) > 0 && len(outdated) > 0:
		return Action{Verb: Preview, Paths: outdated}
	case len(unapproved) > 0:
		return Action{Verb: Show, Paths: unapproved}
	case len(r.Pending()) > 0:
		return refuse("%s waits for something that none of these units will give it", r.Pending()[0])
	}
	return Action{Verb: Finish}
}

// Refusal is the part of Next that needs no look at the checkout.
func Refusal(r *folder.Review) (refusal Action, isRefused bool) {
	if paths := r.With(folder.Applying); len(paths) > 0 {
		return refuse("an apply of %s was started, and it is not known how it ended", paths[0]), true
	}
	if paths := r.With(folder.ApplyFailed); len(paths) > 0 {
		return refuse("the apply of %s failed or was interrupted, and may have changed something", paths[0]), true
	}
	if paths := r.With(folder.Failed); len(paths) > 0 {
		return refuse("could not plan %s", strings.Join(paths, ", ")), true
	}
	return Action{}, false
}

func refuse(format string, args ...any) Action {
	return Action{Verb: Refuse, Reason: fmt.Sprintf(format, args...)}
}

func which(r *folder.Review, test func(*folder.Unit) bool) (paths []string) {
	for _, u := range r.Units {
		if test(u) {
			paths = append(paths, u.Path)
		}
	}
	return paths
}

func needsPlan(u *folder.Unit) bool { return u.IsOutdated || u.Is(folder.Waiting) }

// mayBePlanned lets a unit share a run with the unchanged units above it, since those should have nothing to apply.
func mayBePlanned(r *folder.Review, u *folder.Unit) bool {
	if u.Removed {
		return !isUsed(r, u)
	}
	return len(pendingAbove(r, u)) == 0
}

// isTurnOf reports whether all that must come before the unit's apply is done.
func isTurnOf(r *folder.Review, u *folder.Unit, unapproved []string) bool {
	if destroys(r, u) {
		return !isUsed(r, u) && !hasPendingDependent(r, u)
	}
	return !slices.ContainsFunc(u.After, func(path string) bool {
		above := r.Unit(path)
		return holdsBack(above) || above != nil && above.IsOutdated || slices.Contains(unapproved, path)
	})
}

// applicable takes the removed units first, since they may hold a name that another unit is about to take.
func applicable(r *folder.Review, isApplicable func(*folder.Unit) bool) []string {
	if removed := which(r, func(u *folder.Unit) bool { return u.Removed && isApplicable(u) }); len(removed) > 0 {
		return removed
	}
	return which(r, isApplicable)
}

// outdatedWithAbove adds the pending units above the outdated ones, whose plans give those their inputs.
func outdatedWithAbove(r *folder.Review) []string {
	var needed []string
	for _, u := range r.Units {
		if u.IsOutdated {
			needed = slices.Concat(needed, pendingAbove(r, u), []string{u.Path})
		}
	}
	return which(r, func(u *folder.Unit) bool { return slices.Contains(needed, u.Path) })
}

// hasPendingDependent reports whether a unit that depends on this one must be destroyed first.
func hasPendingDependent(r *folder.Review, u *folder.Unit) bool {
	return slices.ContainsFunc(r.Units, func(other *folder.Unit) bool {
		return destroys(r, other) && other.Is(folder.Ready, folder.Waiting) && slices.Contains(other.After, u.Path)
	})
}

// PlannedAgain lists the units that have a final plan or none, and something above them that is yet to be applied.
func PlannedAgain(r *folder.Review) []string {
	return which(r, func(u *folder.Unit) bool {
		return u.Is(folder.Ready, folder.Unchanged) && !destroys(r, u) && len(pendingAbove(r, u)) > 0
	})
}

// isUsed reports whether a unit that depended on a removed one at its base must be applied first.
func isUsed(r *folder.Review, removed *folder.Unit) bool {
	return slices.ContainsFunc(
		removed.Users,
		func(path string) bool { return r.Unit(path).Is(folder.Ready, folder.Waiting) },
	)
}
