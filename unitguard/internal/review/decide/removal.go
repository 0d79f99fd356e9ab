package decide

import (
	"errors"
	"fmt"
	"strings"

	"unitguard/internal/estate"
	"unitguard/internal/removals"
	"unitguard/internal/state"
)

// Step is what a review does about a unit that a change takes away.
type Step int

// The steps.
const (
	// Leave is for a unit that needs nothing, and Fail for one that stops the review.
	Leave Step = iota
	Fail
	Destroy
	// CopyState empties the old state afterwards. EmptyOldState is all that is left where both hold the same.
	CopyState
	EmptyOldState
)

// Verdict is a step, with what a page says of it.
type Verdict struct {
	Step Step
	// Text is in our own words. Cause has those of another program, and may be "".
	Text, Cause string
}

// Err returns a refusal as an error, after which the review must be planned again.
func (v Verdict) Err() error { return Stale{errors.New(strings.TrimSpace(v.Text + "\n" + v.Cause))} }

func verdict(step Step, format string, args ...any) Verdict {
	return Verdict{Step: step, Text: fmt.Sprintf(format, args...)}
}

// Removal is what was seen of a unit that is gone, and that no block moves.
type Removal struct {
	Path   string
	Fate   removals.Fate
	Status state.Status
	// Cause says why its state is unknown. HasOtherWorkspaces means that it may be deployed in one of those.
	Cause              string
	HasOtherWorkspaces bool
	// File is where a block for it would go, and Hint asks about a block that may be mistyped.
	File, Hint string

	// The rest is looked at only for a deployed unit that a block destroys. Each text is a unit's path, or "".
	SharesStateWith, DeployedDependent, UnreadDependent string
	IsExcluded                                          bool
}

// Judge destroys a unit only where its author has asked for that.
func (r Removal) Judge() (v Verdict) {
	switch {
	case r.Fate == removals.Kept:
		return verdict(Leave, "%s was removed, and its objects and its state stay as they are.", r.Path)
	case r.Status == state.Empty && !r.HasOtherWorkspaces:
		return verdict(Leave, "%s was removed. Its state is empty, so there is nothing to destroy.", r.Path)
	case r.Fate == removals.Unsaid:
		v = verdict(Fail, "%s is gone, and may still be deployed.%s Say what becomes of it, with one of these blocks in %s:"+
			"\n\n%s", r.Path, r.Hint, r.File, removals.Choices(r.Path))
	case r.Status == state.Empty:
		return verdict(Leave, "%s was removed. It has nothing to destroy in this review's workspace.", r.Path)
	case r.Status == state.Unknown:
		v = verdict(Fail, "It is not known whether %s is deployed.", r.Path)
	case r.SharesStateWith != "":
		return verdict(Fail, "%s is not destroyed, because %s has the same state. If it was renamed, say so with a moved "+
			"block in %s.", r.Path, r.SharesStateWith, estate.RemovalsFile)
	case r.IsExcluded:
		return verdict(Leave, "%s was removed, and stays deployed, because an exclude block leaves it out.", r.Path)
	case r.DeployedDependent != "":
		return verdict(Fail, "%s is deployed and depends on %s, which would be destroyed under it. Take it into the "+
			"review, or destroy it first.", r.DeployedDependent, r.Path)
	case r.UnreadDependent != "":
		v = verdict(Fail, "%s depends on %s, and it is not known whether it is deployed.", r.UnreadDependent, r.Path)
	default:
		return Verdict{Step: Destroy}
	}
	v.Cause = r.Cause
	return v
}

// Move is what was seen of a unit that a block moves.
type Move struct {
	From, To string
	Old, New state.Status
	// OldPlace and NewPlace name the two states, and Cause says why one is unknown.
	OldPlace, NewPlace, Cause string
	HasOneAddress, HoldSame   bool
}

// Judge writes over nothing.
func (m Move) Judge() Verdict {
	switch {
	case m.Old == state.Empty, m.HasOneAddress:
		return verdict(Leave, "%s has become %s, and there is no state to move.", m.From, m.To)
	case m.Old == state.Unknown, m.New == state.Unknown:
		v := verdict(Fail, "The state of %s cannot be moved to %s, because one of the two cannot be read with these "+
			"credentials. Copy it by hand, and replace the moved block with a removed block that has destroy = false.",
			m.From, m.To)
		v.Cause = m.Cause
		return v
	case m.New == state.Empty:
		return Verdict{Step: CopyState}
	case m.HoldSame:
		return Verdict{Step: EmptyOldState}
	}
	return verdict(Fail, "The state of %s cannot be moved to %s, which has another. The first is in %s, and the "+
		"second in %s. Neither was written. Find out which is right, and delete the other.",
		m.From, m.To, m.OldPlace, m.NewPlace)
}
