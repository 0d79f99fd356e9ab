// Package gather does all the reading, and starts every process, that the rules need.
// It pays for a second evaluation only where a glance cannot rule a fault out.
package gather

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"unitguard/internal/engine"
	"unitguard/internal/glance"
	"unitguard/internal/rules"
	"unitguard/internal/terragrunt"
)

// ReviewVariable tells the hook that `unitguard plan` runs Terragrunt, and will order a teardown itself.
const ReviewVariable = "UNITGUARD_REVIEW"

// Hook gathers the facts about the command that Terragrunt is about to run in the current folder.
type Hook struct {
	Facts rules.Facts

	parent terragrunt.Invocation
	engine engine.Engine
	look   glance.Unit
	second *terragrunt.Evaluation
	cache  cache
	// scanned means that this hook looked for orphans.
	scanned    bool
	registered map[string][]rules.Project
}

// Start reads what costs nothing. The caller must Close the hook.
func Start(unit, dir string, args []string) (*Hook, error) {
	env := engine.EnvOf(os.Environ())
	if env["TG_CTX_COMMAND"] == "" {
		return nil, errors.New("`unitguard check` runs as a Terragrunt hook: include unitguard.hcl")
	}
	parent, parentErr := terragrunt.Parent()
	workDir, workDirErr := os.Getwd()
	realDir, realDirErr := filepath.EvalSymlinks(dir)
	if err := errors.Join(parentErr, workDirErr, realDirErr); err != nil {
		return nil, err
	}
	h := &Hook{parent: parent, engine: engine.Engine{Program: env["TG_CTX_TF_PATH"], Dir: workDir, Env: env}}
	if h.look = glance.At(dir); parent.Setting("config") != "" {
		h.look = glance.Unit{Partial: true}
	}
	h.second = &terragrunt.Evaluation{
		Invocation: parent, Dir: dir, Engine: h.engine.Program, Shared: h.look.ReadsStateDirectly,
	}

	own := engine.ParseArgs(args)
	addedByGitFilter := own.On("destroy") && !engine.ParseArgs(parent.Args).On("destroy")
	h.Facts.Run = rules.Run{
		Unit: unit, Dir: dir, RealDir: realDir, WorkDir: workDir, Command: env["TG_CTX_COMMAND"],
		Args: own, OwnArgs: own, UserEnv: parent.Env, ManyUnits: parent.RunsMany(),
		OrdersDestroy: addedByGitFilter || env[ReviewVariable] != "",
	}
	for _, variable := range slices.Backward(engine.ArgsVariables(h.Facts.Command)) {
		h.Facts.Args = h.Facts.Args.With(env.Args(variable))
	}

	if file := env["TF_CLI_CONFIG_FILE"]; parent.On("provider-cache") && file != parent.Env["TF_CLI_CONFIG_FILE"] {
		text, _ := os.ReadFile(file) // one that is missing names no mirror
		h.Facts.MirrorBypassed = bytes.Contains(text, []byte("_mirror"))
	}
	return h, nil
}

// Close ends the second evaluation, if there was one.
func (h *Hook) Close() error { return h.second.Close() }

// Rest gathers everything else. The cache must be in order by now: see Leftovers.
func (h *Hook) Rest() error {
	steps := []func() error{h.module, h.backend, h.state}
	switch {
	case h.Facts.Command == "init":
		steps = []func() error{h.module, h.sentInputs, h.state}
	case h.Facts.Evaluates():
		steps = []func() error{
			h.module, h.backend, h.erroredState, h.droppedUnit, h.extraArguments, h.savedPlan,
			h.settings, h.wiring, h.mocks, h.sentInputs, h.vanishedUpstream, h.state,
		}
	}
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (h *Hook) module() (err error) {
	f := &h.Facts
	if f.Module, err = engine.ReadModule(f.WorkDir); err != nil {
		return err
	}
	delete(f.Module.Variables, recordVariable)
	f.Module.Files = slices.DeleteFunc(f.Module.Files, func(name string) bool { return name == recordFile })
	f.HasSource = h.look.HasSource
	if h.look.Partial {
		config, err := h.second.Config()
		if err != nil {
			return err
		}
		f.HasSource = filepath.Join(f.Dir, config.Terraform.Source) != f.Dir
	}
	return h.generatedFiles()
}

func (h *Hook) backend() (err error) {
	h.Facts.Backend, err = h.engine.Backend()
	return err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
