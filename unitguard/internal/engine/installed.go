package engine

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
)

// LockFile is the dependency lock file.
const LockFile = ".terraform.lock.hcl"

// ModuleDirs maps the key of each module call to the folder that init has given it. The root module's key is "".
// It starts from the calls in the code, since init's list keeps those that are gone.
func (e Engine) ModuleDirs() (map[string]string, error) {
	var list struct{ Modules []struct{ Key, Dir string } }
	err := ReadJSON(filepath.Join(e.DataDir(), "modules", "modules.json"), &list)
	installed := map[string]string{}
	for _, module := range list.Modules {
		installed[module.Key] = module.Dir
		if !filepath.IsAbs(module.Dir) {
			installed[module.Key] = filepath.Join(e.Dir, module.Dir)
		}
	}
	dirs := map[string]string{"": e.Dir}
	for keys := []string{""}; len(keys) > 0 && len(installed) > 0; keys = keys[1:] {
		module, _ := ReadModule(dirs[keys[0]], AnyEngine) // the engine reports one that cannot be read
		for _, call := range module.Calls {
			if key := strings.TrimPrefix(keys[0]+"."+call, "."); installed[key] != "" {
				dirs[key], keys = installed[key], append(keys, key)
			}
		}
	}
	return dirs, err
}

// Mentions reports whether any file of those modules holds the word.
func Mentions(word string, moduleDirs ...string) bool {
	return slices.ContainsFunc(moduleDirs, func(dir string) bool {
		entries, _ := os.ReadDir(dir) // a remote module may not be on this disk
		return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
			if !IsModuleFile(entry.Name()) {
				return false
			}
			text, _ := os.ReadFile(filepath.Join(dir, entry.Name())) // the engine reports one that cannot be read
			return bytes.Contains(text, []byte(word))
		})
	})
}

// LockedVersions is the same for two dependency lock files that choose the same versions. Their checksums may differ,
// since init adds those of its own platform.
func LockedVersions(text []byte) string {
	schema := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "provider", LabelNames: []string{"address"}}}}
	content, _, _ := parse("", text).PartialContent(schema)
	versions := map[string]string{}
	for _, block := range content.Blocks {
		for _, version := range attributes(block.Body, "version") {
			versions[block.Labels[0]] = string(version.Expr.Range().SliceBytes(text))
		}
	}
	return fmt.Sprint(versions)
}
