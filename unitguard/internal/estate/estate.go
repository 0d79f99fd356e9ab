// Package estate knows which units there are, and which of them depends on which.
package estate

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/dataflow"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
)

// Estate is the units of one checkout, seen from the folder that Terragrunt is started in.
type Estate struct {
	Terragrunt terragrunt.Invocation
	// Dir is that folder.
	Dir string
	// SuccessorOf may be set for an earlier commit. It returns the unit that a moved block leads a path to, or nil.
	SuccessorOf func(path string) *Unit

	reader *dataflow.Reader
	mu     sync.Mutex
	units  map[string]*Unit
	stacks map[string]*dataflow.Reader
	// listings holds what was found below each folder that has been searched.
	listings map[string]Listing
}

// Unit is a folder that is, or should be, a unit.
type Unit struct {
	Estate *Estate
	// Path leads from the estate's folder to Dir.
	Path, Dir string
	Reader    *dataflow.Reader
	// Config is never nil. If Err is set, it holds as much as could be read.
	Config *unitconfig.Unit
	Err    error

	load      sync.Once
	edges     func() map[*Unit]bool
	ancestors func() []*Unit
	// Backend is the one that the unit's files ask for.
	Backend func() state.Declared
	// Engine names the program that plans the unit.
	Engine func() (string, error)
}

// New reads nothing yet. The invocation's folder must be a physical path.
func New(ctx context.Context, invocation terragrunt.Invocation) *Estate {
	reader := dataflow.NewReader(ctx, invocation, invocation.Dir, "plan")
	return &Estate{
		Terragrunt: invocation, Dir: invocation.Dir, reader: reader,
		units: map[string]*Unit{}, stacks: map[string]*dataflow.Reader{}, listings: map[string]Listing{},
	}
}

// Unit reads the unit at that path, once.
func (e *Estate) Unit(path string) *Unit {
	dir := unitconfig.Abs(e.Dir, path)
	if physical, err := filepath.EvalSymlinks(dir); err == nil {
		dir = physical
	}
	e.mu.Lock()
	u := e.units[dir]
	if u == nil {
		u = &Unit{Estate: e, Dir: dir, Reader: e.reader.Other(dir)}
		u.Path, _ = filepath.Rel(e.Dir, dir) // both are absolute
		u.edges, u.ancestors = sync.OnceValue(u.readEdges), sync.OnceValue(u.findAncestors)
		u.Backend = sync.OnceValue(func() state.Declared { return state.Declares(u.Config, e.Terragrunt.Env) })
		u.Engine = sync.OnceValues(u.findEngine)
		e.units[dir] = u
	}
	e.mu.Unlock()
	u.load.Do(func() {
		u.Config, u.Err = u.Reader.Unit()
		if u.Config == nil {
			u.Config = &unitconfig.Unit{Dir: dir, Inputs: cty.EmptyObjectVal}
		}
	})
	return u
}

// Units is Unit for each path.
func (e *Estate) Units(paths []string) (units []*Unit) {
	for _, path := range paths {
		units = append(units, e.Unit(path))
	}
	return units
}

// Paths lists those of the units.
func Paths(units []*Unit) (paths []string) {
	for _, u := range units {
		paths = append(paths, u.Path)
	}
	return paths
}

// Owner returns the unit that an engine in that folder works for, among those that were read. It may be nil.
func (e *Estate) Owner(workDir string) *Unit {
	e.mu.Lock()
	dirs := slices.Collect(maps.Keys(e.units))
	e.mu.Unlock()
	for _, dir := range dirs {
		if workDir == dir || terragrunt.RunsIn(dir, workDir) {
			return e.Unit(dir)
		}
	}
	return nil
}

// Exists reports whether the folder holds a unit's file.
func (u *Unit) Exists() bool { return u.Reader.ConfigFile(u.Dir) != "" }

// findEngine has no default for a terraform_binary that cannot be worked out.
func (u *Unit) findEngine() (string, error) {
	binary := u.Config.One("").Get("terraform_binary")
	if !binary.IsKnown() && u.Estate.Terragrunt.Setting("tf-path") == "" {
		config, err := u.Reader.Other(u.Dir).Know("which engine "+u.Path+" has", func(config *unitconfig.Unit) []cty.Value {
			return slices.DeleteFunc([]cty.Value{config.One("").Get("terraform_binary")}, cty.Value.IsKnown)
		})
		if err != nil {
			return "", err
		}
		binary = config.One("").Get("terraform_binary")
	}
	configured, _ := trace.Text(binary)
	return u.Estate.Terragrunt.Engine(configured), nil
}

// Allows reports whether a comment in the unit's files waives the rule.
func (u *Unit) Allows(rule string) bool {
	waivers, _ := u.Config.Waivers() // a file that cannot be read allows nothing
	return waivers[rule] != ""
}

// LastWorkDir returns the folder that the engine last ran in for a unit like this one in dir, or "".
func (u *Unit) LastWorkDir(dir string) string {
	return terragrunt.LastWorkDir(dir, u.Config.One("terraform").Text("source"),
		u.Estate.Terragrunt.DownloadDir(), u.Config.One("").Text("download_dir"))
}

// Root returns the top of the repository. Outside git, it is the highest folder with a file that the units include.
func (e *Estate) Root(units []*Unit) string {
	if root := unitconfig.RepositoryRoot(e.Dir); root != "" {
		return root
	}
	root := e.Dir
	for _, u := range units {
		for _, file := range u.Config.Files {
			if Within(filepath.Dir(file), root) {
				root = filepath.Dir(file)
			}
		}
	}
	return root
}

// Within reports whether a path is the folder or lies below it.
func Within(dir, path string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}
