// Package state answers every question about a unit's backend, state and outputs.
//
// A state is deployed, empty or unknown. What it holds comes only together with an error, so a state that could not be
// read never passes for an empty one.
package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"unitguard/internal/digest"
	"unitguard/internal/engine"
)

// Status says whether a state holds anything.
type Status int

// The statuses. A state that nobody has read is unknown.
const (
	Unknown Status = iota
	Empty
	Deployed
)

// State is what one look at a unit's state has shown.
type State struct {
	// Location may be known where the contents are not.
	Location Location

	contents *Contents
	cause    error
	// text is the state as an engine takes it. It is nil for one that was read from a plan.
	text []byte
}

// Contents is what a state holds, without the attributes of its objects.
type Contents struct {
	engine.Version
	Outputs engine.Outputs
	// Blocks names the resources and module calls of the root module that have objects.
	Blocks          []string
	SensitiveValues []any

	// digest is that of the objects and the outputs.
	digest string
}

// Unreadable returns an unknown state with that cause.
func Unreadable(cause error) State { return State{cause: cause} }

func known(location Location, file engine.State) State {
	contents := &Contents{
		Version: file.Version, Outputs: file.Outputs, Blocks: file.Addresses(),
		SensitiveValues: file.SensitiveValues(),
	}
	if contents.Outputs == nil {
		contents.Outputs = engine.Outputs{}
	}
	text, _ := json.Marshal([]any{contents.Outputs, file.Resources}) // they were read from JSON
	contents.digest = digest.Of(text)
	return State{Location: location, contents: contents}
}

// decoded takes the text of a state, which is empty for one that was never written.
func decoded(location Location, text []byte) State {
	var file engine.State
	if len(text) > 0 {
		if err := engine.Decode(text, &file); err != nil {
			return State{Location: location, cause: err}
		}
	}
	if file.Encrypted != "" {
		return State{Location: location, cause: errEncrypted}
	}
	s := known(location, file)
	s.text = text
	return s
}

// Status counts a state with only outputs as deployed, since other units may read those.
func (s State) Status() Status {
	switch {
	case s.contents == nil:
		return Unknown
	case len(s.contents.Blocks) == 0 && len(s.contents.Outputs) == 0:
		return Empty
	}
	return Deployed
}

// Contents returns the cause for a state that is unknown.
func (s State) Contents() (Contents, error) {
	if s.contents == nil {
		return Contents{}, cmp.Or(s.cause, errors.New("its state has not been read"))
	}
	return *s.contents, nil
}

// Version is zero for a state that is unknown, or was never written.
func (s State) Version() engine.Version {
	contents, _ := s.Contents()
	return contents.Version
}

// HasNoObjects is false for a state that is unknown.
func (s State) HasNoObjects() bool { return s.contents != nil && len(s.contents.Blocks) == 0 }

// Same reports whether two units are known to have one state, or exact copies of one. A lineage alone proves nothing,
// since states may start from one file. Two empty states are told by their addresses, since nothing else can tell them.
func Same(a, b State) bool {
	switch {
	case a.Status() == Empty && b.Status() == Empty:
		return a.Location.Same(b.Location)
	case a.Status() != Deployed || b.Status() != Deployed, a.Location.differs(b.Location) && a.HasNoObjects():
		return false
	}
	return a.contents.Lineage != "" && a.contents.Version == b.contents.Version && a.HoldsSameAs(b)
}

// HoldsSameAs reports whether both are known, and have exactly the same objects and outputs. A copy may have another
// lineage, which a backend gives it.
func (s State) HoldsSameAs(other State) bool {
	return s.contents != nil && other.contents != nil && s.contents.digest == other.contents.digest
}

// Text returns the state in clear, for an engine to push.
func (s State) Text() []byte { return s.text }

// NextText returns the same with the next serial.
func (s State) NextText() []byte { return s.next(nil) }

// EmptiedText returns the next version of the state, with nothing in it.
func (s State) EmptiedText() []byte {
	return s.next(map[string]any{"outputs": map[string]any{}, "resources": []any{}, "check_results": nil})
}

func (s State) next(replaced map[string]any) []byte {
	var fields map[string]any
	_ = engine.Decode(s.text, &fields) // it has been read before
	maps.Copy(fields, replaced)
	fields["serial"] = s.contents.Serial + 1
	text, _ := json.Marshal(fields)
	return text
}

// Deployed names the resources and module calls that have objects. It has no instance key, which may be a secret.
func (s State) Deployed() []string {
	if s.contents == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(s.contents.Blocks)))
}
