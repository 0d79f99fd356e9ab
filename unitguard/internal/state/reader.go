package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"syscall"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/engine"
	"unitguard/internal/terragrunt"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
	"unitguard/internal/variables"
)

// typesFile starts the name of a file in a unit's cache, with the types of its outputs and the run that read them.
const typesFile = ".unitguard-outputs-"

// Reader reads the states of units that Terragrunt is not running.
type Reader struct {
	Terragrunt terragrunt.Invocation
	Config     unitconfig.Context
	// EngineEnv is the environment for an engine in a unit's cache. Nil means Terragrunt's own.
	EngineEnv engine.Env
}

// source is what a unit's files and its cache say about the way to its state.
type source struct {
	declared Declared
	cached   engine.Engine
	trust    trust
	// plain means that nothing but the backend and the workspace chooses the state: no argument or engine plugin.
	plain bool
	// plan is what the unit's extra_arguments add to a plan.
	plan unitconfig.Extra
	// hasOwnLogin means that only Terragrunt can get the unit's credentials.
	hasOwnLogin bool
	// shortWay means that Terragrunt reads the unit's outputs from its remote_state block, without running the unit.
	shortWay bool
	// neverRun means that the unit would keep its state in its cache, and has neither.
	neverRun bool
}

func (r Reader) source(dir string) (s source) {
	unit, err := unitconfig.Read(dir, r.Config)
	if err != nil {
		return s
	}
	top, module, block := unit.One(""), unit.One("terraform"), unit.One("remote_state")
	s.declared = Declares(unit, r.Terragrunt.Env)
	s.shortWay = block.Values != nil && !block.IsTrue("disable_dependency_optimization") &&
		!trace.Has[unitconfig.Upstream](block.Get("config"))
	s.cached = engine.Engine{
		Program: r.Terragrunt.Engine(top.Text("terraform_binary")), Env: maps.Clone(r.EngineEnv),
		Dir: terragrunt.LastWorkDir(dir, module.Text("source"), r.Terragrunt.DownloadDir(), top.Text("download_dir")),
	}
	if s.cached.Env == nil {
		s.cached.Env = maps.Clone(r.Terragrunt.Env)
	}

	extra := unit.Extra("output")
	knowsEngine := top.Get("terraform_binary").IsKnown() || r.Terragrunt.Setting("tf-path") != ""
	usable := knowsEngine && len(unit.Open)+len(unit.All("engine"))+len(extra.Open) == 0 &&
		variables.ParseArguments(extra.Arguments).Value("state") == ""
	for name, value := range extra.Env {
		text, known := trace.Text(value)
		if known {
			s.cached.Env[name] = text
		}
		// Terragrunt's versions differ on whether the short way gets a unit's env_vars.
		choosesState := name == "TF_WORKSPACE" || name == "TF_DATA_DIR"
		usable = usable && (s.shortWay && !choosesState || !s.shortWay && known)
	}
	s.plan = unit.Extra("plan")
	hasSameWorkspace := s.cached.Dir == "" || s.asPlanned(s.cached).Workspace() == s.declared.workspace
	s.plain = usable && s.declared.ShowsWorkspace() && hasSameWorkspace
	s.hasOwnLogin = !top.Get("iam_role").RawEquals(trace.Null) ||
		len(r.Terragrunt.Flags("auth-provider-cmd", "iam-assume-role")) > 0

	if path := s.declared.backend.LocalPath(); s.declared.settled() && filepath.IsLocal(path) && s.cached.Dir == "" {
		// Terragrunt would copy a state from these folders into a new cache.
		s.neverRun = top.Get("download_dir").IsKnown() && !exists(dir, path) && !exists(unit.Module(), path)
	}

	recorded, err := s.cached.Backend()
	if usable && err == nil && s.cached.Dir != "" && module.Get("source").IsKnown() {
		s.trust = s.declared.trusts(recorded)
	}
	return s
}

// asPlanned gives an engine the variables, and so the workspace and the keys, that the unit's plan has.
func (s source) asPlanned(e engine.Engine) engine.Engine {
	e.Env = maps.Clone(e.Env)
	for name, value := range s.plan.Env {
		if text, isKnown := trace.Text(value); isKnown && name != "TF_DATA_DIR" { // init has chosen that
			e.Env[name] = text
		}
	}
	e.Vars = variables.ParseArguments(s.plan.Arguments).Only("var", "var-file")
	return e
}

