// Package folder knows the format of the folder that `unitguard plan` writes and `unitguard apply` reads.
package folder

import (
	"io/fs"
	"maps"
	"slices"

	"unitguard/internal/fingerprint"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/words"
)

// Status says how far a unit has come.
type Status string

// The statuses. summary.json has only the first four.
const (
	Ready     Status = "ready"
	Unchanged Status = "unchanged"
	Waiting   Status = "waiting"
	Failed    Status = "failed"
	// Applying is saved before the engine starts, and one of the next two when it has ended.
	Applying    Status = "applying"
	Applied     Status = "applied"
	ApplyFailed Status = "failed to apply"
)

// Approval says whether a person has approved a unit's plan or preview.
type Approval string

// The approvals.
const (
	NotApproved Approval = ""
	// AsPreviewed is for a final plan that does what a preview showed.
	AsPreviewed Approval = "as previewed"
	Approved    Approval = "shown"
)

// Stop says how far an apply has come in putting a round before a person.
type Stop string

// The stops.
const (
	NotStopped Stop = ""
	// Published means that the review's id is that of the round as it is now, and Printed that it has been shown too.
	Published Stop = "published"
	Printed   Stop = "printed"
)

// Summary is what summary.json says of a unit. It holds no attribute.
type Summary struct {
	Path     string   `json:"path"`
	Status   Status   `json:"status"`
	WaitsFor []string `json:"waits_for"`
	// Changes is set only for a final plan, and Preview only for one that is not.
	Changes *effect.Changes `json:"changes,omitempty"`
	Preview *effect.Changes `json:"preview,omitempty"`
	Error   string          `json:"error,omitempty"`
	// Reason says why --since chose the unit. Removed means that it is planned from its files at the base.
	Reason  string `json:"reason,omitempty"`
	Removed bool   `json:"removed,omitempty"`
	// PlanJSON leads from the review's folder to the plan or the preview, as the engine's JSON.
	PlanJSON string `json:"plan_json,omitempty"`
}

// Unit is all that a review knows of a unit.
type Unit struct {
	Summary
	Links
	Page
	Carried
	Transfers
	Fingerprint fingerprint.Fingerprint `json:",omitzero"`
	// IsSensitive means that it has or is given a sensitive value, or that its error quotes another unit's.
	IsSensitive bool `json:",omitempty"`
	// OwnCause says in our own words, and so with no value, why it has failed. It may be "".
	OwnCause string   `json:"Gist,omitempty"`
	Approval Approval `json:",omitempty"`
	// Direct is the part of WaitsFor that the unit itself depends on.
	Direct []string `json:",omitempty"`
	// Uses maps each unit that it depends on directly to the outputs that it reads. Outputs names its own.
	Uses    map[string][]string `json:",omitempty"`
	Outputs []string            `json:",omitempty"`
	// Expected is what a later plan of the unit is held to, and Surprises says how its final plan differs from that.
	Expected  *effect.Expected `json:",omitempty"`
	Surprises []string         `json:",omitempty"`
	// Secret names the outputs that are made from another unit's sensitive one.
	Secret []string `json:",omitempty"`
	// Base is the commit that a removed unit is planned from.
	Base string `json:",omitempty"`
	// HasBlock means that a removed block has asked for its destroy, and must still do so at the apply.
	HasBlock bool `json:",omitempty"`
	Move     Move `json:",omitzero"`
	// Round is the one in which the unit was last planned or applied.
	Round int `json:",omitempty"`
	// IsOutdated means that it must be planned again: a unit above it was applied since, or its own apply is retried.
	IsOutdated bool `json:",omitempty"`
	// Retries counts the failed applies that an errors block has had repeated.
	Retries int     `json:",omitempty"`
	Unsaved Unsaved `json:",omitzero"`
}

// Unsaved names the file in which a failed apply has left the only copy of a state, and the folder of its unit.
type Unsaved struct{ File, Dir string }

// Former is a unit that another depended on at that commit.
type Former struct{ Path, Base string }

// Move names the unit whose state is yet to come to this one, and the commit that has its files.
type Move struct{ From, Base string }

// IsPending is false for the zero value.
func (m Move) IsPending() bool { return m.From != "" }

// Links is a unit's place in the graph, by paths.
type Links struct {
	// After lists all that it depends on, at any depth. Users lists what depended on a removed unit at its base.
	After []string `json:",omitempty"`
	Users []string `json:",omitempty"`
}

// Transfers says which objects come into a unit's state, and which it destroys.
type Transfers struct {
	effect.Objects
	// MayImport means that its module has an import block.
	MayImport bool `json:",omitempty"`
	// AllowsMovedUnit means that a comment calls it unrelated to a unit that destroys or imports.
	AllowsMovedUnit bool `json:"IsUnrelated,omitempty"`
}

// Page is what a reviewer reads of a plan, with secrets hidden.
type Page struct {
	// Diff is the engine's text. Portable is a digest of it that leaves out where the checkout is.
	Diff     string `json:",omitempty"`
	Portable string `json:",omitempty"`
	// Unknown names the inputs whose final values a preview did not have.
	Unknown []string `json:",omitempty"`
	// Substitutes is the part of those that the engine did not see as unknown.
	Substitutes []Substitute `json:"StandIns,omitempty"`
	// Drift is the engine's text on what has changed outside it, and Warnings are its own.
	Drift    string   `json:",omitempty"`
	Warnings []string `json:",omitempty"`
	// NewEachTime names the attributes that get another value in every plan.
	NewEachTime []string `json:",omitempty"`
	// Protected names the resources with prevent_destroy that a preview would destroy.
	Protected []string `json:",omitempty"`
	// MigratesEncryption means that a new encryption method may be waiting for the state's next write.
	MigratesEncryption bool `json:",omitempty"`
}

