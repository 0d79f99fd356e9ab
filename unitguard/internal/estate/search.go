package estate

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"unitguard/internal/git"
	"unitguard/internal/terragrunt"
	"unitguard/internal/unitconfig"
)

// RemovalsFile says what has become of the units that are gone.
const RemovalsFile = "removed-units.hcl"

// Listing holds the folders that have a unit's file, those that have a stack file, and those with a RemovalsFile.
type Listing struct{ Units, Stacks, Removals []string }

// Below lists the units in and below a folder, whatever the filters say.
func (e *Estate) Below(dir string) ([]*Unit, error) {
	listing, err := e.search(dir)
	return e.Units(listing.Units), err
}

// Everywhere searches the whole repository.
func (e *Estate) Everywhere() (Listing, error) {
	below, err := e.Below(e.Dir)
	if err != nil {
		return Listing{}, err
	}
	return e.search(e.Root(below))
}

// IsUnitFile reports whether a file of that name makes its folder a unit.
func (e *Estate) IsUnitFile(name string) bool {
	return slices.Contains([]string{"terragrunt.hcl", "terragrunt.hcl.json", e.reader.ConfigName}, name)
}

// search goes where Terragrunt does: into hidden folders too, and through no link.
func (e *Estate) search(top string) (Listing, error) {
	e.mu.Lock()
	listing, seen := e.listings[top]
	e.mu.Unlock()
	if seen {
		return listing, nil
	}
	ignored := sync.OnceValue(func() []string {
		paths, _ := git.Ignored(e.reader.Ctx(), top)
		return paths // outside git there are none
	})
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		dir := filepath.Dir(path)
		switch {
		case err != nil && path == top:
			return err
		case err != nil:
		case entry.IsDir() && path != top && e.passesOver(top, path, ignored):
			return fs.SkipDir
		case entry.IsDir():
		case entry.Name() == unitconfig.StackFile:
			listing.Stacks = append(listing.Stacks, dir)
		case entry.Name() == RemovalsFile:
			listing.Removals = append(listing.Removals, dir)
		case e.IsUnitFile(entry.Name()) && e.reader.ConfigFile(dir) == path:
			listing.Units = append(listing.Units, dir)
		}
		return e.reader.Ctx().Err()
	})
	if err != nil {
		return Listing{}, err
	}
	slices.Sort(listing.Units)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.listings[top] = listing
	return listing, nil
}

// passesOver also leaves out a hidden folder that this run of Terragrunt does not see, if it is no part of the
// repository. It then holds tools, or another checkout of the same units.
func (e *Estate) passesOver(top, dir string, ignored func() []string) bool {
	name := filepath.Base(dir)
	switch {
	case name == ".git" || name == ".terraform" || name == terragrunt.CacheDir || terragrunt.IsDownload(dir):
		return true
	case !strings.HasPrefix(name, ".") || name == unitconfig.StackDir || Within(e.Dir, dir) || Within(dir, e.Dir):
		return false
	}
	if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
		return true
	}
	return slices.Contains(ignored(), strings.TrimPrefix(dir, top+"/")+"/")
}
