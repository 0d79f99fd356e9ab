package preview

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/cache"
	"unitguard/internal/engine"
	"unitguard/internal/lazy"
	"unitguard/internal/terragrunt"
)

// protection finds prevent_destroy in HCL and in JSON.
var protection = lazy.Regexp(`(\bprevent_destroy"?\s*[=:]\s*)true\b`)

// Scratch is a copy of a unit's whole download, beside it, so that every relative path leads where it did.
type Scratch struct {
	// Dir is the value for the engine's -chdir.
	Dir string

	root string
}

// New copies the download that the engine runs in. expressions has what Expression returns, by variable.
// With unprotected, no resource in the copy has prevent_destroy. The caller removes the copy, even after an error.
func New(e engine.Engine, expressions map[string]string, unprotected bool) (Scratch, error) {
	download := cache.Root(e.Dir)
	s := Scratch{root: filepath.Join(filepath.Dir(download), ".preview-"+filepath.Base(download))}
	s.Dir = s.root + strings.TrimPrefix(e.Dir, download)
	if err := s.Remove(); err != nil { // a run that was killed has left one
		return s, err
	}
	providers := filepath.Join(e.DataDir(), "providers")
	err := filepath.WalkDir(download, func(path string, entry fs.DirEntry, err error) error {
		copied := s.root + strings.TrimPrefix(path, download)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == terragrunt.CacheDir) && path != download:
			return fs.SkipDir
		case entry.IsDir() && path == providers: // they are large, and a plan only runs them
			return cmp.Or(os.Symlink(path, copied), fs.SkipDir)
		case entry.IsDir():
			return os.Mkdir(copied, 0o700)
		case strings.HasPrefix(entry.Name(), ".terragrunt-") && !strings.HasSuffix(entry.Name(), ".json"):
			return nil // with these, the copy would pass for a download
		case engine.IsModuleFile(path) && (unprotected && entry.Type().IsRegular() || filepath.Dir(path) == e.Dir):
			text, err := os.ReadFile(path)
			if filepath.Dir(path) == e.Dir {
				text = rewrite(path, text, expressions)
			}
			if unprotected {
				text = protection().ReplaceAll(text, []byte("${1}false"))
			}
			return errors.Join(err, os.WriteFile(copied, text, 0o600))
		}
		return copyFile(path, copied, entry)
	})
	if err != nil || len(expressions) == 0 {
		return s, err
	}
	locals := "locals {\n"
	for _, name := range slices.Sorted(maps.Keys(expressions)) {
		locals += fmt.Sprintf("  %s = %s\n", localFor(name), expressions[name])
	}
	return s, os.WriteFile(filepath.Join(s.Dir, "unitguard_preview.tf"), []byte(locals+"}\n"), 0o600)
}

func copyFile(from, to string, entry fs.DirEntry) error {
	if entry.Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		return errors.Join(err, os.Symlink(target, to))
	}
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	text, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, text, info.Mode().Perm()))
}

// IsNamedIn reports whether a plan shows the copy's own path, as it does after abspath(). The final plan will not.
func (s Scratch) IsNamedIn(printed []byte) bool {
	return bytes.Contains(printed, []byte(filepath.Base(s.root)))
}

// Remove deletes the copy, with all that a plan has written there.
func (s Scratch) Remove() error { return os.RemoveAll(s.root) }
