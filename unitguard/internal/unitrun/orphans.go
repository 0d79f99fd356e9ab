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

// Orphans lists those of the keys that have no unit, and whose states may hold objects.
func (s LocalStates) Orphans(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
		return key == s.Own || s.HasUnit(key) || !state.IsFile(s.Path(key)) || state.InFile(s.Path(key)).HasNoObjects()
	})
}

// IsBelow reports whether the key is that of a unit in or below a folder.
func (s LocalStates) IsBelow(dir, key string) bool {
	return strings.HasPrefix(withoutStacks(s.base+"/"+key+"/"), withoutStacks(dir+"/"))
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
