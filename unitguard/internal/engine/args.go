// Package engine knows how OpenTofu and Terraform read their arguments, variables and state.
package engine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-shellwords"
)

// Flag is one flag, without its dashes. A bare switch has the value "true".
type Flag struct{ Name, Value string }

// Args is a command line.
type Args struct {
	Flags []Flag
	Words []string
}

// ParseFlags reads -name=value and --name=value, and -name value for the flags in takeValue.
func ParseFlags(words, takeValue []string) (args Args) {
	for i := 0; i < len(words); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(words[i], "-"), "=")
		switch {
		case !strings.HasPrefix(words[i], "-"):
			args.Words = append(args.Words, words[i])
			continue
		case !hasValue && slices.Contains(takeValue, name) && i+1 < len(words):
			i++
			value = words[i]
		case !hasValue:
			value = "true"
		}
		args.Flags = append(args.Flags, Flag{name, value})
	}
	return args
}

// ParseArgs reads an engine's arguments.
func ParseArgs(words []string) Args {
	return ParseFlags(words, []string{
		"var", "var-file", "out", "target", "target-file", "exclude", "exclude-file", "replace", "state", "state-out",
		"backup", "backend-config", "lock-timeout", "parallelism", "generate-config-out", "deprecation", "json-into",
	})
}

// With returns the arguments with others added, which lose to them. The command stays the first word.
func (a Args) With(others Args) Args {
	return Args{slices.Concat(others.Flags, a.Flags), slices.Concat(a.Words, others.Words)}
}

// Value returns the last value of the flag, or "".
func (a Args) Value(name string) (value string) {
	for _, flag := range a.Flags {
		if flag.Name == name {
			value = flag.Value
		}
	}
	return value
}

// On reports whether a switch is set.
func (a Args) On(name string) bool {
	on, _ := strconv.ParseBool(a.Value(name))
	return on
}

// Env is an environment.
type Env map[string]string

// EnvOf reads a list such as os.Environ returns.
func EnvOf(list []string) Env {
	env := Env{}
	for _, entry := range list {
		if name, value, ok := strings.Cut(entry, "="); ok {
			env[name] = value
		}
	}
	return env
}

// List is the reverse of EnvOf.
func (e Env) List() (list []string) {
	for name, value := range e {
		list = append(list, name+"="+value)
	}
	return list
}

// ArgsVariables names the variables that add arguments to a command, in the order that the engine puts them.
func ArgsVariables(command string) []string { return []string{"TF_CLI_ARGS_" + command, "TF_CLI_ARGS"} }

// Args reads one of those variables. The engine itself reports one that it cannot split.
func (e Env) Args(name string) Args {
	words, _ := shellwords.Parse(e[name])
	return ParseArgs(words)
}