// Cache returns the engine with which Terragrunt itself would read the unit's outputs, if that needs no init.
func (r Reader) Cache(dir string) (cached engine.Engine, usable bool) {
	s := r.source(dir)
	return s.cached, s.trust != stale
}

// Outputs reads a unit's outputs as a dependent gets them. Where the unit's cache will not do, Terragrunt reads them,
// and they then come without their sensitive marks.
func (r Reader) Outputs(ctx context.Context, dir string) (engine.Outputs, error) {
	if cached, usable := r.Cache(dir); usable {
		if outputs, err := OutputsOf(ctx, cached); err == nil {
			return outputs, nil
		}
	}
	text, err := r.Terragrunt.Outputs(
		ctx,
		cmp.Or(r.Config.ConfigFile(dir), filepath.Join(dir, "terragrunt.hcl")),
		r.Config.Command,
	)
	if err != nil {
		return nil, err
	}
	values, outputs := map[string]json.RawMessage{}, engine.Outputs{}
	err = json.Unmarshal(text, &values)
	for name, value := range values {
		var outputErr error
		outputs[name], outputErr = engine.NewOutput(value)
		err = errors.Join(err, outputErr)
	}
	return outputs, err
}

// OutputTypes reads a dependency once in a run, as Terragrunt does, however many units ask.
func (r Reader) OutputTypes(ctx context.Context, dir string) (outputs engine.Outputs, err error) {
	downloads := cmp.Or(r.Terragrunt.DownloadDir(), filepath.Join(dir, terragrunt.CacheDir))
	file, err := os.OpenFile(filepath.Join(downloads, typesFile+terragrunt.CacheName(dir)), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil { // the unit keeps its cache elsewhere
		return r.Outputs(ctx, dir)
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, err
	}
	var note struct {
		Run   string
		Types engine.Outputs
	}
	if json.NewDecoder(file).Decode(&note) == nil && note.Run == r.Terragrunt.ID {
		return note.Types, nil
	}
	outputs, err = r.Outputs(ctx, dir)
	if err != nil {
		return nil, err
	}
	note.Run, note.Types = r.Terragrunt.ID, engine.Outputs{}
	for name, output := range outputs {
		note.Types[name] = engine.Output{Type: output.Type}
	}
	text, err := json.Marshal(note)
	if err == nil {
		_, err = file.WriteAt(text, 0)
	}
	return note.Types, errors.Join(err, file.Truncate(int64(len(text))))
}

// Read returns what the unit holds now. It takes the cheapest way that is sure to lead there: the file that the unit
// names, then its cache, and then Terragrunt.
func (r Reader) Read(ctx context.Context, dir string, others Neighbours, scope Scope) Workspaces {
	s := r.source(dir)
	if s.plain && s.declared.settled() && !s.declared.InCache() && s.declared.Location().File != "" {
		if found := s.inFiles(scope); found.IsKnown() {
			return found
		}
	}
	if s.neverRun && s.knowsWorkspace() {
		return Workspaces{State: known(s.declared.Location(), engine.State{})}
	}
	w := &watcher{source: s, reader: r, dir: dir, others: others}
	w.look = func(e engine.Engine) Workspaces { return readWorkspaces(ctx, e, scope) }
	return w.reach(ctx)
}

// Use lends an engine that has just read the unit's state, and so can write it too.
func (r Reader) Use(
	ctx context.Context,
	dir string,
	others Neighbours,
	use func(engine.Engine, State) error,
) (err error) {
	w := &watcher{source: r.source(dir), reader: r, dir: dir, others: others}
	w.look = func(e engine.Engine) Workspaces {
		found := readWorkspaces(ctx, e, OwnWorkspace)
		if found.IsKnown() {
			err = use(e, found.State)
		}
		return found
	}
	cause := w.reach(ctx).Cause()
	return cmp.Or(err, cause)
}

func (s source) knowsWorkspace() bool {
	workspace := s.plan.Env["TF_WORKSPACE"]
	return workspace == cty.NilVal || workspace.IsKnown()
}

func (s source) inFiles(scope Scope) Workspaces {
	workDir := cmp.Or(s.cached.Dir, filepath.Join(s.declared.dir, terragrunt.CacheDir))
	return localWorkspaces(s.declared.backend, workDir, s.declared.workspace, scope, func(workspace string) State {
		return inFile(LocationOf(s.declared.backend, workDir, workspace))
	})
}

func exists(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}