// Substitute is an input that a preview gave its present value or its mock, with what that input reaches.
type Substitute struct {
	Name                 string
	Providers, Resources []string `json:",omitempty"`
}

// Carried is what a plan needs in another checkout.
type Carried struct {
	// Lock is the text of the dependency lock file, and Built the files that planning left in the working folder.
	Lock  string `json:",omitempty"`
	Built []File `json:",omitempty"`
	// StateFile is the local state that the plan names, or "".
	StateFile string `json:",omitempty"`
}

// File is a file or a link that travels with a plan.
type File struct {
	// Path starts from the root of the unit's download.
	Path   string
	Mode   fs.FileMode
	Size   int64  `json:",omitempty"`
	Digest string `json:",omitempty"`
	Link   string `json:",omitempty"`
}

// Review is review.json, the record. Format 1 has the fields up to Digests, and a summary for each unit.
type Review struct {
	Format   int
	Teardown bool
	// Args go to Terragrunt in every round.
	Args     []string
	Units    []*Unit
	Warnings []string
	// Notices are the warnings that stand at the top of a page.
	Notices []string `json:"Doubts,omitempty"`
	// Digests maps each ready unit to the digest of the plan that was shown.
	Digests map[string]string

	// Finished means that the first round was planned to its end. Error says why a round was not.
	Finished bool
	Error    string `json:",omitempty"`
	// IsErrorSensitive means that the error may quote a value that Terragrunt has decrypted.
	IsErrorSensitive bool `json:",omitempty"`
	Round            int
	// ID names what was last put before a reviewer.
	ID   string `json:",omitempty"`
	Stop Stop   `json:",omitempty"`
	Origin
	// Unfinished lists the units that an earlier apply from this folder did not get to. Their upstreams may have
	// been applied, so that no plan shows any more why they must follow.
	Unfinished []string `json:",omitempty"`
	// Unplanned lists the units that --since left out.
	Unplanned []string `json:",omitempty"`
	// Outside lists the units beyond the folder or the filters that depend on one which changes.
	Outside []string `json:",omitempty"`
	// Excluded lists the units that Terragrunt passes over.
	Excluded []string `json:",omitempty"`
	// LeftBehind maps each unit outside the review to the outputs that will change under it.
	LeftBehind map[string][]string
	// Files has the code that any unit in the folder reads, to tell of edits that no plan of the review has seen.
	Files fingerprint.Parts
	// RepeatsVariables means that -var must be given again, for an ephemeral variable or to decrypt a plan.
	RepeatsVariables bool `json:",omitempty"`
}

// Origin is what the first round has learnt of the checkout.
type Origin struct {
	// Folder is the one that was planned. It starts from the repository's top, or is absolute outside git.
	Folder string `json:",omitempty"`
	// Commit is "" outside git. Uncommitted means that tracked files differed from it.
	Commit      string `json:",omitempty"`
	Uncommitted bool   `json:",omitempty"`
	// Since names the references that units were chosen by, and Bases has the commits that --since led to.
	Since string   `json:",omitempty"`
	Bases []string `json:",omitempty"`
	// All is the flag of that name.
	All bool `json:",omitempty"`
	// Env holds the variables that shaped the plan.
	Env map[string]string
	// Hidden means that Terragrunt copies this folder into a cache, and so that the plans are in a hidden one.
	Hidden bool `json:",omitempty"`
	// FormerDependencies lists what a unit depended on before the change. Their secrets are hidden too.
	FormerDependencies []Former `json:",omitempty"`
}

// Is reports whether the unit has one of the statuses. A unit that is not in the review has none.
func (u *Unit) Is(statuses ...Status) bool { return u != nil && slices.Contains(statuses, u.Status) }

// IsNew reports whether the unit was planned from a state that has never been written.
func (u *Unit) IsNew() bool {
	return u != nil && u.Fingerprint.Parts[fingerprint.State]["serial"] == "0"
}

// With lists the paths of the units that have one of the statuses.
func (r *Review) With(statuses ...Status) (paths []string) {
	for _, unit := range r.Units {
		if unit.Is(statuses...) {
			paths = append(paths, unit.Path)
		}
	}
	return paths
}

// Paths lists those of all its units.
func (r *Review) Paths() (paths []string) {
	for _, unit := range r.Units {
		paths = append(paths, unit.Path)
	}
	return paths
}

// Pending lists the paths of the units that are yet to be applied.
func (r *Review) Pending() []string { return r.With(Waiting, Ready) }

// Unit returns nil for a unit that is not in the review.
func (r *Review) Unit(path string) *Unit {
	for _, unit := range r.Units {
		if unit.Path == path {
			return unit
		}
	}
	return nil
}

// RoundHasBegun reports whether an apply has started since the last plan.
func (r *Review) RoundHasBegun() bool {
	return slices.ContainsFunc(r.Units, func(u *Unit) bool {
		return u.Round == r.Round && u.Is(Applying, Applied, ApplyFailed)
	})
}

// HasBegun reports whether any apply has started.
func (r *Review) HasBegun() bool { return r.Round > 1 || r.RoundHasBegun() }

// Successor returns the empty review that takes this one's place, and knows what this one's apply left undone.
func (r *Review) Successor() *Review {
	isDone := func(u *Unit) bool { return u.Is(Unchanged, Applied) && !u.IsOutdated }
	paths := slices.Clone(r.Unfinished)
	if r.HasBegun() {
		paths = slices.Concat(paths, r.Paths(), r.Outside, slices.Collect(maps.Keys(r.LeftBehind)))
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return isDone(r.Unit(path)) })
	return &Review{
		Format: format, Round: 1, Digests: map[string]string{}, LeftBehind: map[string][]string{},
		Unfinished: words.Set(paths),
	}
}
