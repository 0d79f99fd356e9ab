// Package effect says what a plan does, and whether a later plan does the same.
package effect

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/engine"
	"unitguard/internal/lazy"
)

// Changes is what a plan does. A replacement counts as one to add and one to destroy, as the engines have it.
type Changes struct {
	Add     int `json:"add"`
	Change  int `json:"change"`
	Destroy int `json:"destroy"`
	// Other counts what only state will show: moves, imports, resources to forget, and drift to record.
	Other    int      `json:"other"`
	Destroys []string `json:"destroys"`
	Replaces []string `json:"replaces"`
	Outputs  []string `json:"outputs"`

	Updates   []string `json:"updates,omitempty"`
	Moves     []string `json:"moves,omitempty"`
	Imports   []string `json:"imports,omitempty"`
	Forgets   []string `json:"forgets,omitempty"`
	Refreshes []string `json:"refreshes,omitempty"`
	// Invokes lists the actions that Terraform will run.
	Invokes []string `json:"invokes,omitempty"`
}

// None reports whether there is nothing to apply.
func (c Changes) None() bool {
	return c.Add+c.Change+c.Destroy+c.Other+len(c.Outputs)+len(c.Invokes) == 0
}

// WithoutKeys returns a copy in which no address shows an instance's key. There may be no plan.
func (c *Changes) WithoutKeys() *Changes {
	if c == nil {
		return nil
	}
	bare := *c
	for _, list := range []*[]string{
		&bare.Destroys, &bare.Replaces, &bare.Updates, &bare.Moves, &bare.Imports, &bare.Forgets, &bare.Refreshes, &bare.Invokes,
	} {
		*list = slices.Clone(*list)
		for i, address := range *list {
			(*list)[i] = WithoutKeys(address)
		}
	}
	return &bare
}

var keyOrIndex = lazy.Regexp(`\[\d+\]|\["(?:[^"\\]|\\.)*"\]|\[.*`)

// WithoutKeys keeps the numbers that count gives. A key that was hidden in part may have lost its quotes.
func WithoutKeys(address string) string {
	return keyOrIndex().ReplaceAllStringFunc(address, func(key string) string {
		if strings.Trim(key, "[]0123456789") == "" {
			return key
		}
		return "[...]"
	})
}

// Loses reports whether the plan destroys or replaces anything. There may be no plan.
func (c *Changes) Loses() bool { return c != nil && c.Destroy > 0 }

// Addresses returns each list of addresses, to be changed in place.
func (c Changes) Addresses() [][]string {
	return [][]string{c.Destroys, c.Replaces, c.Updates, c.Moves, c.Imports, c.Forgets, c.Refreshes, c.Invokes}
}

// Of counts a plan's changes. Drift counts only in a refresh-only plan, whose whole purpose it is.
func Of(plan *tfjson.Plan, refreshOnly bool) *Changes {
	c := &Changes{Destroys: []string{}, Replaces: []string{}, Outputs: []string{}}
	for _, resource := range plan.ResourceChanges {
		if resource.Mode == tfjson.ManagedResourceMode {
			c.add(resource)
		}
	}
	for _, resource := range plan.ResourceDrift {
		if refreshOnly {
			c.Other++
			c.Refreshes = append(c.Refreshes, resource.Address)
		}
	}
	for _, action := range plan.ActionInvocations {
		c.Invokes = append(c.Invokes, invocation(action))
	}
	slices.Sort(c.Invokes)
	for _, name := range slices.Sorted(maps.Keys(plan.OutputChanges)) {
		if change := plan.OutputChanges[name]; !change.Actions.NoOp() && (willExist(change) || change.Before != nil) {
			c.Outputs = append(c.Outputs, name)
		}
	}
	return c
}

func (c *Changes) add(resource *tfjson.ResourceChange) {
	actions, address := resource.Change.Actions, resource.Address
	if resource.Change.Importing != nil {
		c.Imports = append(c.Imports, address)
	}
	if resource.PreviousAddress != "" {
		c.Moves = append(c.Moves, resource.PreviousAddress+" to "+address)
	}
	if slices.Contains(actions, tfjson.ActionForget) {
		c.Forgets = append(c.Forgets, address)
	}
	switch {
	case actions.Replace():
		c.Add++
		c.Destroy++
		c.Replaces = append(c.Replaces, address)
	case actions.Delete():
		c.Destroy++
		c.Destroys = append(c.Destroys, address)
	case slices.Contains(actions, tfjson.ActionCreate):
		c.Add++
	case actions.Update():
		c.Change++
		c.Updates = append(c.Updates, address)
	case Acts(resource):
		c.Other++
	}
}

// invocation names one run of an action, with what triggers it.
func invocation(action *tfjson.ActionInvocation) string {
	if trigger := action.LifecycleActionTrigger; trigger != nil {
		return fmt.Sprintf("%s at %s of %s", action.Address, trigger.ActionTriggerEvent, trigger.TriggeringResourceAddress)
	}
	return action.Address
}

// Acts reports whether the plan does anything to a resource, or reads it late.
func Acts(resource *tfjson.ResourceChange) bool {
	return !resource.Change.Actions.NoOp() || resource.Change.Importing != nil || resource.PreviousAddress != ""
}

// State does not keep an output that is null.
func willExist(output *tfjson.Change) bool {
	return output.After != nil || isUnknown(output.AfterUnknown)
}

func isUnknown(mask any) bool {
	switch mask := mask.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(mask)), isUnknown)
	case []any:
		return slices.ContainsFunc(mask, isUnknown)
	}
	return mask == true
}

// Outputs returns those that the unit will have. One that is known only after the apply has no value.
func Outputs(plan *tfjson.Plan) (outputs engine.Outputs, err error) {
	outputs = engine.Outputs{}
	if plan.PriorState != nil && plan.PriorState.Values != nil {
		for name, output := range plan.PriorState.Values.Outputs {
			if plan.OutputChanges[name] == nil && output.Value != nil { // -target has passed over it
				outputs[name], err = newOutput(output.Value, output)
			}
		}
	}
	var planned map[string]*tfjson.StateOutput
	if plan.PlannedValues != nil {
		planned = plan.PlannedValues.Outputs
	}
	for name, change := range plan.OutputChanges {
		switch {
		case err != nil || !willExist(change):
		case isUnknown(change.AfterUnknown):
			outputs[name] = engine.Output{Sensitive: change.AfterSensitive == true}
		default:
			outputs[name], err = newOutput(change.After, planned[name])
		}
	}
	return outputs, err
}

// newOutput takes the type from the plan where it can, since a set or a map cannot be told from the value.
func newOutput(value any, described *tfjson.StateOutput) (output engine.Output, err error) {
	output.Value, err = json.Marshal(value)
	if err == nil {
		output, err = engine.NewOutput(output.Value)
	}
	if err != nil || described == nil {
		return output, err
	}
	output.Sensitive = described.Sensitive
	if described.Type != cty.NilType {
		output.Type, err = described.Type.MarshalJSON()
	}
	return output, err
}
