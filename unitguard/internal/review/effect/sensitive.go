package effect

import (
	"encoding/json"
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"
)

// HasSensitiveValues reports whether the plan marks any value that is set, or that the apply will set.
func HasSensitiveValues(plan *tfjson.Plan) bool { return len(markedInChanges(plan)) > 0 }

// SensitiveValues returns all that the plan marks, before or after. One that is not known yet is nil.
func SensitiveValues(plan *tfjson.Plan) []any {
	values := markedInChanges(plan)
	for _, resource := range plan.ResourceDrift {
		values = append(values, marked(resource.Change.BeforeSensitive, resource.Change.Before, nil)...)
	}
	if plan.PriorState != nil && plan.PriorState.Values != nil {
		values = append(values, markedInState(plan.PriorState.Values.RootModule)...)
	}
	for name, declared := range plan.Config.RootModule.Variables {
		if variable := plan.Variables[name]; declared.Sensitive && variable != nil {
			values = append(values, variable.Value)
		}
	}
	return values
}

func markedInChanges(plan *tfjson.Plan) (values []any) {
	changes := slices.Collect(maps.Values(plan.OutputChanges))
	for _, resource := range plan.ResourceChanges {
		changes = append(changes, resource.Change)
	}
	for _, c := range changes {
		values = append(values, marked(c.BeforeSensitive, c.Before, nil)...)
		values = append(values, marked(c.AfterSensitive, c.After, c.AfterUnknown)...)
	}
	return values
}

// markedInState is for the data sources, which a plan lists nowhere else.
func markedInState(module *tfjson.StateModule) (values []any) {
	if module == nil {
		return nil
	}
	for _, resource := range module.Resources {
		var mask any
		_ = json.Unmarshal(resource.SensitiveValues, &mask) // one with none marks nothing
		values = append(values, marked(mask, resource.AttributeValues, nil)...)
	}
	for _, called := range module.ChildModules {
		values = append(values, markedInState(called)...)
	}
	return values
}

// marked passes over an attribute that is not set, which a provider's schema marks all the same.
func marked(mask, value, unknown any) (values []any) {
	var steps []any
	switch mask := mask.(type) {
	case bool:
		if mask && (value != nil || isUnknown(unknown)) {
			return []any{value}
		}
	case map[string]any:
		for key := range mask {
			steps = append(steps, key)
		}
	case []any:
		for i := range mask {
			steps = append(steps, i)
		}
	}
	for _, step := range steps {
		values = append(values, marked(child(mask, step), child(value, step), child(unknown, step))...)
	}
	return values
}
