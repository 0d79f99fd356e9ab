// Package terragrunt asks Terragrunt itself what a configuration means.
package terragrunt

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/process"

	"unitguard/internal/engine"
)

// Invocation is how Terragrunt was started, before any unit added to its environment.
type Invocation struct {
	Program string
	Args    []string
	Env     engine.Env
	Dir     string
	// ID differs from run to run.
	ID string
}

// Parent describes the Terragrunt that runs this hook. Only there can the user's TF_VAR_ be told from an input.
func Parent() (Invocation, error) {
	parent := process.Process{Pid: int32(os.Getppid())}
	program, programErr := parent.Exe()
	args, argsErr := parent.CmdlineSlice()
	env, envErr := parent.Environ()
	dir, dirErr := parent.Cwd()
	started, startedErr := parent.CreateTime()
	for _, err := range []error{programErr, argsErr, envErr, dirErr, startedErr} {
		if err != nil {
			return Invocation{}, fmt.Errorf("reading how Terragrunt was started: %w", err)
		}
	}
	return Invocation{program, args[1:], engine.EnvOf(env), dir, fmt.Sprint(parent.Pid, " ", started)}, nil
}

// Setting returns the value of a flag, or else of its TG_ variable.
func (i Invocation) Setting(flag string) string {
	value := i.Env[envName(flag)]
	for _, found := range i.flags() {
		if found.Name == flag {
			value = found.Value
		}
	}
	return value
}

// On reports whether a switch such as --provider-cache is set.
func (i Invocation) On(flag string) bool {
	on, _ := strconv.ParseBool(i.Setting(flag))
	return on
}

// RunsMany reports whether Terragrunt orders several units in this run.
func (i Invocation) RunsMany() bool {
	stack := slices.Index(i.Args, "stack")
	return i.On("all") || i.On("a") || i.On("graph") || i.Setting("filter") != "" || i.On("filter-affected") ||
		stack >= 0 && slices.Contains(i.Args[stack:], "run")
}

// These flags change what a configuration means or whom it runs as, so each further run needs them.
var (
	valueFlags = []string{
		"feature", "experiment", "source-map", "download-dir", "auth-provider-cmd", "tf-path", "iam-assume-role",
		"iam-assume-role-duration", "iam-assume-role-session-name", "iam-assume-role-web-identity-token",
	}
	switches = []string{"experiment-mode", "provider-cache", "no-cas"}
)

// UnitFlags returns the flags that a run of one unit must repeat.
func (i Invocation) UnitFlags() []string { return i.Flags(slices.Concat(valueFlags, switches)...) }

// Flags returns those of the named flags that were given.
func (i Invocation) Flags(names ...string) (flags []string) {
	for _, flag := range i.flags() {
		if slices.Contains(names, flag.Name) {
			flags = append(flags, "--"+flag.Name+"="+flag.Value)
		}
	}
	return flags
}

func (i Invocation) flags() []engine.Flag {
	own := i.Args
	if end := slices.Index(own, "--"); end >= 0 {
		own = own[:end]
	}
	return engine.ParseFlags(own, slices.Concat(valueFlags, []string{"filter", "filters-file", "config", "source"})).Flags
}

// UnitEnv returns the environment without the settings that choose units, or that shape and redirect output.
func (i Invocation) UnitEnv() engine.Env {
	env := maps.Clone(i.Env)
	for _, flag := range []string{
		"all", "graph", "filter", "filter-affected", "working-dir", "out-dir", "json-out-dir", "report-file",
		"log-format", "log-custom-format", "log-level", "log-disable", "log-show-abs-paths", "tf-forward-stdout",
	} {
		delete(env, envName(flag))
	}
	env["TG_NO_COLOR"], env["TG_NON_INTERACTIVE"], env["TG_NO_TIPS"] = "true", "true", "true"
	return env
}

func envName(flag string) string { return "TG_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_")) }
