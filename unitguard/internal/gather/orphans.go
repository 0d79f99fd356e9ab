package gather

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/rules"
)

// orphans looks once in each run of Terragrunt, not once for each unit.
func (h *Hook) orphans() error {
	s, root := h.Facts.State, h.stateRoot()
	if last, _ := os.ReadFile(filepath.Join(root, lastRunFile)); string(last) == h.parent.ID || !h.Facts.Evaluates() {
		return nil
	}
	h.scanned = true
	isOrphan := func(key string) bool { return key != s.Key && !mayDeclare(filepath.Dir(root), key) }
	found := map[string]string{}
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		dir := filepath.Dir(path)
		key, name := strings.TrimPrefix(dir, root+"/"), filepath.Base(path)
		if name != stateFile && name != markerFile || !isOrphan(key) {
			return nil
		}
		deployed, err := deployedLocally(dir)
		if store, _ := readMarker(dir); deployed {
			found[key] = dir
		} else if name == markerFile && !h.emptyInLastStore(dir) {
			found[key] = store + "/" + key + "/" + stateFile
		}
		return err
	})
	if err == nil && s.Store != "" {
		var entries map[string][]rules.Project
		entries, err = h.register()
		project := h.project()
		for key, owners := range entries {
			ours := slices.ContainsFunc(owners, func(owner rules.Project) bool { return !owner.DiffersFrom(project) })
			if found[key] == "" && ours && isOrphan(key) && !h.emptyAt(h.backendAt(key+"/"+stateFile)) {
				found[key] = s.Store + "/" + key + "/" + stateFile
			}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(found)) {
		s.Orphans = append(s.Orphans, rules.Orphan{Key: key, Where: found[key]})
	}
	return err
}
