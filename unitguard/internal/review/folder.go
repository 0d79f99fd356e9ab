package review

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"unitguard/internal/engine"
)

// The contents of a review's folder.
const (
	reviewFile = "review.json"
	logFile    = "terragrunt.log"
	plansDir   = "plans"
	scratchDir = "scratch"
)

const format = 1

// Review is the folder that `unitguard plan` writes and `unitguard apply` reads.
type Review struct {
	Format   int
	Teardown bool
	// Args go to Terragrunt in every round.
	Args      []string
	HasStacks bool
	Units     []Unit
	Warnings  []string
	// Digests maps each ready unit to the digest of the plan that was shown.
	Digests map[string]string
	// Outputs maps each unit to the names of the outputs that it will have.
	Outputs map[string][]string

	dir     string
	secrets []string
}

// New empties the folder of an earlier review. It leaves a folder that holds anything else alone.
func New(dir string, teardown bool, args []string) (*Review, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if len(entries) > 0 && !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == reviewFile }) {
		return nil, fmt.Errorf("%s holds other files; give --out a new or empty folder", dir)
	}
	r := &Review{
		Format: format, Teardown: teardown, Args: args, dir: dir,
		Digests: map[string]string{}, Outputs: map[string][]string{},
	}
	err = errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700))
	for _, name := range []string{plansDir, logFile, "summary.md", "summary.json"} {
		err = errors.Join(err, os.RemoveAll(r.path(name)))
	}
	return r, errors.Join(err, engine.WriteJSON(r.path(reviewFile), r))
}

// Open reads a review that was made here or in another checkout.
func Open(dir string) (*Review, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	r := &Review{dir: dir}
	if err := engine.ReadJSON(r.path(reviewFile), r); err != nil {
		return nil, err
	}
	if r.Format != format || len(r.Units) == 0 {
		return nil, fmt.Errorf("%s holds no finished plan; run `unitguard plan --out` with that folder", dir)
	}
	return r, os.Chmod(dir, 0o700)
}

func (r *Review) path(parts ...string) string {
	return filepath.Join(append([]string{r.dir}, parts...)...)
}

// planFile has a flat name: `terragrunt stack clean` would delete a .terragrunt-stack folder here too.
func (r *Review) planFile(unit string) string {
	return r.path(plansDir, "unit-"+url.PathEscape(unit)+".tfplan")
}

// keep moves a ready plan out of the scratch folder, where the others are left to be deleted.
func (r *Review) keep(unit string) (err error) {
	made := r.path(scratchDir, plansDir, unit, "tfplan.tfplan")
	if err := errors.Join(os.MkdirAll(r.path(plansDir), 0o700), os.Rename(made, r.planFile(unit))); err != nil {
		return err
	}
	r.Digests[unit], err = r.digest(unit)
	return err
}

func (r *Review) digest(unit string) (string, error) {
	plan, err := os.ReadFile(r.planFile(unit))
	return fmt.Sprintf("%x", sha256.Sum256(plan)), err
}

func (r *Review) save() error {
	summary := struct {
		Units    []Unit   `json:"units"`
		Destroy  bool     `json:"destroy"`
		Warnings []string `json:"warnings,omitempty"`
	}{r.Units, r.Teardown, r.Warnings}
	return errors.Join(
		engine.WriteJSON(r.path(reviewFile), r),
		engine.WriteJSON(r.path("summary.json"), summary),
		os.WriteFile(r.path("summary.md"), []byte(r.markdown()), 0o600),
	)
}

// With lists the paths of the units that have the status.
func (r *Review) With(status Status) (paths []string) {
	for _, unit := range r.Units {
		if unit.Status == status {
			paths = append(paths, unit.Path)
		}
	}
	return paths
}
