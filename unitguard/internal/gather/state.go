package gather

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/engine"
	"unitguard/internal/rules"
)

// The files below the state root. The first three are in each unit's folder.
const (
	stateFile   = "terraform.tfstate"
	markerFile  = "shared-url"
	backendFile = "shared-backend.json"
	lastRunFile = ".last-run"
	orphansFile = ".orphans"
)

func (h *Hook) stateRoot() string { return h.engine.Env["UNITGUARD_STATE_ROOT"] }

func (h *Hook) stateDir() string { return filepath.Join(h.stateRoot(), h.Facts.State.Key) }

// writesState reports whether the command may change the unit's state.
func (h *Hook) writesState() bool {
	reads := func(word string) bool { return word == "list" || word == "show" || word == "pull" }
	f := h.Facts
	return f.Evaluates() && f.Command != "plan" || f.Command == "state" && !slices.ContainsFunc(f.OwnArgs.Words, reads)
}

// state applies to a project that keeps local state, and the guard's notes, in one folder at its root.
func (h *Hook) state() error {
	if h.stateRoot() == "" {
		return nil
	}
	path, err := filepath.Rel(filepath.Dir(h.stateRoot()), h.Facts.Dir)
	s := &rules.State{
		Key: strings.ReplaceAll(path, stackDir+"/", ""), Store: h.engine.Env["SHARED_STATE_URL"],
		Claims: h.engine.Env["UNITGUARD_CLAIM_STATE"] == "1",
	}
	if h.Facts.State = s; err != nil || h.Facts.Command != "plan" && !h.writesState() {
		return err
	}
	if s.LastStore, err = readMarker(h.stateDir()); err != nil {
		return err
	}
	if s.LastStore != "" && s.LastStore != s.Store && h.emptyInLastStore(h.stateDir()) {
		s.LastStore = ""
	}
	if s.Store != "" {
		if s.DeployedLocally, err = deployedLocally(h.stateDir()); err != nil {
			return err
		}
		if err := h.owners(); err != nil {
			return err
		}
	}
	return h.orphans()
}

func readMarker(dir string) (string, error) {
	text, err := os.ReadFile(filepath.Join(dir, markerFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

func deployedLocally(dir string) (bool, error) {
	var state engine.State
	err := engine.ReadJSON(filepath.Join(dir, stateFile), &state)
	return len(state.Addresses()) > 0, err
}

// emptyInLastStore asks the store, since the marker is written before a run and outlives a destroy.
func (h *Hook) emptyInLastStore(dir string) bool {
	var backend engine.Backend
	if engine.ReadJSON(filepath.Join(dir, backendFile), &backend) != nil || backend.Type == "" {
		return false
	}
	return h.emptyAt(backend)
}

// meetsStore reports whether this checkout has yet to write the unit's state in the store.
func (h *Hook) meetsStore() bool {
	s := h.Facts.State
	return s.Store != "" && (s.LastStore != s.Store || !exists(filepath.Join(h.stateDir(), backendFile)) || s.Claims)
}

func (h *Hook) owners() error {
	s := h.Facts.State
	if !h.meetsStore() || s.LastStore != "" && s.LastStore != s.Store {
		return nil
	}
	entries, err := h.register()
	if err != nil {
		return err
	}
	s.Project, s.Owners = h.project(), entries[s.Key]
	if s.LastStore == "" {
		stored, err := h.engine.Pull()
		s.Stored = stored.Addresses()
		return err
	}
	return nil
}
