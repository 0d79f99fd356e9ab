// Package removals reads removed-units.hcl, in which an author says what becomes of a unit that is gone from its path.
package removals

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/estate"
	"unitguard/internal/unitconfig"
)

type file struct {
	Removed []struct {
		From    string    `hcl:"from"`
		Destroy bool      `hcl:"destroy"`
		Range   hcl.Range `hcl:",def_range"`
	} `hcl:"removed,block"`
	Moved []struct {
		From  string    `hcl:"from"`
		To    string    `hcl:"to"`
		Range hcl.Range `hcl:",def_range"`
	} `hcl:"moved,block"`
}

// Above reads the files in dir and in each folder above it, up to the repository's top.
func Above(dir string) (Blocks, error) {
	top, dirs := unitconfig.RepositoryRoot(dir), []string{dir}
	for dir != top && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return In(dirs...)
}

// In reads the files in those folders. A folder need not have one.
func In(dirs ...string) (all Blocks, err error) {
	for _, dir := range dirs {
		text, err := os.ReadFile(filepath.Join(dir, estate.RemovalsFile))
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		blocks, err := parse(dir, text)
		if err != nil {
			return nil, err
		}
		all = append(all, blocks...)
	}
	return all, nil
}

// FileIn names a folder's file from the repository's top, so that a message holds no path of a checkout.
func FileIn(dir string) string {
	path := filepath.Join(dir, estate.RemovalsFile)
	if top := unitconfig.RepositoryRoot(dir); top != "" {
		return strings.TrimPrefix(path, top+"/")
	}
	return path
}

func parse(dir string, text []byte) (blocks Blocks, err error) {
	var f file
	parsed, diags := hclsyntax.ParseConfig(text, FileIn(dir), hcl.InitialPos)
	if !diags.HasErrors() {
		diags = gohcl.DecodeBody(parsed.Body, nil, &f)
	}
	if diags.HasErrors() {
		return nil, diags[0]
	}
	add := func(at hcl.Range, fate Fate, from, to string) {
		block := Block{Place: fmt.Sprintf("%s:%d", at.Filename, at.Start.Line), Dir: dir, Fate: fate}
		block.From = filepath.Join(dir, from)
		if fate == Moved {
			block.To = filepath.Join(dir, to)
		}
		if !filepath.IsLocal(from) || fate == Moved && !filepath.IsLocal(to) {
			err = fmt.Errorf("%s: each path must lead to a folder below this file. Put the block into a %s higher up",
				block.Place, estate.RemovalsFile)
		}
		blocks = append(blocks, block)
	}
	for _, removed := range f.Removed {
		add(removed.Range, map[bool]Fate{true: Destroyed, false: Kept}[removed.Destroy], removed.From, "")
	}
	for _, moved := range f.Moved {
		add(moved.Range, Moved, moved.From, moved.To)
	}
	return blocks, err
}

// Choices returns the three blocks for the unit at that path, ready to paste.
func Choices(path string) string {
	return fmt.Sprintf(`removed {
  from    = %[1]s
  destroy = true # destroy its objects
}

removed {
  from    = %[1]s
  destroy = false # leave its objects and its state alone
}

moved {
  from = %[1]s
  to   = "ITS-NEW-PATH" # move its state there
}`, hclwrite.TokensForValue(cty.StringVal(path)).Bytes())
}
