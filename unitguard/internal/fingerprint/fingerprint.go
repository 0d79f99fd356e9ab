// Package fingerprint says what a unit was planned from. The staleness of a saved plan, the test for a surprise and the
// review's id are all read from that.
package fingerprint

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"unitguard/internal/digest"
	"unitguard/internal/engine"
)

// Kind is one sort of thing that a plan is made from.
type Kind string

// The kinds that are the same for anyone who plans one commit. They hold no secret and no path of a checkout.
const (
	// Path leads from the repository's top to the unit.
	Path      Kind = "path"
	Backend   Kind = "backend"
	Workspace Kind = "workspace"
	Engine    Kind = "engine"
	Providers Kind = "providers"
	// Modules is the code as the engine has it, and so also a source whose branch has moved. It has a part for
	// each file, or a single one in a review of format 4.
	Modules Kind = "modules"
	// File has a part for each file of the repository that the unit reads.
	File Kind = "file"
)

// The kinds that may hold a secret, and so have salted digests, or that differ between checkouts.
const (
	Input         Kind = "input"
	TypedInput    Kind = "typed input"
	GeneratedFile Kind = "generated file"
	// OwnInput is an input as far as it is made without a dependency or a program. So it can be read at any time.
	OwnInput Kind = "own input"
	// WithoutCheckout has each input and generated file that holds the checkout's path again, without that path.
	WithoutCheckout Kind = "without checkout"
	State           Kind = "state"
	// UntrackedFile has the data that lies among a unit's files, and that git does not track yet.
	UntrackedFile Kind = "untracked file"
	// VarFile has a part for each one that was named for this plan alone.
	VarFile Kind = "var file"
)

// Public lists the first group.
var Public = []Kind{Path, Backend, Workspace, Engine, Providers, Modules, File}

// Open stands for a part that may have any value: it is not known yet, is new each time, or is written by a run.
const Open = "written by a run"

// Parts maps the names of one kind's parts to their digests. A kind with a single part gives it no name.
type Parts map[string]string

// Fingerprint has no entry for a kind that nobody has looked at.
type Fingerprint struct {
	Salt string `json:",omitempty"`
	// Rounds slows the salted digests down, for a fingerprint that is kept where no secret is.
	Rounds int `json:",omitempty"`
	// Sensitive names the variables whose values are left out of each file's digest.
	Sensitive []string       `json:",omitempty"`
	Parts     map[Kind]Parts `json:",omitempty"`
}

// Part names one thing that differs.
type Part struct {
	Kind Kind
	Name string
}

func (p Part) String() string { return string(p.Kind) + " " + p.Name }

// Subject names the part in a sentence.
func (p Part) Subject() string {
	switch {
	case p.Kind == Providers:
		return "a provider's version"
	case p.Kind == Modules && p.Name == "":
		return "the code of its module"
	case p.Kind == Modules:
		return "the module's " + p.Name
	case p.Kind == State:
		return "its state"
	case p.Name == "":
		return "the " + string(p.Kind)
	case p.Kind == File, p.Kind == VarFile:
		return "the " + p.String()
	case p.Kind == OwnInput, p.Kind == TypedInput:
		return "input " + p.Name
	}
	return p.String()
}

// Salted returns the digests of texts that may be secrets.
func (f Fingerprint) Salted(texts map[string]string) Parts {
	parts := Parts{}
	for name, text := range texts {
		parts[name] = digest.Short(f.Salt + text)
		if f.Rounds > 0 {
			parts[name] = digest.Slow(f.Salt, text, f.Rounds)
		}
	}
	return parts
}

// One returns the parts of a kind that has a single one.
func One(text string) Parts { return Parts{"": text} }

// OfState takes a state that was never written to have any lineage, since an engine may make one up for it.
func OfState(version engine.Version) Parts {
	return Parts{"serial": strconv.Itoa(version.Serial), "lineage": cmp.Or(version.Lineage, Open)}
}

// Text returns that single part, or "".
func (f Fingerprint) Text(kind Kind) string { return f.Parts[kind][""] }

// Has reports whether the kind has been looked at.
func (f Fingerprint) Has(kind Kind) bool { return f.Parts[kind] != nil }

// HasPart reports whether it has that one.
func (f Fingerprint) HasPart(part Part) bool { return f.Parts[part.Kind][part.Name] != "" }

// With returns the fingerprint with the parts of other kinds added, or put in the place of its own.
func (f Fingerprint) With(more map[Kind]Parts) Fingerprint {
	parts := map[Kind]Parts{}
	maps.Copy(parts, f.Parts)
	maps.Copy(parts, more)
	f.Parts = parts
	return f
}

// Only returns the fingerprint with no other kinds than those.
func (f Fingerprint) Only(kinds ...Kind) Fingerprint {
	f = f.With(nil)
	maps.DeleteFunc(f.Parts, func(kind Kind, _ Parts) bool { return !slices.Contains(kinds, kind) })
	return f
}

// Differences compares those of the kinds that both have, in that order.
func (f Fingerprint) Differences(now Fingerprint, kinds ...Kind) (found []Part) {
	for _, kind := range kinds {
		if !f.Has(kind) || !now.Has(kind) {
			continue
		}
		for _, name := range f.Parts[kind].Changed(now.Parts[kind]) {
			found = append(found, Part{kind, name})
		}
	}
	return found
}

// Changed names the parts that differ, or that only one side has.
func (p Parts) Changed(now Parts) []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(p)), maps.Keys(now))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool {
		return p[name] == now[name] || p[name] == Open || now[name] == Open
	})
}
