package gather

import (
	"fmt"
	"slices"

	"unitguard/internal/rules"
	"unitguard/internal/terragrunt"
)

// wiring finds which of the settings that lose to another one come from a dependency.
func (h *Hook) wiring() error {
	f := &h.Facts
	var contested []string
	for name, settings := range f.Settings {
		recorded := f.SavedPlan() != "" && !f.Module.Variables[name].Ephemeral // it was judged for the plan
		if !recorded && slices.ContainsFunc(settings, func(s rules.Setting) bool { return s.Value != settings[0].Value }) {
			contested = append(contested, name)
		}
	}
	if len(contested) == 0 || !h.look.HasDependencies() {
		return nil
	}
	config, err := h.second.Config()
	if err != nil {
		return err
	}
	withMocks := func(alter func(terragrunt.Outputs) terragrunt.Outputs) change {
		return func(cache string, outputs terragrunt.Outputs) terragrunt.Outputs {
			for _, dependency := range config.Dependencies {
				if terragrunt.IsCacheOf(cache, dependency.Path) {
					outputs = terragrunt.Fill(outputs, dependency.Mocked(f.Command, outputs))
				}
			}
			return alter(outputs)
		}
	}
	// No one change suits every expression: a lookup rejects a shifted key, and a comparison ignores a small step.
	changes := []change{
		withMocks(shift), withMocks(terragrunt.Blank),
		func(string, terragrunt.Outputs) terragrunt.Outputs { return nil },
	}
	wired, failed, err := moved(h.second, h.placesOf, changes...)
	if err != nil {
		return err
	}
	if failed == len(changes) {
		slices.Sort(contested)
		return fmt.Errorf("%s is set twice, and may come from a dependency; remove one of the settings, "+
			"or give the unit's dependencies mock_outputs", contested[0])
	}
	for _, settings := range f.Settings {
		for i := range settings {
			_, settings[i].Wired = wired[settings[i].Place]
		}
	}
	return nil
}

func shift(outputs terragrunt.Outputs) terragrunt.Outputs {
	return terragrunt.Shift(outputs).(terragrunt.Outputs)
}

func (h *Hook) placesOf(config *terragrunt.Config) places {
	return placesOf(config, h.plansAs(), h.declares)
}

func (h *Hook) declares(variable string) bool {
	_, declared := h.Facts.Module.Variables[variable]
	return declared
}
