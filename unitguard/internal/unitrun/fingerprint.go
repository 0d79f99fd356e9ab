package unitrun

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"unitguard/internal/cache"
	"unitguard/internal/changes"
	"unitguard/internal/digest"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/fingerprint"
	"unitguard/internal/lazy"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
	"unitguard/internal/unitconfig"
)

var cachePath = lazy.Regexp(`(?:` + regexp.QuoteMeta(terragrunt.CacheDir) + `/)?[\w-]{27}/[\w-]{27}\b`)

// WithoutCheckout returns a text that is the same wherever the checkout is.
func WithoutCheckout(text, root string) string {
	return cachePath().ReplaceAllString(strings.ReplaceAll(text, root, ""), terragrunt.CacheDir)
}

// Location is that of the state which the engine would use.
func (r *Run) Location() state.Location {
	backend, _ := r.Backend() // the engine reports one that it cannot read
	return state.LocationOf(backend, r.Engine.Dir, r.Engine.Workspace())
}

// Fingerprint has the backend, the code and the generated files that a plan would be made from now. It can be compared
// with then. root is the top of the checkout.
func (r *Run) Fingerprint(then fingerprint.Fingerprint, root string) (fingerprint.Fingerprint, error) {
	values, valuesErr := r.Values()
	files, err := r.moduleFiles()
	modules, listing := fingerprint.Parts{}, ""
	for _, file := range files {
		if r.isFromSource(file.path) {
			modules[file.part()] = changes.Digest(root, file.path, then.Sensitive)
			listing += fmt.Sprintln(file.key, file.name, modules[file.part()])
		}
	}
	if then.Text(fingerprint.Modules) != "" {
		modules = fingerprint.One(digest.Short(listing))
	}
	then.Parts = map[fingerprint.Kind]fingerprint.Parts{
		fingerprint.Backend:       fingerprint.One(digest.Short(WithoutCheckout(r.Location().Address(), root))),
		fingerprint.Workspace:     fingerprint.One(r.Engine.Workspace()),
		fingerprint.Modules:       modules,
		fingerprint.GeneratedFile: then.Salted(values.Generated),
	}
	return then, errors.Join(valuesErr, err)
}

// moduleFile is a file of the module that has that key.
type moduleFile struct{ key, name, path string }

func (f moduleFile) part() string {
	if f.key == "" {
		return f.name
	}
	return f.name + " in module." + f.key
}

// moduleFiles lists the code of each module, and the scripts of those that are not in the repository.
func (r *Run) moduleFiles() (files []moduleFile, err error) {
	root, moduleErr := r.Module()
	unit, unitErr := r.Config.Unit()
	dirs, dirsErr := r.Engine.ModuleDirs()
	if err := errors.Join(moduleErr, unitErr, dirsErr); err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(dirs)) {
		module, called := root, r.Engine
		called.Dir = dirs[key]
		if key != "" {
			module, _ = called.Module(r.Config.Ctx()) // the engine reports one that cannot be read
		}
		names := module.Files
		if unit.Module() == "" || estate.Within(r.Engine.DataDir(), called.Dir) {
			names = slices.Concat(names, scriptsBelow(called.Dir))
		}
		for _, name := range names {
			files = append(files, moduleFile{key, name, filepath.Join(called.Dir, name)})
		}
	}
	return files, nil
}

func scriptsBelow(dir string) (names []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error { // what cannot be read cannot run
		switch {
		case path == dir:
		case entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case entry.Type().IsRegular() && changes.IsScript(path):
			names = append(names, strings.TrimPrefix(path, dir+"/"))
		}
		return nil
	})
	return names
}

// isFromSource is false for what Terragrunt generates and what a hook writes, which may hold credentials.
func (r *Run) isFromSource(path string) bool {
	generated, _ := r.Generated() // Values reports its error
	if IsGenerated(generated, r.Engine.Dir, path) {
		return false
	}
	return cache.IsFetched(r.Engine, path) || cache.IsUnitsOwn(r.Dir, r.Engine.Dir, path)
}

// IsGenerated reports whether the path is that of one of the files.
func IsGenerated(files []unitconfig.Generated, workDir, path string) bool {
	isIt := func(file unitconfig.Generated) bool { return unitconfig.Abs(workDir, file.Path) == path }
	return slices.ContainsFunc(files, isIt)
}

// SensitiveIn names the module's sensitive and ephemeral variables.
func SensitiveIn(module engine.Module) (names []string) {
	for name, variable := range module.Variables {
		if variable.Sensitive || variable.Ephemeral {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
