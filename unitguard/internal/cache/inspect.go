package cache

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"unitguard/internal/digest"
	"unitguard/internal/engine"
	"unitguard/internal/terragrunt"
)

// Leftover is a file that an empty cache would not get, or would get with another text.
type Leftover struct {
	Path string
	// Own means that the file is still, byte for byte, what Terragrunt put there. No other may be repaired.
	Own bool
	// Renewed is the text that an empty cache would get, or nil if it would get no such file.
	Renewed []byte
}

// Inspect finds the leftovers. It changes nothing.
func (c *Cache) Inspect() ([]Leftover, error) {
	if err := c.open(); err != nil {
		return nil, err
	}
	leftovers, err := c.inspectGenerated()
	if err != nil {
		return nil, err
	}
	suspects, err := c.suspects()
	if err != nil || len(suspects) == 0 {
		return leftovers, err
	}
	return leftovers, c.Source(func(source string) error {
		for _, path := range suspects {
			file, isLeftover, err := c.judge(path, source)
			if err != nil {
				return err
			} else if isLeftover {
				leftovers = append(leftovers, file)
			}
		}
		if c.remote && c.before.Version != c.now.Version {
			return c.noteDownloaded(source, func(string) bool { return true })
		}
		return nil
	})
}

// inspectGenerated notes what Terragrunt generates now, and finds what if_exists = "skip" has kept from earlier.
func (c *Cache) inspectGenerated() (leftovers []Leftover, err error) {
	for _, file := range c.Generated {
		path, _ := filepath.Rel(c.root, file.Path) // both are absolute
		text, err := os.ReadFile(file.Path)
		if !filepath.IsLocal(path) || engine.IsStateFile(path) || errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		header, body := []byte{}, text
		if file.Signed && signed(text) {
			header, body, _ = bytes.Cut(text, []byte("\n"))
			header = append(slices.Clone(header), '\n')
		}
		current := file.Contents != nil && (signed(text) || !file.Signed) &&
			bytes.Equal(hclwrite.Format(body), hclwrite.Format([]byte(*file.Contents)))
		own := c.before.Digests[path] == digest.Of(text) && slices.Contains(c.before.Generated, path)
		switch {
		case file.Kept && (c.inUnitDir(path) || !current && !own && (!signed(text) || c.writtenNow(path))):
			continue // the module's own file, which the block leaves alone on purpose
		case file.Kept && !current && file.Contents != nil:
			renewed := slices.Concat(header, []byte(*file.Contents))
			leftovers = append(leftovers, Leftover{file.Path, own, renewed})
			if own {
				c.now.Digests[path] = digest.Of(renewed)
			}
		case current || own || file.Contents == nil && !c.HooksRanFirst && c.writtenNow(path):
			c.now.Digests[path] = digest.Of(text)
		}
		c.now.Generated = append(c.now.Generated, path)
	}
	return leftovers, nil
}

// suspects lists the files that an earlier run may have left.
func (c *Cache) suspects() ([]string, error) {
	suspects := map[string]bool{}
	for _, path := range c.before.Generated {
		// Without a digest, only a file that the engine reads by itself is worth a refusal.
		suspects[path] = c.before.Digests[path] != "" || isEngines(path)
	}
	entries, err := os.ReadDir(c.WorkDir)
	newVersion := c.remote && c.before.Version != c.now.Version
	for _, entry := range entries {
		path := filepath.Join(c.subdir, entry.Name())
		if !entry.Type().IsRegular() || !isEngines(path) || slices.Contains(c.now.Generated, path) {
			continue
		}
		text, readErr := os.ReadFile(c.path(path))
		err = errors.Join(err, readErr)
		switch {
		case signed(text) && (c.writtenNow(path) || !newVersion && slices.Contains(c.before.Signed, path)):
			c.now.Signed = append(c.now.Signed, path)
		case signed(text), newVersion && c.before.Version == "" && engine.IsModuleFile(path):
			suspects[path] = true
		}
	}

	if newVersion { // Terragrunt unpacks it over the old one
		for _, path := range c.before.Downloaded {
			suspects[path] = true
		}
		end := ChangedAt(c.path(terragrunt.VersionFile))
		err = errors.Join(err, c.noteDownloaded(c.root, func(path string) bool {
			return c.writtenNow(path) && !ChangedAt(c.path(path)).After(end)
		}))
	} else {
		c.now.Downloaded = c.before.Downloaded
		for _, path := range c.before.Downloaded {
			if !slices.Contains(c.now.Generated, path) && !suspects[path] {
				c.now.Digests[path] = c.before.Digests[path]
			}
		}
	}
	maps.DeleteFunc(suspects, func(path string, suspect bool) bool {
		return !suspect || !filepath.IsLocal(path) || engine.IsStateFile(path) || !exists(c.path(path)) ||
			slices.Contains(c.now.Generated, path) || c.writtenNow(path)
	})
	return slices.Sorted(maps.Keys(suspects)), err
}

func (c *Cache) noteDownloaded(root string, wanted func(path string) bool) error {
	c.now.Downloaded = nil
	return eachFile(root, func(path string) error {
		if !wanted(path) {
			return nil
		}
		text, err := os.ReadFile(filepath.Join(root, path))
		c.now.Downloaded = append(c.now.Downloaded, path)
		if !slices.Contains(c.now.Generated, path) {
			c.now.Digests[path] = digest.Of(text)
		}
		return err
	})
}

// judge compares a suspect with the module's source and the unit's folder.
func (c *Cache) judge(path, source string) (file Leftover, isLeftover bool, err error) {
	text, err := os.ReadFile(c.path(path))
	if err != nil {
		return file, false, err
	}
	file = Leftover{Path: c.path(path), Own: c.before.Digests[path] == digest.Of(text)}
	inUnit, _ := filepath.Rel(c.subdir, path) // both are relative
	for _, origin := range []string{filepath.Join(source, path), filepath.Join(c.UnitDir, inUnit)} {
		if should, err := os.ReadFile(origin); err == nil {
			file.Renewed = append([]byte{}, should...)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return file, false, err
		}
	}
	if signed(file.Renewed) {
		c.now.Signed = append(c.now.Signed, path)
	}
	wasGenerated := signed(text) || slices.Contains(c.before.Generated, path)
	return file, file.Renewed == nil || wasGenerated && !bytes.Equal(text, file.Renewed), nil
}

// writtenNow reports whether this run wrote the file, so that an empty cache would have got it too.
func (c *Cache) writtenNow(path string) bool { return !ChangedAt(c.path(path)).Before(c.Started) }

func (c *Cache) inUnitDir(path string) bool {
	inUnit, _ := filepath.Rel(c.subdir, path) // both are relative
	return exists(filepath.Join(c.UnitDir, inUnit))
}

func isEngines(path string) bool {
	isVarFile, _ := engine.IsVarFile(path)
	return isVarFile || engine.IsModuleFile(path)
}
