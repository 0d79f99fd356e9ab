package gather

import (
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
	for _, hooks := range []map[string]terragrunt.Hook{config.Terraform.BeforeHooks, config.Terraform.AfterHooks} {
		for name, hook := range hooks {
			if slices.Contains(hook.Commands, command) && (hook.If == nil || *hook.If) {
				add("hook "+name, "", strings.Join(hook.Execute, "\n"))
			}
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
