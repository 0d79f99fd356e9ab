package effect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"unitguard/internal/dataflow"
	"unitguard/internal/digest"
	"unitguard/internal/trace"
)

// Expected is what a preview showed, in a form that a later plan can be held to. It holds digests, and no value.
type Expected struct {
	Salt string
	// HadUnknowns means that the engine saw an input as unknown, which may turn out to have its old value.
	HadUnknowns bool `json:",omitempty"`
	// HasBegun means that an apply has done a part of this, and then failed.
	HasBegun bool `json:",omitempty"`
	// Resources and Outputs are keyed by address and by name.
	Resources, Outputs map[string]Step
	// Invocations has the settings of each action that will run.
	Invocations map[string]Step `json:",omitempty"`
}

// Step is what a plan does to one resource or output.
type Step struct {
	Action string `json:",omitempty"`
	// Import is a digest of the id or the identity that the resource is imported by.
	Import string `json:",omitempty"`
	// Values has a digest for each attribute that changes. It is empty for one that is known only after the apply.
	Values map[string]string `json:",omitempty"`
	// Kept has the other attributes of a replaced resource, which a plan sets too once the old object is gone.
	Kept map[string]string `json:",omitempty"`
	// Lists has the attributes of each list with an unknown in it. It may be a set, whose order then is not final.
	Lists map[string][]Leaf `json:",omitempty"`
	// MayStay means that nothing but unknown values calls for the update or the replacement.
	MayStay bool `json:",omitempty"`
	// FromProviderInput lists, by their keys, the attributes that are made from an input which also configures a
	// provider. The preview had a substitute for that.
	FromProviderInput [][]string `json:"Fed,omitempty"`
	// Computed means that what the provider computes may follow such an input. Set then names the other attributes.
	Computed bool     `json:",omitempty"`
	Set      []string `json:",omitempty"`
}

// Expect describes a preview. module carries the marks of the substitutes that configure a provider. It may be nil.
func Expect(plan *tfjson.Plan, module *dataflow.Module, salt string) *Expected {
	e := &Expected{Salt: salt, Resources: map[string]Step{}, Outputs: map[string]Step{}, Invocations: map[string]Step{}}
	for _, resource := range acting(plan) {
		step := Step{Action: action(resource), Import: e.importDigest(resource.Change), Values: e.values(resource.Change)}
		step.Lists, step.MayStay = e.lists(resource.Change), mayStay(resource.Change)
		if resource.Change.Actions.Replace() {
			step.Kept = e.values(&tfjson.Change{After: resource.Change.After})
			maps.DeleteFunc(step.Kept, func(path, _ string) bool { return hasKey(step.Values, path) })
		}
		if module != nil {
			owner, name := Block(module, resource)
			step.FromProviderInput = Marked[dataflow.Unsettled](owner.Arguments(name))
			step.Computed = owner.Computed(name)
			if step.Computed {
				step.Set = slices.Sorted(maps.Keys(trace.Attributes(owner.Arguments(name))))
			}
		}
		e.Resources[key(resource)] = step
	}
	for name, change := range plan.OutputChanges {
		step := Step{Values: e.values(change), Lists: e.lists(change)}
		if module != nil {
			step.FromProviderInput = Marked[dataflow.Unsettled](module.Output(name))
		}
		e.Outputs[name] = step
	}
	for _, action := range plan.ActionInvocations {
		e.Invocations[invocation(action)] = Step{Values: e.values(settings(action))}
	}
	return e
}

