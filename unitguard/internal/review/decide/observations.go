// Package decide gives each unit's status and the review's next action, from the record and what was observed.
// It reads no file, starts no process, has no clock, and changes none of its arguments.
package decide

import (
	tfjson "github.com/hashicorp/terraform-json"

	"unitguard/internal/fingerprint"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
)

// Observation is something that has happened. Note adds it to the record.
type Observation interface{ addTo(r *folder.Review) }

// Attempt is what one attempt to plan a unit has shown. Its text has the secrets hidden.
type Attempt struct {
	Path, Reason string
	// Base is the commit that a removed unit is planned from, and else "".
	Base string
	// Move is set while the unit waits for its state, and HasBlock for a removed unit that a block destroys.
	Move     folder.Move
	HasBlock bool
	// IsTouched means that the change itself reaches the unit.
	IsTouched bool
	Symptoms
	// Dependents lists the units of the whole repository that depend on it directly.
	Dependents []string
	// These are those of folder.Unit.
	Error       string
	After       []string
	Uses        map[string][]string
	Secret      []string
	IsSensitive bool
	OwnCause    string
	Transfers   folder.Transfers
	Fingerprint fingerprint.Fingerprint

	// The rest is only for a unit that is planned.
	Plan     *tfjson.Plan
	Changes  *effect.Changes
	Expected *effect.Expected
	Forecast Forecast
	Page     folder.Page
	Carried  folder.Carried
	// Digest is that of the saved plan, and PlanJSON the path of its JSON.
	Digest, PlanJSON string
	// Hide takes the secrets out of an address. It may be nil.
	Hide func(address string) string
}

// Round is the units that were planned together, with nothing applied between them.
type Round struct {
	// Attempts has each unit after those that it depends on, and the removed ones last.
	Attempts []Attempt
	// LeftBehind maps each unit outside the review to the outputs that will change under it.
	LeftBehind map[string][]string
	// Excluded lists the units that Terragrunt passes over.
	Excluded         []string
	Warnings         []string
	RepeatsVariables bool
}

// FirstRound is the round that `unitguard plan` makes.
type FirstRound struct {
	Round              Round
	Origin             folder.Origin
	Unplanned, Notices []string
	Files              fingerprint.Parts
}

// Checked says that the plans are still fresh, when an apply starts.
type Checked struct {
	Links map[string]folder.Links
	// Edited lists the code that has changed since the plan, and that no pending unit reads.
	Edited []string
}

// Started is noted before an engine gets a unit's plan.
type Started struct{ Path string }

// Ended is noted when that engine has ended. Status is Ready if it could not take the lock, and so changed nothing.
type Ended struct {
	Path    string
	Status  folder.Status
	Error   string
	Unsaved folder.Unsaved
}

// Retried says that an errors block wants the unit's failed apply to be tried again.
type Retried struct{ Path string }

// Moved says that a unit's state has come from its old place.
type Moved struct{ Path string }

// Stopped gives the review a new id, before it is put before a person again.
type Stopped struct{}

// Printed says that the round has been put before a person.
type Printed struct{}

// Approved says that a person has approved the round as it was shown.
type Approved struct{}

// Failure says why a round could not be planned.
type Failure struct {
	Error                string
	IsFirst, IsSensitive bool
}

// Stale is an error after which the saved plans are of no more use.
type Stale struct{ Cause error }

func (s Stale) Error() string { return s.Cause.Error() }

func (s Stale) Unwrap() error { return s.Cause }
