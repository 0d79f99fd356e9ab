package gather

import (
	"io/fs"
	"os"
	"path/filepath"
)

// erroredState also looks in the caches of the unit's earlier sources and paths.
func (h *Hook) erroredState() error {
	for dir, pattern := range map[string]string{
		filepath.Dir(h.cache.root): "*", filepath.Join(h.Facts.Dir, ".terragrunt-cache"): "*/*",
	} {
		downloads, err := fs.Glob(os.DirFS(dir), pattern)
		if err != nil {
			return err
		}
		for _, download := range downloads {
			if path := filepath.Join(dir, download, h.cache.subdir, "errored.tfstate"); exists(path) {
				h.Facts.ErroredState = path
			}
		}
	}
	return nil
}
