package gather

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"unitguard/internal/engine"
	"unitguard/internal/rules"
	"unitguard/internal/terragrunt"
)

type (
	places = map[rules.Place]string
	change = func(cache string, outputs terragrunt.Outputs) terragrunt.Outputs
)

// placesOf lists every value that the configuration sends to the command's engine.
func placesOf(config *terragrunt.Config, command string, declares func(variable string) bool) places {
	found := places{{Source: "the backend"}: string(config.RemoteState.Config)}
	add := func(source, variable, value string) {
		if variable == "" || declares(variable) {
			found[rules.Place{Source: source, Variable: variable}] += value + "\n"
		}
	}
	addArgs := func(source string, args engine.Args) {
		for _, flag := range args.Flags {
			if name, text, _ := strings.Cut(flag.Value, "="); flag.Name == "var" {
				add(source, name, text)
			} else {
				add(source, "", flag.Value)
			}
		}
	}
	for name, value := range config.Inputs {
		add(rules.Inputs, name, string(value))
	}
	for path, block := range config.Files() {
		if isVarFile, _ := engine.IsVarFile(path); !isVarFile {
			add("generated file "+path, "", block.Contents)
			continue
		}
		for name, value := range engine.ReadVarFile(path, []byte(block.Contents)) {
			add(path, name, engine.Variable{}.Canonical(value))
		}
	}
	args, env := config.Extra(command, nil)
	addArgs(extraArguments, engine.ParseArgs(args))
	for name, value := range env {
		if variable, is := strings.CutPrefix(name, "TF_VAR_"); is {
			add(envVars, variable, value)
		} else if strings.HasPrefix(name, "TF_CLI_ARGS") {
			addArgs(envVars, engine.Env(env).Args(name))
		} else {
			add(name+" in "+envVars, "", value)
		}
	}
	return found
}

// moved returns the places whose value is another under one of the changes, and how many of those could not be
// evaluated. A value that is new each time, such as timestamp(), has not moved.
func moved(second *terragrunt.Evaluation, of func(*terragrunt.Config) places, changes ...change) (places, int, error) {
	config, err := second.Config()
	if err != nil {
		return nil, 0, err
	}
	before, found, failed := of(config), places{}, 0
	for _, change := range changes {
		supposed, err := second.Suppose(change)
		if err != nil {
			failed++
			continue
		}
		after := of(supposed)
		for _, place := range slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))) {
			// With an output missing, render gives up on all inputs at once.
			gaveUp := place.Source == rules.Inputs && len(supposed.Inputs) == 0
			if before[place] != after[place] && !gaveUp {
				found[place] = after[place]
			}
		}
	}
	// This also puts the real values back into the dependencies' generated files.
	again, err := second.Suppose(func(_ string, outputs terragrunt.Outputs) terragrunt.Outputs { return outputs })
	if err != nil {
		return nil, 0, err
	}
	repeated := of(again)
	maps.DeleteFunc(found, func(place rules.Place, _ string) bool { return before[place] != repeated[place] })
	return found, failed, nil
}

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

// sentInputs finds what the configuration meant by each input that the engine may read differently.
func (h *Hook) sentInputs() error {
	f := &h.Facts
	if !h.look.HasDependencies() || f.Destroys() || f.SavedPlan() != "" {
		return nil
	}
	f.Sent = map[string]any{}
	for name, variable := range f.Module.Variables {
		text, isSet := h.engine.Env["TF_VAR_"+name]
		_, parses := variable.Parse(text)
		if !isSet || !variable.ReadsExpression() || parses && !variable.TakesAnything() && !rules.Fragile(text) {
			continue
		}
		config, err := h.second.Config()
		if err != nil {
			return err
		}
		var sent any
		if rendered := config.Inputs[name]; rendered != nil {
			if err := json.Unmarshal(rendered, &sent); err != nil {
				return errors.New("input " + name + " could not be read")
			}
			f.Sent[name] = sent
		}
	}
	for _, outputs := range h.second.AllOutputs() {
		for _, value := range outputs {
			f.UpstreamText = append(f.UpstreamText, rules.Texts(value)...)
		}
	}
	return nil
}
