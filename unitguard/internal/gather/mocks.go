package gather

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"unitguard/internal/engine"
	"unitguard/internal/glance"
	"unitguard/internal/rules"
	"unitguard/internal/terragrunt"
)

func (h *Hook) mocks() (err error) {
	if f := &h.Facts; f.RefusesMocks() && h.look.MayMock(f.Command) {
		f.Mocks, err = Mocks(h.second, h.look, f.Command, h.declares)
	}
	return err
}

// Mocks finds the mock outputs that reach a command's engine: it supposes that the dependency had
// other values in their place, and sees what moves. So a mock that nothing uses is no fault,
// and neither is a real output that equals its mock.
func Mocks(
	second *terragrunt.Evaluation, look glance.Unit, command string, declares func(string) bool,
) (mocks []rules.Mock, err error) {
	config, err := second.Config()
	if err != nil {
		return nil, err
	}
	of := func(config *terragrunt.Config) places { return placesOf(config, command, declares) }
	for _, dependency := range config.Dependencies {
		outputs, seen := second.Outputs(dependency.Path)
		gaps := dependency.Mocked(command, outputs)
		if len(gaps) == 0 || !look.MayUse(dependency.Name, "") {
			continue
		}
		var reached places
		failed := 0
		if dependency.Unread() { // nothing can be supposed of a state that is not read
			reached = holding(of(config), gaps)
		} else if reached, failed, err = moved(second, of, fill(dependency, gaps, seen)...); err != nil {
			return nil, err
		}
		// Whatever an expression makes of a skipped dependency's outputs, it starts from the mocks.
		skipped := dependency.Unread() && !dependency.Disabled() && !look.Partial
		if len(reached)+failed == 0 && !skipped {
			continue
		}
		mock := rules.Mock{Dependency: dependency.Name, Dir: dependency.Path}
		for _, name := range slices.Sorted(maps.Keys(gaps)) {
			if look.MayUse(dependency.Name, name) {
				mock.Outputs = append(mock.Outputs, name)
			}
		}
		for place := range reached {
			mock.Places = append(mock.Places, place.String())
		}
		if slices.Sort(mock.Places); len(mock.Outputs) > 0 {
			mocks = append(mocks, mock)
		}
	}
	return mocks, nil
}

func fill(dependency terragrunt.Dependency, gaps terragrunt.Outputs, seen bool) (changes []change) {
	for _, others := range []terragrunt.Outputs{shift(gaps), terragrunt.Blank(gaps)} {
		changes = append(changes, func(cache string, outputs terragrunt.Outputs) terragrunt.Outputs {
			// If it is not known which answer was this dependency's, any empty one may be.
			if terragrunt.IsCacheOf(cache, dependency.Path) || !seen && len(outputs) == 0 {
				return terragrunt.Fill(outputs, others)
			}
			return outputs
		})
	}
	return changes
}

// holding returns the places that have one of the mocks' strings or numbers in them, as a whole word.
func holding(all places, mocks any) places {
	found := places{}
	for _, leaf := range terragrunt.Leaves(mocks) {
		if _, isSwitch := leaf.(bool); isSwitch || leaf == nil || leaf == "" {
			continue
		}
		text, _ := json.Marshal(leaf) // it came from JSON
		word := regexp.MustCompile(`(^|[^\pL\pN])` + regexp.QuoteMeta(strings.Trim(string(text), `"`)) + `($|[^\pL\pN])`)
		for place, value := range all {
			if word.MatchString(value) {
				found[place] = value
			}
		}
	}
	return found
}

// vanishedUpstream finds the dependencies that a deployed unit can only plan with as mocks.
func (h *Hook) vanishedUpstream() error {
	f := &h.Facts
	if f.Command != "plan" || f.Destroys() || !h.look.MayMock("plan") || !h.showsMock() {
		return nil
	}
	var state engine.State
	var err error
	if path := f.Backend.LocalPath(); path != "" {
		err = engine.ReadJSON(path, &state)
	} else {
		state, err = h.engine.Pull()
	}
	if err != nil || len(state.Addresses()) == 0 {
		return nil //nolint:nilerr // this is only for a warning, and the plan itself reports unreadable state
	}
	config, err := h.second.Config()
	if err != nil {
		return err
	}
	for _, dependency := range config.Dependencies {
		outputs, seen := h.second.Outputs(dependency.Path)
		if seen && len(outputs) == 0 && h.look.MayUse(dependency.Name, "") {
			f.Vanished = append(f.Vanished, dependency.Name)
		}
	}
	return nil
}

func (h *Hook) showsMock() bool {
	all := places{}
	for path, text := range h.Facts.Generated {
		all[rules.Place{Source: path}] = text
	}
	for _, settings := range h.Facts.Settings {
		for _, setting := range settings {
			all[setting.Place] = setting.Value
		}
	}
	return h.look.Partial || slices.ContainsFunc(h.look.Dependencies, func(d glance.Dependency) bool {
		var mocks any
		text, err := ctyjson.SimpleJSONValue{Value: d.Mocks}.MarshalJSON()
		return err != nil || json.Unmarshal(text, &mocks) != nil || len(holding(all, mocks)) > 0
	})
}
