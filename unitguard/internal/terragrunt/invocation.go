// Package terragrunt knows Terragrunt's flags, variables and cache folders, and starts it.
package terragrunt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mattn/go-shellwords"
)

// Invocation is how Terragrunt was started, before any unit added to its environment.
type Invocation struct {
	Program string
	Args    []string
	Env     map[string]string
	Dir     string
	// ID differs from run to run.
	ID      string
	Started time.Time
}

// word is one of Terragrunt's listed flags with its value, or any other argument.
type word struct {
	flag
	listed bool
	value  string
	raw    []string
}

// split separates what stands before "--" from what follows it.
func (i Invocation) split() (own []word, rest []string) {
	for n := 0; n < len(i.Args); n++ {
		if i.Args[n] == "--" {
			return own, i.Args[n+1:]
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(i.Args[n], "-"), "=")
		w := word{value: value, raw: []string{i.Args[n]}}
		if strings.HasPrefix(i.Args[n], "-") {
			w.flag, w.listed = lookup(name)
		}
		if !hasValue && w.kind != toggle && n+1 < len(i.Args) {
			n++
			w.value, w.raw = i.Args[n], append(w.raw, i.Args[n])
		} else if !hasValue {
			w.value = "true"
		}
		own = append(own, w)
	}
	return own, nil
}

// Settings returns every value of a flag, or else of its variable.
func (i Invocation) Settings(name string) (values []string) {
	own, _ := i.split()
	for _, w := range own {
		if w.name == name {
			values = append(values, w.value)
		}
	}
	f, _ := lookup(name)
	for _, variable := range f.variables() {
		if text := i.Env[variable]; len(values) == 0 && text != "" {
			values = []string{text}
			if f.kind == several {
				values = strings.Split(text, ",")
			}
		}
	}
	return values
}

