package round

import (
	"maps"
	"slices"
	"strings"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/lazy"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/words"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
	"unitguard/internal/variables"
)

// lacksVariable reports whether the plan failed for want of a variable that no upstream's apply can supply.
func lacksVariable(j *job, unknown []dataflow.Passed) bool {
	if !strings.Contains(j.Cause, "No value for required variable") || readsLater(j.unit.Unit) {
		return false
	}
	return !slices.ContainsFunc(unknown, func(passed dataflow.Passed) bool {
		_, isSet := j.Engine.Env["TF_VAR_"+passed.Variable]
		return !isSet && maySetVariable(passed)
	})
}

func maySetVariable(passed dataflow.Passed) bool {
	switch passed.Kind {
	case dataflow.GeneratedFile:
		return passed.MaySetAnyVariable()
	case dataflow.Backend, dataflow.Role, dataflow.Hook:
		return false
	}
	return true
}

// missingSetting names a variable that the unit needs and that nothing sets, or is "". It is for a unit that has not
// reached its engine, perhaps because it also lacks an output.
func (r *round) missingSetting(j *job) string {
	if match := unsetInTerragrunt().FindStringSubmatch(j.Cause); match != nil {
		return "get_env needs the environment variable " + match[1] + ", which is not set."
	}
	w := r.wiring(j.unit.Unit)
	for _, passed := range w.allPassed {
		for _, failure := range trace.Marks[trace.Failure](passed.Value) {
			if failure.Unset != "" {
				return "get_env needs the environment variable " + failure.Unset + ", which is not set."
			}
		}
	}
	if names := r.unsetVariables(j.unit.Unit, w.allPassed); len(names) > 0 {
		return "No value for required variable " + words.Some(names) + "."
	}
	return ""
}

var unsetInTerragrunt = lazy.Regexp(`Required environment variable (\S+) - not found`)

// unsetVariables returns nothing unless the unit's files show all that sets a variable.
func (r *round) unsetVariables(u *estate.Unit, allPassed []dataflow.Passed) (names []string) {
	maySetAny := func(passed dataflow.Passed) bool {
		isOpen := passed.Kind == dataflow.ExtraArguments || passed.Kind == dataflow.AllInputs
		return passed.Kind == dataflow.GeneratedFile && passed.MaySetAnyVariable() || isOpen && !passed.Value.IsWhollyKnown()
	}
	if !isModuleShown(u) || readsLater(u) || slices.ContainsFunc(allPassed, maySetAny) {
		return nil
	}
	module, env := choose.LocalModule(u), u.Estate.Terragrunt.Env
	isSet := map[string]bool{}
	for _, dir := range []string{u.Dir, u.Config.Module()} {
		command := variables.Command{
			Module: module, WorkDir: dir, Name: "plan", PlansAs: "plan", Env: env, UserEnv: env,
			Typed: engine.ParseArgs(r.session.EngineArgs),
		}
		for name := range command.Resolve(u.Config) {
			isSet[name] = true
		}
	}
	for _, passed := range allPassed {
		isSet[passed.Variable] = true
	}
	for name, variable := range module.Variables {
		if !variable.HasDefault && !isSet[name] {
			names = append(names, name)
		}
	}
	return words.Set(names)
}

// readsLater reports whether a hook or an optional var file may set a variable once a dependency is applied.
func readsLater(u *estate.Unit) bool {
	isOptional := func(block unitconfig.Block) bool { return !block.Get("optional_var_files").IsNull() }
	return hasOwnHook(u, "before_hook") || slices.ContainsFunc(u.Config.All("extra_arguments"), isOptional)
}

// noteOverrides tells the reviewer of those, since no file shows them.
func (r *round) noteOverrides() {
	units := map[string][]*estate.Unit{}
	for _, u := range r.ordered() {
		if r.jobs[u].Plan == nil {
			continue
		}
		for _, name := range r.jobs[u].Plan.Overriding {
			units[name] = append(units[name], u)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(units)) {
		when := "was set when this review was planned"
		if _, isRecorded := r.record.Env[name]; r.record.Finished && !isRecorded {
			when = "is set in the environment"
		}
		r.warn("%s %s, and wins over the input of that name in %s.", name, when, words.Some(estate.Paths(units[name])))
	}
}
