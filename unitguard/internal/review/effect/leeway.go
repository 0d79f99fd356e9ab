package effect

import (
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Begun returns what a plan is held to after an apply of this one has failed. What is done is no longer expected.
func (e *Expected) Begun() *Expected {
	if e == nil {
		return nil
	}
	begun := *e
	begun.HasBegun = true
	return &begun
}

// finishes reports whether a plan only does what a failed apply has left of the step. An object that the step made
// may be tainted or half set up, so it may be made again or updated.
func (e *Expected) finishes(step Step, resource *tfjson.ResourceChange) bool {
	allowed := strings.Split(step.Action, " and ")
	if slices.Contains(allowed, string(tfjson.ActionCreate)) && !resource.Change.Actions.Delete() {
		allowed = append(allowed, string(tfjson.ActionDelete), string(tfjson.ActionUpdate))
	}
	isOther := func(verb string) bool { return !slices.Contains(allowed, verb) }
	return e.HasBegun && !slices.ContainsFunc(strings.Split(action(resource), " and "), isOther)
}

// Open accepts any value for the attributes and outputs of those names, which are spelt without instance keys.
func (e *Expected) Open(names []string) {
	for prefix, steps := range map[string]map[string]Step{"": e.Resources, "output.": e.Outputs} {
		for address, step := range steps {
			for path := range step.Values {
				if slices.Contains(names, WithoutKeys(prefix+address+path)) {
					step.Values[path] = ""
				}
			}
		}
	}
}

// MustDestroy reports whether the resource is destroyed or replaced, whatever the unknown values turn out to be.
func (e *Expected) MustDestroy(address string) bool {
	step := e.Resources[address]
	return strings.Contains(step.Action, string(tfjson.ActionDelete)) && !step.MayStay
}

func hasKey(values map[string]string, path string) bool {
	_, has := values[path]
	return has
}
