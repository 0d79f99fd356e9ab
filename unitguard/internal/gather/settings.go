package gather

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/engine"
	"unitguard/internal/rules"
	"unitguard/internal/terragrunt"
)

const (
	extraArguments = "extra_arguments"
	envVars        = "env_vars"
	// Terragrunt writes its null inputs here.
	nullInputs = ".terragrunt-null-vars.auto.tfvars.json"
)

// extraArguments adds the flags that a hook is not shown.
func (h *Hook) extraArguments() error {
	f := &h.Facts
	matter := h.look.HasDependencies() || f.Command == "plan" || f.SavedPlan() != ""
	if h.look.Partial || h.look.PassesVariables && matter || h.look.MayNamePlan && f.Command == "apply" {
		return h.addExtraFlags()
	}
	return nil
}

func (h *Hook) addExtraFlags() error {
	config, err := h.second.Config()
	if err == nil {
		args, _ := config.Extra(h.Facts.Command, h.look.ArgumentBlocks)
		h.Facts.Args = h.Facts.Args.With(engine.ParseArgs(args))
	}
	return err
}

// settings lists what sets each variable. For a saved plan, that is what a new plan would be made from.
func (h *Hook) settings() error {
	f := &h.Facts
	checksPlan := f.SavesPlan() || f.SavedPlan() != ""
	if !checksPlan && !h.look.HasDependencies() {
		return nil
	}
	config := &terragrunt.Config{}
	if h.look.Partial || h.look.PassesVariables || h.look.HasDependencies() && h.userHidesInput() {
		var err error
		if config, err = h.second.Config(); err != nil {
			return err
		}
	}
	command := h.plansAs()
	extraArgs, extraEnv := config.Extra(command, h.look.ArgumentBlocks)
	_, ownEnv := config.Extra(f.Command, nil)

	f.Settings, f.TypedVarFiles = map[string][]rules.Setting{}, map[string]string{}
	for name := range f.Module.Variables {
		variable := "TF_VAR_" + name
		_, hidden := ownEnv[variable]
		text, isSet := h.engine.Env[variable]
		users, usersIsSet := f.UserEnv[variable]
		if rendered := config.Inputs[name]; hidden || usersIsSet {
			text, isSet = inputText(rendered), rendered != nil && string(rendered) != "null"
		}
		if isSet {
			h.setText(rules.Inputs, name, text, false)
		}
		if usersIsSet {
			h.setText(variable, name, users, false)
		}
		if text, isSet := extraEnv[variable]; isSet {
			h.setText(envVars, name, text, false)
		}
	}
	if err := h.automaticFiles(); err != nil {
		return err
	}
	for i, variable := range engine.ArgsVariables(command) {
		if _, isSet := extraEnv[variable]; isSet {
			h.setArgs(envVars, engine.Env(extraEnv).Args(variable), false)
		} else {
			variable = engine.ArgsVariables(f.Command)[i]
			h.setArgs(variable, f.UserEnv.Args(variable), true)
		}
	}
	h.setArgs(extraArguments, engine.ParseArgs(extraArgs), false)
	h.setArgs("the command line", engine.ParseArgs(h.parent.Args), true)
	return h.plannedFiles()
}

// plansAs is the command whose arguments set the variables.
func (h *Hook) plansAs() string {
	if h.Facts.SavedPlan() != "" {
		return "plan"
	}
	return h.Facts.Command
}

func (h *Hook) userHidesInput() bool {
	for name := range h.Facts.Module.Variables {
		if _, isSet := h.Facts.UserEnv["TF_VAR_"+name]; isSet {
			return true
		}
	}
	return false
}

// inputText is what Terragrunt makes of an input.
func inputText(rendered json.RawMessage) string {
	var text string
	if json.Unmarshal(rendered, &text) == nil {
		return text
	}
	return strings.NewReplacer("$${", "$${", "${", "$${").Replace(string(rendered))
}

func (h *Hook) automaticFiles() error {
	entries, err := os.ReadDir(".")
	var first, rest []string
	for _, entry := range entries {
		if _, automatic := engine.IsVarFile(entry.Name()); automatic && strings.Contains(entry.Name(), ".auto.") {
			rest = append(rest, entry.Name())
		} else if automatic {
			first = append(first, entry.Name())
		}
	}
	for _, name := range append(first, rest...) {
		h.setFile(name, false)
	}
	return err
}

func (h *Hook) setArgs(source string, args engine.Args, typed bool) {
	for _, flag := range args.Flags {
		if name, text, _ := strings.Cut(flag.Value, "="); flag.Name == "var" {
			h.setText(source, name, text, typed)
		} else if flag.Name == "var-file" {
			h.setFile(filepath.Clean(flag.Value), typed)
		}
	}
}

// setFile leaves a file that cannot be read for the engine to report.
func (h *Hook) setFile(path string, typed bool) {
	text, _ := os.ReadFile(path)
	source := path
	if path == nullInputs {
		source = rules.Inputs
	}
	for name, value := range engine.ReadVarFile(path, text) {
		h.set(source, name, value, typed)
	}
	if typed {
		h.noteTypedFile(path)
	}
}

func (h *Hook) noteTypedFile(path string) {
	text, err := os.ReadFile(path)
	if err != nil {
		return
	}
	values := map[string]string{}
	for name, value := range engine.ReadVarFile(path, text) {
		if variable, declared := h.Facts.Module.Variables[name]; declared && !variable.Ephemeral {
			values[name] = variable.Canonical(value)
		}
	}
	summary, _ := json.Marshal(values) // strings always can be
	h.Facts.TypedVarFiles[path] = string(summary)
}

// plannedFiles looks again at what the saved plan names and this command does not.
func (h *Hook) plannedFiles() error {
	planned := h.Facts.Planned
	if planned == nil {
		return nil
	}
	for path := range planned.TypedVarFiles {
		h.noteTypedFile(path)
	}
	if rules.NewRecord(h.Facts, planned.Salt).LocalPath != planned.LocalPath {
		return h.addExtraFlags() // -state may send the plan to this checkout's state
	}
	return nil
}

func (h *Hook) setText(source, name, text string, typed bool) {
	value, readable := h.Facts.Module.Variables[name].Parse(text)
	h.set(source, name, value, typed)
	if settings := h.Facts.Settings[name]; !readable { // only a declared type can reject a text
		settings[len(settings)-1].Arrived = ""
	}
}

func (h *Hook) set(source, name string, value cty.Value, typed bool) {
	if variable, declared := h.Facts.Module.Variables[name]; declared {
		h.Facts.Settings[name] = append(h.Facts.Settings[name], rules.Setting{
			Place: rules.Place{Source: source, Variable: name},
			Value: variable.Canonical(value), Arrived: engine.Variable{}.Canonical(value), Typed: typed,
		})
	}
}
