// Package cache knows which files Terragrunt put in a unit's cache, and whether they are still its own.
//
// Terragrunt never removes a file that it generated, or that an older version of a remote module had.
package cache

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"unitguard/internal/engine"
	"unitguard/internal/terragrunt"
)

const (
	ledgerFile = ".unitguard-files"
	// KeptDir holds a copy of each file that was removed or renewed.
	KeptDir = ".unitguard-kept"
)

// ledger is what the guard saw in a cache. Paths are relative to the root of the download.
type ledger struct {
	Version               string
	Generated, Downloaded []string
	// Signed lists the files that have Terragrunt's signature but are part of the source.
	Signed []string
	// Digests has those of the generated and downloaded files whose text is known to be Terragrunt's.
	Digests map[string]string
}

// Generated is a file that the configuration generates now.
type Generated struct {
	// Path is absolute.
	Path string
	// Contents is the block's text, or nil if that is not known.
	Contents     *string
	Kept, Signed bool
}

// Cache is the download that a unit's engine runs in.
type Cache struct {
	UnitDir, WorkDir string
	// Started is when this run of Terragrunt began. A file that was written since is no leftover.
	Started   time.Time
	Generated []Generated
	// HooksRanFirst means that a hook of the user's may have changed a file since Terragrunt generated it.
	HooksRanFirst bool
	// Source lends the root of the module's source, as an empty cache would get it.
	Source func(read func(root string) error) error

	root, subdir string
	remote       bool
	before, now  ledger
}

// Root returns the root of the download that holds workDir.
func Root(workDir string) string {
	for dir := workDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if exists(filepath.Join(dir, terragrunt.VersionFile)) {
			return dir
		}
	}
	return workDir
}

// Beside names a file of ours for the download that holds workDir. It is outside the module, which may hash its files.
func Beside(workDir, name string) string {
	root := Root(workDir)
	if !exists(filepath.Join(root, terragrunt.VersionFile)) { // the folder above is not Terragrunt's
		return filepath.Join(root, name)
	}
	return filepath.Join(filepath.Dir(root), name+"-"+filepath.Base(root))
}

func (c *Cache) open() error {
	c.root = Root(c.WorkDir)
	c.subdir, _ = filepath.Rel(c.root, c.WorkDir) // one holds the other
	version, err := os.ReadFile(c.path(terragrunt.VersionFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	c.remote = err == nil && !exists(c.path(terragrunt.SourceManifest))
	c.now = ledger{Version: string(version), Digests: map[string]string{}}
	if exists(c.path(ledgerFile)) { // an earlier release has left it there
		return engine.ReadJSON(c.path(ledgerFile), &c.before)
	}
	return engine.ReadJSON(Beside(c.root, ledgerFile), &c.before)
}

// Remember notes what is in the cache now. Inspect must have run.
// It also moves what an earlier release kept inside the module.
func (c *Cache) Remember() error {
	if exists(c.path(KeptDir)) && !exists(Beside(c.root, KeptDir)) {
		if err := os.Rename(c.path(KeptDir), Beside(c.root, KeptDir)); err != nil {
			return err
		}
	}
	return errors.Join(os.RemoveAll(c.path(ledgerFile)), engine.WriteJSON(Beside(c.root, ledgerFile), c.now))
}

// Repair removes or renews a file that is Terragrunt's own, and keeps a copy.
func (c *Cache) Repair(file Leftover) error {
	path, _ := filepath.Rel(c.root, file.Path) // it was made from the two
	// The suffix hides the copy from Terragrunt's search for .tf files.
	kept := filepath.Join(Beside(c.root, KeptDir), time.Now().UTC().Format("20060102-150405.000000"), path+".kept")
	if err := errors.Join(os.MkdirAll(filepath.Dir(kept), 0o700), os.Rename(file.Path, kept)); err != nil {
		return err
	}
	if file.Renewed == nil {
		return nil
	}
	return os.WriteFile(file.Path, file.Renewed, 0o644)
}

// ErroredState returns the path of a state that the engine could not write to its backend, or "".
// It also looks in the caches of the unit's earlier sources and paths.
func ErroredState(unitDir, workDir string) (string, error) {
	root := Root(workDir)
	subdir, _ := filepath.Rel(root, workDir) // one holds the other
	caches := map[string]string{filepath.Dir(root): "*", filepath.Join(unitDir, terragrunt.CacheDir): "*/*"}
	for dir, pattern := range caches {
		downloads, err := fs.Glob(os.DirFS(dir), pattern)
		if err != nil {
			return "", err
		}
		for _, download := range downloads {
			if path := filepath.Join(dir, download, subdir, "errored.tfstate"); exists(path) {
				return path, nil
			}
		}
	}
	return "", nil
}

func (c *Cache) path(parts ...string) string {
	return filepath.Join(append([]string{c.root}, parts...)...)
}

// eachFile leaves out hidden files and folders, state and locks.
func eachFile(root string, visit func(path string) error) error {
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case strings.HasPrefix(entry.Name(), ".") || !entry.Type().IsRegular() || engine.IsStateFile(path):
			return nil
		}
		return visit(path)
	})
}

func signed(text []byte) bool {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	return bytes.Contains(first, []byte(terragrunt.Signature))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
