// Package unitconfig reads a unit's HCL without running anything.
//
// What only a program can tell, such as a run_cmd or a dependency's outputs, is an unknown value that is marked with
// a trace.Question. A caller that needs the value gets the answer, and reads the unit again.
//
// It differs from Terragrunt in corners: it does not convert a conditional's two collections to one type, it reads an
// overridden feature default as 1.0.6 does, and it does not know the hooks of an exposed include.
package unitconfig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/trace"
)

// Context is what a configuration depends on besides its files.
type Context struct {
	// Command is the engine's command, and Args its whole command line.
	Command string
	Args    []string
	// Env is nil if it is not known yet. get_env is then a question too.
	Env      map[string]string
	Features map[string]string
	// ConfigName is the name that --config gives a unit's file, and StartDir the folder that Terragrunt was started in.
	ConfigName, StartDir string
	// WorkDir is the folder that the engine runs in, if that is known.
	WorkDir string
	// SkipOutputs is --no-dependency-outputs.
	SkipOutputs bool
	Answers     map[trace.Question]cty.Value
}

// Unit is a unit's file, merged with the files that it includes.
type Unit struct {
	Dir string
	// Files lists the unit's own file and those that it includes.
	Files  []string
	Inputs cty.Value
	// Blocks has the blocks inside `terraform` too. The attributes outside any block are a block with no type.
	Blocks []Block
	// Dependencies has those of the files that the unit only reads too.
	Dependencies []Dependency
	// Open holds the values that decide which files and dependencies the unit has, where they are not known yet.
	Open []cty.Value
	Reads

	startDir string
}

// Reads is what a configuration takes from the disk.
type Reads struct {
	// Paths lists files and folders, and also the places where a file was looked for in vain.
	Paths []string
	// UnknownPaths holds the paths that are not known yet, and Commands the arguments of each run_cmd.
	UnknownPaths, Commands []cty.Value
}

// Block is one block, evaluated.
type Block struct {
	Type, Name string
	Values     map[string]cty.Value
}

// Get returns null for an attribute that is not set.
func (b Block) Get(name string) cty.Value { return trace.Or(b.Values[name]) }

// Text returns "" for an attribute that is not set, or not known.
func (b Block) Text(name string) string {
	text, _ := trace.Text(b.Get(name))
	return text
}

// IsTrue reports whether an attribute is known to be true, in any spelling that Terragrunt takes for that.
func (b Block) IsTrue(name string) bool { return trace.Is(b.Get(name), "true") }

// All lists the blocks of those types.
func (u *Unit) All(types ...string) []Block {
	return slices.DeleteFunc(slices.Clone(u.Blocks), func(b Block) bool { return !slices.Contains(types, b.Type) })
}

// One returns the block of a type that has no label, or an empty one.
func (u *Unit) One(kind string) Block {
	if blocks := u.All(kind); len(blocks) > 0 {
		return blocks[0]
	}
	return Block{}
}

// ConfigFile returns the file that makes dir a unit, or "".
func (c Context) ConfigFile(dir string) string {
	for _, name := range []string{c.ConfigName, "terragrunt.hcl.json", "terragrunt.hcl"} {
		if path := filepath.Join(dir, name); isFile(path) {
			return path
		}
	}
	return ""
}

// Read reads the unit in dir. It fails only for a file that is missing or has a syntax error.
func Read(dir string, context Context) (*Unit, error) {
	path := context.ConfigFile(dir)
	if path == "" {
		return nil, fmt.Errorf("there is no terragrunt.hcl in %s", dir)
	}
	return read(path, context)
}

func read(path string, context Context) (*Unit, error) {
	unit := &Unit{Dir: filepath.Dir(path), startDir: context.StartDir}
	r := &reading{Context: context, unit: unit, configs: map[string]*config{}}
	own, err := r.config(path)
	if err != nil {
		return nil, err
	}
	for _, f := range own.files {
		r.unit.Files = append(r.unit.Files, f.path)
	}
	r.unit.Inputs, r.unit.Blocks = own.merged()
	for _, c := range r.configs {
		for _, dependency := range c.dependencies() {
			dependency.Ordered, dependency.Outputs = c == own, c.outputs(dependency)
			r.unit.Dependencies = append(r.unit.Dependencies, dependency)
		}
	}
	slices.SortFunc(r.unit.Dependencies, compareDependencies)
	return r.unit, nil
}

// reading is one pass over a unit and every file that it reads.
type reading struct {
	Context
	unit    *Unit
	configs map[string]*config
}

// need notes a value that the unit's structure depends on, and reports whether it is known.
func (r *reading) need(value cty.Value) bool {
	if !value.IsKnown() {
		r.unit.Open = append(r.unit.Open, value)
	}
	return value.IsKnown()
}

// Abs resolves a path from a folder.
func Abs(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
