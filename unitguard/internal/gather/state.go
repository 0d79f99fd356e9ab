package gather

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"os/exec"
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

func (h *Hook) project() (project rules.Project) {
	// Outside a repository, or with no git, a mark is simply unknown.
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir = filepath.Dir(h.stateRoot())
		printed, err := cmd.Output()
		if err != nil {
			return ""
		}
		return strings.TrimSpace(string(printed))
	}
	marks := rules.Project{rules.ProjectName: h.engine.Env["UNITGUARD_PROJECT"]}
	folder := git("rev-parse", "--show-prefix")
	if git("rev-parse", "--is-shallow-repository") == "false" {
		if commit := git("rev-list", "--first-parent", "--max-parents=0", "HEAD"); commit != "" {
			marks[rules.FirstCommit] = commit + folder
		}
	}
	if repository := repositoryName(git("config", "remote.origin.url")); repository != "" {
		marks[rules.Origin] = repository + "/" + folder
	}
	for i, mark := range marks {
		if mark != "" {
			project[i] = fmt.Sprintf("%.6x", sha256.Sum256([]byte(mark)))
		}
	}
	return project
}

// repositoryName is the same over ssh and https, and "" for a folder on this machine.
func repositoryName(origin string) string {
	_, path, _ := strings.Cut(origin, ":")
	if parsed, err := url.Parse(origin); err == nil && strings.Contains(origin, "://") {
		if path = parsed.Path; parsed.Host == "" {
			return ""
		}
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(path, "/"), ".git"))
}

// orphans looks once in each run of Terragrunt, not once for each unit.
func (h *Hook) orphans() error {
	s, root := h.Facts.State, h.stateRoot()
	if last, _ := os.ReadFile(filepath.Join(root, lastRunFile)); string(last) == h.parent.ID || !h.Facts.Evaluates() {
		return nil
	}
	h.scanned = true
	isOrphan := func(key string) bool { return key != s.Key && !mayDeclare(filepath.Dir(root), key) }
	found := map[string]string{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		dir := filepath.Dir(path)
		key, name := strings.TrimPrefix(dir, root+"/"), filepath.Base(path)
		if name != stateFile && name != markerFile || !isOrphan(key) {
			return nil
		}
		deployed, err := deployedLocally(dir)
		if store, _ := readMarker(dir); deployed {
			found[key] = dir
		} else if name == markerFile && !h.emptyInLastStore(dir) {
			found[key] = store + "/" + key + "/" + stateFile
		}
		return err
	})
	if err == nil && s.Store != "" {
		var entries map[string][]rules.Project
		entries, err = h.register()
		project := h.project()
		for key, owners := range entries {
			ours := slices.ContainsFunc(owners, func(owner rules.Project) bool { return !owner.DiffersFrom(project) })
			if found[key] == "" && ours && isOrphan(key) && !h.emptyAt(h.backendAt(key+"/"+stateFile)) {
				found[key] = s.Store + "/" + key + "/" + stateFile
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		s.Orphans = append(s.Orphans, rules.Orphan{Key: key, Where: found[key]})
	}
	return err
}
