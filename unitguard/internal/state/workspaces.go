package state

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"unitguard/internal/engine"
)

// Workspaces is the states that one unit has in its backend.
type Workspaces struct {
	// State is the one that its plan starts from.
	State
	// Others has those of its other workspaces that are deployed or cannot be read. It is nil unless they were asked for.
	Others []State
}

// IsKnown reports whether every state could be read.
func (w Workspaces) IsKnown() bool { return w.Cause() == nil }

// Cause says why one of the states is unknown, or is nil.
func (w Workspaces) Cause() error {
	for _, state := range append([]State{w.State}, w.Others...) {
		if _, err := state.Contents(); err != nil {
			return err
		}
	}
	return nil
}

// Scope says which workspaces of a unit are read.
type Scope bool

// The scopes.
const (
	OwnWorkspace   Scope = false
	EveryWorkspace Scope = true
)

// readWorkspaces reads through an engine. It pulls only a workspace that exists, since a backend may create one that
// does not.
func readWorkspaces(ctx context.Context, e engine.Engine, scope Scope) Workspaces {
	own := e.Workspace()
	if scope == OwnWorkspace && own == defaultWorkspace {
		return Workspaces{State: Of(ctx, e)}
	}
	backend, err := e.Backend()
	if err != nil {
		return Workspaces{State: Unreadable(err)}
	}
	read := func(workspace string) State { return Of(ctx, e.InWorkspace(workspace)) }
	if backend.LocalPath() != "" {
		return localWorkspaces(backend, e.Dir, own, scope, read)
	}
	if backend.Type == "http" { // it has no workspaces
		return Workspaces{State: Of(ctx, e)}
	}
	names, err := e.Workspaces(ctx)
	if err != nil {
		return Workspaces{State: Unreadable(err)}
	}
	found := Workspaces{State: known(LocationOf(backend, e.Dir, own), engine.State{})}
	if slices.Contains(names, own) {
		found.State = read(own)
	}
	return found.withOthers(names, own, scope, read)
}

func localWorkspaces(
	backend engine.Backend,
	workDir, own string,
	scope Scope,
	read func(workspace string) State,
) Workspaces {
	entries, err := os.ReadDir(filepath.Dir(filepath.Dir(LocationOf(backend, workDir, "any").File)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Workspaces{State: Unreadable(err)}
	}
	names := []string{defaultWorkspace}
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() != defaultWorkspace {
			names = append(names, entry.Name())
		}
	}
	return Workspaces{State: read(own)}.withOthers(names, own, scope, read)
}

func (w Workspaces) withOthers(names []string, own string, scope Scope, read func(workspace string) State) Workspaces {
	for _, name := range names {
		if name == own || scope == OwnWorkspace {
			continue
		}
		if other := read(name); other.Status() != Empty {
			w.Others = append(w.Others, other)
		}
	}
	return w
}
