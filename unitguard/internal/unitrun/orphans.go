package unitrun

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/state"
	"unitguard/internal/unitconfig"
)

// LocalStates lists the local states whose paths differ from the unit's own, in its workspace, only in its folder.
// It is empty for any other backend, and for a path that does not repeat that folder.
type LocalStates struct {
	// Keys is sorted. Each leads from base to a unit's folder, and Own is among them.
	Keys []string
	Own  string

	base, prefix, suffix string
	context              unitconfig.Context
	stacks               map[string]*unitconfig.Unit
}

// Orphan is a local state that may hold objects, and whose unit is gone.
type Orphan struct {
	Key string
	state.State
}

// LocalStates works the pattern out from the backend's path, so it needs no setting.
func (r *Run) LocalStates() (LocalStates, error) {
	backend, err := r.Backend()
	path := backend.LocalPathIn(r.Engine.Workspace())
	if err != nil || !filepath.IsAbs(path) {
		return LocalStates{}, err
	}
	path = filepath.Clean(path)
	// The backend may be in another include than the hook, and so name a shorter part of the folder.
	for tail := r.Name; tail != "" && strings.HasSuffix(r.Dir, "/"+tail); _, tail, _ = strings.Cut(tail, "/") {
		for _, key := range []string{tail, withoutStacks(tail)} {
			if i := strings.LastIndex(path, "/"+key); i >= 0 {
				s := LocalStates{
					Own: key, base: strings.TrimSuffix(r.Dir, "/"+tail), prefix: path[:i+1], suffix: path[i+1+len(key):],
					context: r.Config.Context, stacks: map[string]*unitconfig.Unit{},
				}
				s.list()
				return s, nil
			}
		}
	}
	return LocalStates{}, nil
}

func withoutStacks(path string) string { return strings.ReplaceAll(path, unitconfig.StackDir+"/", "") }

func (s *LocalStates) list() {
	s.Keys = []string{s.Own}
	// A folder that cannot be read is somebody else's.
	_ = fs.WalkDir(os.DirFS(s.prefix), ".", func(path string, entry fs.DirEntry, _ error) error {
		key, fits := strings.CutSuffix(path, s.suffix)
		switch name := filepath.Base(path); {
		case path == ".":
		case entry.IsDir() && strings.HasPrefix(name, ".") && name != unitconfig.StackDir:
			return fs.SkipDir
		case fits && !entry.IsDir() && key != s.Own && !strings.HasPrefix(name, ".") && filepath.Ext(name) != ".backup":
			s.Keys = append(s.Keys, key)
		}
		return nil
	})
	slices.Sort(s.Keys)
}

// Path returns the file of the state with that key.
func (s LocalStates) Path(key string) string { return s.prefix + key + s.suffix }

// HasUnit reports whether a folder or a stack file may declare a unit for the key.
func (s LocalStates) HasUnit(key string) bool { return s.mayDeclare(s.base, withoutStacks(key)) }

// Orphans reads the states of those keys that have no unit.
func (s LocalStates) Orphans(keys []string) (orphans []Orphan) {
	for _, key := range keys {
		if key == s.Own || s.HasUnit(key) || !state.IsFile(s.Path(key)) {
			continue
		}
		if stored := state.InFile(s.Path(key)); !stored.HasNoObjects() {
			orphans = append(orphans, Orphan{key, stored})
		}
	}
	return orphans
}

// HasHeir reports whether a unit has a copy of the orphan's state, as it does after a rename. Equal objects are not
// enough, since another environment may have those.
func (s LocalStates) HasHeir(orphan Orphan) bool {
	old, _ := orphan.Contents() // one that cannot be read is copied nowhere
	return slices.ContainsFunc(s.Keys, func(key string) bool {
		theirs, _ := state.InFile(s.Path(key)).Contents()
		return old.Lineage == theirs.Lineage && old.IsCopiedIn(theirs) && s.HasUnit(key)
	})
}

// mayDeclare also holds for a path below a unit, which is where some keep its other workspaces.
func (s LocalStates) mayDeclare(dir, path string) bool {
	isUnit := dir != s.base && s.context.ConfigFile(dir) != ""
	if isUnit || path == "" {
		return isUnit
	}
	first, rest, _ := strings.Cut(path, "/")
	if exists(filepath.Join(dir, first)) && s.mayDeclare(filepath.Join(dir, first), rest) {
		return true
	}
	stack, isRead := s.stacks[dir]
	if !isRead {
		stack, _ = unitconfig.ReadStack(dir, s.context) // it is nil if there is none, or if it cannot be read
		s.stacks[dir] = stack
	}
	if stack == nil || len(stack.Open) > 0 {
		return exists(filepath.Join(dir, unitconfig.StackFile))
	}
	return slices.ContainsFunc(stack.Components(), func(c unitconfig.Component) bool {
		rest, isBelow := strings.CutPrefix(path+"/", withoutStacks(strings.TrimPrefix(c.Dir, dir+"/"))+"/")
		return isBelow && (!exists(c.Dir) || s.mayDeclare(c.Dir, strings.TrimSuffix(rest, "/")))
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