// Setting returns the value of a flag, or else of its variable.
func (i Invocation) Setting(name string) string {
	values := i.Settings(name)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// On reports whether a switch such as --provider-cache is set.
func (i Invocation) On(name string) bool {
	on, _ := strconv.ParseBool(i.Setting(name))
	return on
}

// WorkingDir is the folder that the run starts from.
func (i Invocation) WorkingDir() string { return abs(i.Dir, i.Setting("working-dir")) }

// DownloadDir is the folder that --download-dir names, or "".
func (i Invocation) DownloadDir() string {
	if i.Setting("download-dir") == "" {
		return ""
	}
	return abs(i.WorkingDir(), i.Setting("download-dir"))
}

func abs(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Features returns what --feature sets.
func (i Invocation) Features() map[string]string {
	features := map[string]string{}
	for _, setting := range i.Settings("feature") {
		name, value, _ := strings.Cut(setting, "=")
		features[strings.TrimSpace(name)] = strings.TrimSpace(value)
	}
	return features
}

// UsesEnginePlugins reports whether an engine block takes effect.
func (i Invocation) UsesEnginePlugins() bool {
	return !i.On("no-engine") &&
		(i.On("experimental-engine") || i.On("experiment-mode") || slices.Contains(i.Settings("experiment"), "iac-engine"))
}

// Engine returns the program that Terragrunt runs for a unit with that terraform_binary.
func (i Invocation) Engine(configured string) string {
	if path := i.Setting("tf-path"); strings.Contains(path, "/") {
		return abs(i.WorkingDir(), path)
	}
	usual := "tofu"
	if _, err := exec.LookPath(usual); err != nil {
		usual = "terraform"
	}
	return cmp.Or(i.Setting("tf-path"), configured, usual)
}

// As returns the invocation with a unit's role, unless the user has given one. setting reads the unit's attributes.
func (i Invocation) As(setting func(attribute string) string) Invocation {
	i.Env = maps.Clone(i.Env)
	for attribute, name := range map[string]string{
		"iam_role":                     "iam-assume-role",
		"iam_assume_role_duration":     "iam-assume-role-duration",
		"iam_assume_role_session_name": "iam-assume-role-session-name",
		"iam_web_identity_token":       "iam-assume-role-web-identity-token",
	} {
		if f, _ := lookup(name); i.Setting(name) == "" && setting(attribute) != "" {
			i.Env[f.variables()[0]] = setting(attribute)
		}
	}
	return i
}

// RunsMany reports whether Terragrunt orders several units in this run.
func (i Invocation) RunsMany() bool {
	words := slices.DeleteFunc(i.EngineArgs(), func(word string) bool { return strings.HasPrefix(word, "-") })
	return i.On("all") || i.On("a") || i.On("graph") || i.Setting("filter") != "" || i.On("filter-affected") ||
		len(words) > 1 && words[0] == "stack" && words[1] == "run"
}

// EngineArgs returns the arguments that are not Terragrunt's own flags. Its own commands, such as run, come first.
func (i Invocation) EngineArgs() (args []string) {
	own, rest := i.split()
	for _, w := range own {
		if !w.listed {
			args = append(args, w.raw...)
		}
	}
	return append(args, rest...)
}

// PassedOn returns what follows "--".
func (i Invocation) PassedOn() []string {
	_, rest := i.split()
	return rest
}

// Without returns the invocation without the flags and variables of those roles, or with those names.
func (i Invocation) Without(roles []Role, names ...string) Invocation {
	dropped := func(f flag) bool { return slices.Contains(roles, f.role) || slices.Contains(names, f.name) }
	own, _ := i.split()
	i.Args, i.Env = nil, maps.Clone(i.Env)
	for _, w := range own {
		if !w.listed || !dropped(w.flag) {
			i.Args = append(i.Args, w.raw...)
		}
	}
	for _, f := range flags {
		if dropped(f) {
			for _, variable := range f.variables() {
				delete(i.Env, variable)
			}
		}
	}
	i.Env["TG_NO_COLOR"], i.Env["TG_NON_INTERACTIVE"], i.Env["TG_NO_TIPS"] = "true", "true", "true"
	return i
}

// OnlyMeaning returns the invocation with no command, and only the flags that change what a configuration means.
func (i Invocation) OnlyMeaning() Invocation {
	var args []string
	for _, f := range flags {
		if f.role == Meaning && f.name != "download-dir" {
			args = append(args, i.Flags(f.name)...)
		}
	}
	i = i.Without([]Role{Selection, Reporting, Running})
	i.Args = args
	return i
}

// Flags spells out the named settings, for a command that takes only some flags.
func (i Invocation) Flags(names ...string) (spelled []string) {
	for _, name := range names {
		for _, value := range i.Settings(name) {
			spelled = append(spelled, "--"+name+"="+value)
		}
	}
	return spelled
}

// Lasting returns the variables that shape a plan, and that hold no credential and no path of this checkout.
func (i Invocation) Lasting() map[string]string {
	lasting := map[string]string{}
	for _, f := range flags {
		local := strings.HasSuffix(f.name, "token") || strings.HasPrefix(f.name, "provider-cache") ||
			strings.HasPrefix(f.name, "iam-") || f.name == "download-dir" || f.name == "working-dir"
		for _, variable := range f.variables() {
			if value := i.Env[variable]; value != "" && !local && f.role != Reporting {
				lasting[variable] = value
			}
		}
	}
	return lasting
}

// AuthEnv returns the environment that a unit's files are evaluated in, with what --auth-provider-cmd adds.
func (i Invocation) AuthEnv(ctx context.Context, dir string) (map[string]string, error) {
	words, err := shellwords.Parse(i.Setting("auth-provider-cmd"))
	if err != nil || len(words) == 0 {
		return i.Env, err
	}
	printed, err := RunCmd(ctx, dir, i.Env, words)
	var response struct {
		Envs           map[string]string
		AWSCredentials map[string]string
	}
	if err == nil {
		err = json.Unmarshal([]byte(printed), &response)
	}
	if err != nil {
		return nil, fmt.Errorf("--auth-provider-cmd failed: %w", err)
	}
	env := maps.Clone(i.Env)
	maps.Copy(env, response.Envs)
	for name, value := range response.AWSCredentials {
		env["AWS_"+name] = value
	}
	return env, nil
}
