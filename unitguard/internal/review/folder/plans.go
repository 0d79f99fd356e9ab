package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"unitguard/internal/digest"
	"unitguard/internal/engine"
)

// Plans is the part of the folder that holds the ready plans, and the files that travel with them.
type Plans struct {
	folder *Folder
	dir    string
}

// Plans takes Origin.Hidden.
func (f *Folder) Plans(hidden bool) Plans {
	if hidden {
		return Plans{f, f.Path("." + plansDir)}
	}
	return Plans{f, f.Path(plansDir)}
}

// OutDir is the value for Terragrunt's --out-dir.
func (f *Folder) OutDir() string { return f.Scratch(plansDir) }

// Staged is the file that Terragrunt then names for a unit's plan.
func (f *Folder) Staged(unit string) string { return f.Scratch(plansDir, unit, "tfplan.tfplan") }

// StagedJSON is where a plan's JSON waits until the unit has its status.
func (f *Folder) StagedJSON(unit string) string { return f.Staged(unit) + ".json" }

// KeepJSON moves that out of the scratch folder, and returns its path within the review.
func (p Plans) KeepJSON(unit string) (string, error) {
	path := filepath.Join(p.dir, "unit-"+url.PathEscape(unit)+".json")
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return "", err
	}
	name, _ := filepath.Rel(p.folder.Dir, path) // one holds the other
	return name, os.Rename(p.folder.StagedJSON(unit), path)
}

// planFile has a flat name: `terragrunt stack clean` would delete a .terragrunt-stack folder here too.
func (p Plans) planFile(unit string) string {
	return filepath.Join(p.dir, "unit-"+url.PathEscape(unit)+".tfplan")
}

// Copy is where the text of a file that travels is kept.
func (p Plans) Copy(file File) string {
	return filepath.Join(p.dir, "file-"+url.PathEscape(file.Digest))
}

// KeepFile copies a file that travels into the folder.
func (p Plans) KeepFile(path string, file File) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return engine.WriteFile(p.Copy(file), text)
}

// Restore puts a file that has travelled in its place below root.
func (p Plans) Restore(root *os.Root, file File) error {
	var text []byte
	err := root.MkdirAll(filepath.Dir(file.Path), 0o755)
	if err == nil && file.Link == "" {
		text, err = os.ReadFile(p.Copy(file))
	}
	if err == nil {
		err = root.Remove(file.Path)
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s, which the plan built, cannot be restored: %w", file.Path, err)
	case file.Link != "":
		return root.Symlink(file.Link, file.Path)
	}
	return root.WriteFile(file.Path, text, file.Mode.Perm())
}

// Keep moves a ready plan out of the scratch folder, and returns its digest.
func (p Plans) Keep(unit string) (sum string, err error) {
	staged := p.folder.Staged(unit)
	if err := errors.Join(os.MkdirAll(p.dir, 0o700), os.Chmod(staged, 0o600)); err != nil {
		return "", err
	}
	if err := os.Rename(staged, p.planFile(unit)); err != nil {
		return "", err
	}
	return digest.OfFile(p.planFile(unit))
}

// Stage puts a ready plan where Terragrunt will look for it, if it is still the one that was shown.
func (p Plans) Stage(unit, shown string) error {
	plan, err := os.ReadFile(p.planFile(unit))
	if err != nil || digest.Of(plan) != shown {
		return fmt.Errorf("the plan for %s is missing, or is not the one that was shown", unit)
	}
	staged := p.folder.Staged(unit)
	return errors.Join(os.MkdirAll(filepath.Dir(staged), 0o700), os.WriteFile(staged, plan, 0o600))
}

func (f *Folder) prune(r *Review) (err error) {
	plans := f.Plans(r.Hidden)
	needed := map[string]bool{}
	for _, u := range r.Units {
		needed[f.Path(u.PlanJSON)] = true
		if !u.Is(Ready, Applying) {
			continue
		}
		needed[plans.planFile(u.Path)] = true
		for _, file := range u.Built {
			needed[plans.Copy(file)] = true
		}
	}
	entries, _ := os.ReadDir(plans.dir) // it is made with the first plan
	for _, entry := range entries {
		if path := filepath.Join(plans.dir, entry.Name()); !needed[path] {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
