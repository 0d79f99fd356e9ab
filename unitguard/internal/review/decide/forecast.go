package decide

import (
	"encoding/json"
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/words"
	"unitguard/internal/trace"
)

// AnyOutput stands for the outputs of a unit whose plan cannot name them.
const AnyOutput = ""

// Outlook says how much can be told of a unit's outputs.
type Outlook int

// The outlooks.
const (
	// Stays is for a unit that the round does not apply. Its present outputs hold.
	Stays Outlook = iota
	// Fails is for a unit with no plan and nothing to wait for. No output changes, and none can be relied on.
	Fails
	// Open is for a unit that cannot be planned yet. Any output may change.
	Open
	Foreseen
)

// Forecast says what a unit's outputs will be once it is applied.
type Forecast struct {
	Outlook Outlook
	// Outputs holds those that it will have. One that is not wholly known before the apply has no value.
	Outputs engine.Outputs

	changing []string
	partial  map[string]effect.Partial
	before   map[string]any
}

// Foresee reads a plan.
func Foresee(plan *tfjson.Plan, changes *effect.Changes) (Forecast, error) {
	outputs, err := effect.Outputs(plan)
	f := Forecast{
		Outlook: Foreseen, Outputs: outputs,
		changing: changes.Outputs, partial: effect.Partials(plan), before: map[string]any{},
	}
	for name, change := range plan.OutputChanges {
		f.before[name] = change.Before
	}
	return f, err
}

// Unsettle returns the forecast with no value for those outputs, which a preview made from a stand-in value.
func (f Forecast) Unsettle(names []string) Forecast {
	f.Outputs, f.partial = maps.Clone(f.Outputs), maps.Clone(f.partial)
	for _, name := range names {
		f.Outputs[name] = engine.Output{Sensitive: f.Outputs[name].Sensitive}
		f.partial[name] = effect.Partial{Unknown: true}
	}
	f.changing = words.Set(f.changing, names)
	return f
}

// IsUnplanned reports whether the unit is in the round, and has no plan to tell its outputs by.
func (f Forecast) IsUnplanned() bool { return f.Outlook == Fails || f.Outlook == Open }

// Pending names the outputs that the unit's apply will or may change or remove.
func (f Forecast) Pending() []string {
	if f.Outlook == Open {
		return []string{AnyOutput}
	}
	return f.changing
}

// Names lists the outputs that the unit will have, and those that go.
func (f Forecast) Names() []string {
	return words.Set(f.Pending(), slices.Collect(maps.Keys(f.Outputs)))
}

// Knows reports whether the plan gives all of the output's final value.
func (f Forecast) Knows(name string) bool { return f.Outputs[name].Value != nil }

// ComesOrGoes reports whether the output exists only before the apply, or only after it.
func (f Forecast) ComesOrGoes(name string) bool {
	_, will := f.Outputs[name]
	return !will || f.before[name] == nil
}

// Lacking names the outputs with a part that has no value yet, neither in state nor in the plan.
func (f Forecast) Lacking() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.partial)), func(name string) bool {
		_, hasHole := f.partial[name].Fill(f.before[name])
		return !hasHole
	})
}

// Values returns the outputs for a unit's expressions, with a mark on each part that is not final.
// answer is what Terragrunt got from Answer, and nil if it got the present outputs instead.
func (f Forecast) Values(answer engine.Outputs) map[string]cty.Value {
	values := f.Final()
	for _, name := range f.changing {
		if partial, isPartial := f.partial[name]; isPartial && answer != nil {
			values[name] = partial.Value(answer[name].Decoded())
		} else if answer == nil {
			values[name] = cty.DynamicVal.Mark(dataflow.Unsettled{})
		}
	}
	return values
}

// Final returns the outputs that the unit will have, as far as they are known.
func (f Forecast) Final() map[string]cty.Value {
	values := trace.Attributes(f.Outputs.Object())
	for name, partial := range f.partial {
		values[name] = trace.Plain(partial.Value(nil))
	}
	return values
}

// Mocks maps each lacking output that a dependent uses to its mock, as JSON, or to "" if it has none.
type Mocks map[string]string

// AgreeWith reports whether two dependents can share a run. Terragrunt reads a dependency once in a run, and no unit
// may get another's mock. A unit that lacks a mock would also cost the other the planned values.
func (m Mocks) AgreeWith(other Mocks) bool {
	lacksOne := func(mocks Mocks) bool { return slices.Contains(slices.Collect(maps.Values(mocks)), "") }
	for name, mock := range other {
		if own, isWanted := m[name]; isWanted && own != mock {
			return false
		}
	}
	return m == nil || other == nil || lacksOne(m) == lacksOne(other)
}

// Answer is what Terragrunt is told the outputs are. Each part has the planned value where the plan knows it, else
// the present one, and else the dependents' mock. The answer is nil where Terragrunt should get the present outputs.
func (f Forecast) Answer(present engine.Outputs, mocks Mocks) engine.Outputs {
	if f.Outlook != Foreseen {
		return nil
	}
	answer := engine.Outputs{}
	for name, output := range f.Outputs {
		partial := f.partial[name]
		mock, isWanted := mocks[name]
		_, exists := present[name]
		filled, _ := partial.Fill(present[name].Decoded(), engine.Output{Value: json.RawMessage(mock)}.Decoded())
		switch {
		case f.Knows(name):
			answer[name] = output
		case partial.IsWhollyUnknown() && exists: // with its own type
			answer[name] = present[name]
		case filled != nil:
			text, _ := json.Marshal(filled) // it was read from JSON
			standIn, _ := engine.NewOutput(text)
			standIn.Sensitive = output.Sensitive
			answer[name] = standIn
		case isWanted && len(present) == 0: // Terragrunt may know a mock that we cannot evaluate
			return nil
		}
	}
	return answer
}