// Creates names what the plan makes, with no instance key.
func (e *Expected) Creates() (addresses []string) {
	for address, step := range cmp.Or(e, &Expected{}).Resources {
		if strings.Contains(step.Action, string(tfjson.ActionCreate)) {
			addresses = append(addresses, WithoutKeys(address))
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// Surprises says how a final plan differs from its preview. Where that had an unknown value, any value is accepted,
// and so is no change. The result names attributes, and no value.
func (e *Expected) Surprises(plan *tfjson.Plan) (surprises []string) {
	if e == nil {
		return []string{"it had no preview"}
	}
	unseen := maps.Clone(e.Resources)
	for _, resource := range acting(plan) {
		step, previewed := e.Resources[key(resource)]
		delete(unseen, key(resource))
		doesLess := e.HadUnknowns && step.MayStay && isLess(resource.Change, step)
		switch now := action(resource); {
		case !previewed:
			surprises = append(surprises, key(resource)+": the plan will "+now+" it, and the preview left it alone")
		case now != step.Action && !doesLess && !e.finishes(step, resource):
			surprises = append(surprises, fmt.Sprintf("%s: the plan will %s it, not %s it", key(resource), now, step.Action))
		case resource.Change.Importing != nil && step.Import != "" && step.Import != e.importDigest(resource.Change):
			surprises = append(surprises, key(resource)+": the plan imports another object than the preview did")
		default:
			surprises = append(surprises, e.compare(key(resource), step, resource.Change)...)
			surprises = append(surprises, e.dropped(key(resource), step, resource.Change, now != step.Action)...)
		}
	}
	if e.HasBegun {
		clear(unseen)
	}
	for _, address := range slices.Sorted(maps.Keys(unseen)) {
		if step := unseen[address]; !e.HadUnknowns || !step.MayStay || e.setsKnownValue(step) {
			surprises = append(surprises, fmt.Sprintf("%s: the plan will no longer %s it", address, step.Action))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(plan.OutputChanges)) {
		step, change := e.Outputs[name], plan.OutputChanges[name]
		surprises = slices.Concat(
			surprises,
			e.compare("output."+name, step, change),
			e.dropped("output."+name, step, change, false),
		)
	}
	for _, action := range plan.ActionInvocations {
		if step, previewed := e.Invocations[invocation(action)]; previewed {
			surprises = append(surprises, e.compare(action.Address, step, settings(action))...)
		} else {
			surprises = append(surprises, invocation(action)+": the plan runs this action, and the preview did not")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Invocations)) {
		isIt := func(action *tfjson.ActionInvocation) bool { return invocation(action) == name }
		if !e.HadUnknowns && !e.HasBegun && !slices.ContainsFunc(plan.ActionInvocations, isIt) {
			surprises = append(surprises, name+": the plan no longer runs this action")
		}
	}
	return surprises
}

// open lists the paths at which the preview accepts any value.
func (e *Expected) open(step Step, change *tfjson.Change) (paths []string) {
	for path, digest := range step.Values {
		if digest == "" {
			paths = append(paths, path)
		}
	}
	for path, leaves := range step.Lists {
		if e.fills(leaves, path, change) {
			paths = append(paths, path)
		}
	}
	return paths
}

// dropped names the attributes that the preview gave a known value, and that the final plan leaves as they are.
// A replacement also empties attributes, so those do not count where the final plan does less.
func (e *Expected) dropped(address string, step Step, change *tfjson.Change, doesLess bool) (surprises []string) {
	final, open := map[string]Attribute{}, e.open(step, change)
	Each(change, func(a Attribute) { final[a.Path] = a })
	for _, path := range slices.Sorted(maps.Keys(step.Values)) {
		a, previewed := final[path], step.Values[path]
		a.Path = path
		switch {
		case a.Unknown || !reflect.DeepEqual(a.Before, a.After): // compare speaks of that
		case previewed == e.digest(a), a.Under(step.FromProviderInput), slices.ContainsFunc(open, a.within):
		case doesLess && previewed == e.digest(Attribute{}):
		default:
			surprises = append(surprises, address+path+" stays as it is, and the preview changed it")
		}
	}
	return surprises
}

// setsKnownValue leaves out a list with an unknown in it, whose known elements may only have moved.
func (e *Expected) setsKnownValue(step Step) bool {
	for path, digest := range step.Values {
		if digest != "" && digest != e.digest(Attribute{}) && step.Lists[listOf(Attribute{Path: path})] == nil {
			return true
		}
	}
	return false
}

func (e *Expected) compare(address string, step Step, change *tfjson.Change) (surprises []string) {
	open := e.open(step, change)
	EachChange(change, func(a Attribute) {
		digest, previewed := step.Values[a.Path]
		computed := step.Computed && len(a.Keys) > 0 && !slices.Contains(step.Set, a.Keys[0]) && (a.Unknown || previewed)
		switch {
		case previewed && digest == e.digest(a),
			computed,
			a.Under(step.FromProviderInput),
			slices.ContainsFunc(open, a.within):
		case e.HasBegun && hasKey(step.Kept, a.Path) && step.Kept[a.Path] == e.digest(a):
		case previewed:
			surprises = append(surprises, address+a.Path+" gets another value than in the preview")
		default:
			surprises = append(surprises, address+a.Path+" changes, and the preview left it alone")
		}
	})
	return surprises
}

func (e *Expected) values(change *tfjson.Change) map[string]string {
	values := map[string]string{}
	EachChange(change, func(a Attribute) { values[a.Path] = e.digest(a) })
	return values
}

func (e *Expected) digest(a Attribute) string {
	if a.Unknown {
		return ""
	}
	text, _ := json.Marshal(a.After) // it was read from JSON
	return digest.Short(e.Salt + string(text))[:24]
}

func (e *Expected) importDigest(change *tfjson.Change) string {
	if change.Importing == nil {
		return ""
	}
	return e.digest(
		Attribute{After: []any{change.Importing.ID, change.Importing.Identity}, Unknown: change.Importing.Unknown},
	)
}

// settings gives an action's configuration the form of something that is created.
func settings(action *tfjson.ActionInvocation) *tfjson.Change {
	return &tfjson.Change{After: action.ConfigValues, AfterUnknown: action.ConfigUnknown}
}

func acting(plan *tfjson.Plan) []*tfjson.ResourceChange {
	return slices.DeleteFunc(slices.Clone(plan.ResourceChanges), func(resource *tfjson.ResourceChange) bool {
		return resource.Mode != tfjson.ManagedResourceMode || !Acts(resource)
	})
}

func key(resource *tfjson.ResourceChange) string {
	return strings.TrimSpace(resource.Address + " " + resource.DeposedKey)
}

func action(resource *tfjson.ResourceChange) string {
	var verbs []string
	if resource.Change.Importing != nil {
		verbs = append(verbs, "import")
	}
	if resource.PreviousAddress != "" {
		verbs = append(verbs, "move")
	}
	for _, verb := range resource.Change.Actions {
		if verb != tfjson.ActionNoop {
			verbs = append(verbs, string(verb))
		}
	}
	return strings.Join(verbs, " and ")
}
