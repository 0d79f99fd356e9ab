package session

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/cache"
	"unitguard/internal/digest"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/review/folder"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
	"unitguard/internal/unitrun"
)

// maxCarried is how many bytes of built files travel with one unit's plan.
const maxCarried = 256 << 20

// Pack copies the files that were built in the unit's cache into the review. Above the limit it only describes them.
func Pack(u *estate.Unit, e engine.Engine, plans folder.Plans) ([]folder.File, error) {
	root := cache.Root(e.Dir)
	var files []folder.File
	paths, err := builtFiles(u, e)
	for _, path := range paths {
		file, describeErr := describeFile(root, path)
		files, err = append(files, file), errors.Join(err, describeErr)
	}
	if err != nil || size(files) > maxCarried {
		return files, err
	}
	for _, file := range files {
		if file.Link == "" {
			err = errors.Join(err, plans.KeepFile(filepath.Join(root, file.Path), file))
		}
	}
	return files, err
}

func size(files []folder.File) (total int64) {
	for _, file := range files {
		total += file.Size
	}
	return total
}

// builtFiles lists what was written in the download after Terragrunt fetched it, and in a module after init did.
func builtFiles(u *estate.Unit, e engine.Engine) (paths []string, err error) {
	root, modules := cache.Root(e.Dir), filepath.Join(e.DataDir(), "modules")
	generated, _ := u.Config.Generated()
	fetches := map[string]string{root: terragrunt.VersionFile, modules: "modules.json"}
	for _, dir := range slices.Sorted(maps.Keys(fetches)) {
		fetched := cache.ChangedAt(filepath.Join(dir, fetches[dir]))
		if fetched.IsZero() || !estate.Within(root, dir) {
			continue
		}
		err = errors.Join(err, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			isOurs := path != dir && (isToolsOwn(entry) || path == e.DataDir())
			switch {
			case err != nil:
				return err
			case entry.IsDir() && isOurs:
				return fs.SkipDir
			case !entry.Type().IsRegular() && entry.Type() != fs.ModeSymlink, isOurs, !cache.ChangedAt(path).After(fetched):
			case engine.IsModuleFile(path), state.IsFile(path), unitrun.IsGenerated(generated, e.Dir, path):
			case !cache.IsUnitsOwn(u.Dir, e.Dir, path):
				paths = append(paths, path)
			}
			return nil
		}))
	}
	return paths, err
}

// Lock returns the text of the dependency lock file. A module with no provider has none.
func (c *Call) Lock() []byte {
	text, _ := os.ReadFile(filepath.Join(c.Engine.Dir, engine.LockFile))
	return text
}

func isToolsOwn(entry fs.DirEntry) bool {
	if entry == nil {
		return false
	}
	name := entry.Name()
	return name == ".git" || name == engine.LockFile || name == ".terraform" ||
		strings.HasPrefix(name, ".terragrunt") || strings.HasPrefix(name, ".unitguard")
}

func describeFile(root, path string) (file folder.File, err error) {
	info, err := os.Lstat(path)
	if err != nil {
		return file, err
	}
	file.Path, _ = filepath.Rel(root, path) // one holds the other
	file.Mode = info.Mode().Perm()
	if info.Mode().Type() == fs.ModeSymlink {
		file.Link, err = os.Readlink(path)
	} else {
		file.Size = info.Size()
		file.Digest, err = digest.OfFile(path)
	}
	return file, err
}

func isPresent(root string, file folder.File) bool {
	now, err := describeFile(root, filepath.Join(root, file.Path))
	return err == nil && now.Digest == file.Digest && now.Link == file.Link
}

// CheckCarried refuses a plan whose built files are neither in the review nor in the unit's cache.
func CheckCarried(u *estate.Unit, entry *folder.Unit, plans folder.Plans) error {
	total := size(entry.Built)
	for _, file := range entry.Built {
		copied, _ := digest.OfFile(plans.Copy(file)) // it is "" for one that is missing
		switch {
		case copied == file.Digest, isPresent(cache.Root(u.LastWorkDir(u.Dir)), file):
		case total > maxCarried:
			return fmt.Errorf("planning %s built %d MB of files, such as %s, and a review carries at most %d MB for a "+
				"unit; apply it in the checkout that planned it", u.Path, total>>20, file.Path, maxCarried>>20)
		default:
			return fmt.Errorf("the review lacks %s, which planning %s built", file.Path, u.Path)
		}
	}
	return nil
}

// Unpack gives the unit's cache the built files, and the provider versions unless it has chosen some.
func (c *Call) Unpack() error {
	entry := c.Entry()
	dir := cache.Root(c.Engine.Dir)
	fetched := cache.ChangedAt(filepath.Join(dir, terragrunt.VersionFile))
	if fetched.IsZero() {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	if lock := filepath.Join(c.Engine.Dir, engine.LockFile); entry.Lock != "" && cache.ChangedAt(lock).IsZero() {
		err = os.WriteFile(lock, []byte(entry.Lock), 0o644)
	}
	for _, file := range entry.Built {
		path := filepath.Join(dir, file.Path)
		written := cache.ChangedAt(path)
		isRebuilt := written.After(c.since) && written.After(fetched) && !cache.IsUnitsOwn(c.Unit.Dir, c.Engine.Dir, path)
		// init would take a module's folder for one that it has fetched.
		isEarly := c.command == "init" && estate.Within(c.Engine.DataDir(), path)
		if !isRebuilt && !isEarly && !state.IsFile(path) && !isPresent(dir, file) {
			err = errors.Join(err, c.Session.Folder.Plans(c.Record.Hidden).Restore(root, file))
		}
	}
	return errors.Join(err, root.Close())
}

// HoldProviders gives the cache the lock file that the unit was planned with, since a saved plan is applied with no
// other. It installs those versions where the cache has others.
func (c *Call) HoldProviders() error {
	planned, now := []byte(c.Entry().Lock), c.Lock()
	if len(planned) == 0 || bytes.Equal(planned, now) {
		return nil
	}
	err := os.WriteFile(filepath.Join(c.Engine.Dir, engine.LockFile), planned, 0o644)
	if err != nil || engine.LockedVersions(planned) == engine.LockedVersions(now) {
		return err
	}
	if result := c.Ask("init", "-input=false", "-backend=false", "-get=false"); result.Code != 0 {
		return fmt.Errorf("the provider versions that %s was planned with cannot be installed: %s",
			c.Unit.Path, c.Session.Secrets.Explain(string(result.Stderr)))
	}
	return nil
}
