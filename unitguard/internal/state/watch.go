package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"unitguard/internal/engine"
	"unitguard/internal/standin"
	"unitguard/internal/terragrunt"
)

// Neighbours tells of the other units that Terragrunt may start an engine for.
type Neighbours interface {
	// Owner says which unit an engine in that folder works for, and with which program. dir is "" if it cannot tell.
	Owner(workDir string) (dir, program string)
	// MovedOutputs returns those of a unit whose state has moved to another, and else nil.
	MovedOutputs(dir string) engine.Outputs
}

// watcher stands in for the engine while Terragrunt reads a unit's outputs, and looks at the state meanwhile.
// So the unit has its own credentials and settings, whatever gives them.
type watcher struct {
	source
	reader Reader
	dir    string
	others Neighbours
	// look gets each engine that may lead to the state, until it has read that.
	look func(engine.Engine) Workspaces
}

// reach tries the unit's cache, and then each way through Terragrunt.
func (w *watcher) reach(ctx context.Context) Workspaces {
	if !w.knowsWorkspace() {
		return Workspaces{State: Unreadable(errors.New("its state cannot be read: its workspace is not known"))}
	}
	if w.trust == proven {
		if found := w.look(w.asPlanned(w.cached)); found.IsKnown() {
			return found
		}
	}
	if w.shortWay && !w.declared.InCache() {
		if found := w.asDependency(ctx); found.IsKnown() {
			return found
		}
	}
	found, isEvaluated := w.inOwnRun(ctx, "output")
	if !isEvaluated {
		if direct := w.inBackend(ctx); direct.IsKnown() {
			return direct
		}
		found, _ = w.inOwnRun(ctx, "plan") // it runs more hooks, and may be the only command that gets mocks
	}
	if found.IsKnown() {
		return found
	}
	cause := fmt.Errorf("its state cannot be read: %w", found.Cause())
	return Workspaces{State: State{Location: w.declared.Location(), cause: cause}}
}

// inBackend is for a unit that Terragrunt cannot evaluate, as when its dependency has been destroyed.
func (w *watcher) inBackend(ctx context.Context) (found Workspaces) {
	if !w.plain || w.hasOwnLogin || !w.declared.Shown() || len(w.declared.open) > 0 || w.declared.InCache() {
		return found
	}
	e := w.asPlanned(w.cached)
	e.Vars = nil // the empty module declares none
	_ = withBackend(ctx, e, w.declared.backend, func(client engine.Engine) error {
		found = w.look(client.InWorkspace(w.declared.workspace))
		return nil
	}) // without the folder, the state stays unknown
	return found
}

// asDependency has Terragrunt write only the unit's backend, into a temporary folder. That needs no provider, no
// module and no output of another unit.
func (w *watcher) asDependency(ctx context.Context) Workspaces {
	fresh, err := os.MkdirTemp("", "unitguard") // Terragrunt believes any cache that it finds
	if err != nil {
		return Workspaces{State: Unreadable(err)}
	}
	defer func() { _ = os.RemoveAll(fresh) }() // it holds no state
	invocation := w.reader.Terragrunt.Without(nil, "download-dir")
	invocation.Env["TG_DOWNLOAD_DIR"] = fresh
	fresh = physical(fresh)

	start := func(standIn string) error {
		_, err := invocation.Through(standIn).Outputs(ctx, w.reader.Config.ConfigFile(w.dir), "plan")
		return err
	}
	return w.watch(ctx, start, func(e engine.Engine, command string) (found *Workspaces, isHandled bool) {
		_, e.Program = w.others.Owner(w.dir)
		switch {
		case !strings.HasPrefix(e.Dir, fresh+"/") || strings.Contains(e.Dir, terragrunt.CacheName(w.dir)):
			return &Workspaces{State: Unreadable(errors.New("more than its backend was set up"))}, command == "output"
		case command != "output":
			return nil, command == "init"
		}
		e = w.asPlanned(e)
		e.Vars = nil            // the folder declares none
		_ = initBackend(ctx, e) // without a backend, no state can be read
		read := w.look(e)
		return &read, true
	})
}

// inOwnRun runs the unit itself, with its module, its lock file and its inputs, up to the engine's command.
// isEvaluated is false if Terragrunt failed before it started any engine for the unit.
func (w *watcher) inOwnRun(ctx context.Context, asked string) (found Workspaces, isEvaluated bool) {
	var started atomic.Bool
	start := func(standIn string) error { return w.reader.Terragrunt.Through(standIn).RunIn(ctx, w.dir, asked) }
	found = w.watch(ctx, start, func(e engine.Engine, command string) (found *Workspaces, isHandled bool) {
		if dir, _ := w.others.Owner(e.Dir); dir != w.dir || command != asked && command != "init" {
			return nil, false
		}
		started.Store(true)
		if command == "init" {
			return nil, false
		}
		read := w.inCache(e)
		return &read, true
	})
	return found, started.Load()
}

func (w *watcher) inCache(e engine.Engine) Workspaces {
	if recorded, err := e.Backend(); err == nil && w.declared.trusts(recorded) == stale {
		return Workspaces{
			State: Unreadable(errors.New("its cache was set up for another backend; run `terragrunt init` in its folder")),
		}
	}
	return w.look(w.asPlanned(e))
}

// watch offers handle each of the engine's commands, runs those that it does not take, and returns what it has read.
func (w *watcher) watch(
	ctx context.Context,
	start func(standIn string) error,
	handle func(e engine.Engine, command string) (*Workspaces, bool),
) Workspaces {
	var seen atomic.Pointer[Workspaces]
	server, err := standin.Listen(
		ctx,
		filepath.Base(w.reader.Terragrunt.Engine("")),
		func(call *standin.Call) standin.Result {
			dir, program := w.others.Owner(call.Dir)
			e := engine.Engine{Program: program, Dir: call.Dir, Env: terragrunt.EnvOf(call.Env)}
			if len(call.Args) > 0 && e.Env["TG_CTX_HOOK_NAME"] == "" {
				found, isHandled := handle(e, call.Args[0])
				if isHandled {
					seen.Store(cmp.Or(found, seen.Load()))
				}
				switch {
				case isHandled && call.Args[0] == "plan": // so that no hook takes this for a plan
					return standin.Refusal("this run only reads the state")
				case isHandled:
					return standin.Result{Stdout: []byte("{}")}
				}
			}
			if slices.Equal(call.Args, []string{"output", "-json"}) {
				if outputs := w.others.MovedOutputs(dir); outputs != nil {
					return standin.Result{Stdout: outputs.JSON()}
				}
			}
			return standin.Result{Code: call.Run(false, slices.Concat([]string{program}, call.Args)...).Code}
		},
	)
	if err != nil {
		return Workspaces{State: Unreadable(err)}
	}
	err = errors.Join(start(server.Program), server.Close())
	if seen.Load() == nil {
		return Workspaces{State: Unreadable(cmp.Or(err, errors.New("no engine was started for it")))}
	}
	return *seen.Load()
}
