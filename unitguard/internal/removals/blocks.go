package removals

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/estate"
	"unitguard/internal/suggest"
)

// Fate is what becomes of a unit.
type Fate int

// The fates.
const (
	Unsaid Fate = iota
	Destroyed
	Kept
	Moved
)

// Block is one removed or moved block. Its paths are absolute.
type Block struct {
	// Place is its file and its line, and Dir the folder of that file.
	Place, Dir string
	Fate       Fate
	From, To   string
}

// Blocks is those of several files.
type Blocks []Block

// covers takes only the unit itself where that moves into a folder of its own, since its new path is below its old one.
func (b Block) covers(dir string) bool {
	if b.Fate == Moved && estate.Within(b.From, b.To) {
		return dir == b.From
	}
	return estate.Within(b.From, dir)
}

// forUnit returns the block as it would read for the unit in dir alone.
func (b Block) forUnit(dir string) Block {
	if b.Fate == Moved {
		b.To += strings.TrimPrefix(dir, b.From)
	}
	b.From = dir
	return b
}

// Name spells a path as the block's file does.
func (b Block) Name(dir string) string {
	name, _ := filepath.Rel(b.Dir, dir) // both are absolute
	return name
}

// For follows the blocks from the unit in dir, and returns the last one. Its fate is Unsaid if there is none.
func (bs Blocks) For(dir string) (last Block, err error) {
	for range len(bs) + 1 {
		next, err := bs.step(dir)
		switch {
		case err != nil || next.Fate == Unsaid:
			return last, err
		case next.Fate != Moved:
			return next, nil
		}
		last, dir = next, next.To
	}
	return last, fmt.Errorf("%s: the moved blocks lead in a circle", last.Place)
}

func (bs Blocks) step(dir string) (found Block, err error) {
	for _, b := range bs {
		if !b.covers(dir) {
			continue
		}
		own := b.forUnit(dir)
		if found.Fate != Unsaid && (own.Fate != found.Fate || own.To != found.To) {
			return found, fmt.Errorf("%s and %s disagree about %s. Keep one of them", found.Place, b.Place, b.Name(dir))
		}
		found = own
	}
	return found, nil
}

// Sources lists the folders that moved blocks lead from to dir. No chain takes a block twice.
func (bs Blocks) Sources(dir string) (found []string) {
	for i, b := range bs {
		source := b.From + strings.TrimPrefix(dir, b.To)
		if b.Fate == Moved && estate.Within(b.To, dir) && b.covers(source) {
			others := slices.Delete(slices.Clone(bs), i, i+1)
			found = slices.Concat(found, []string{source}, others.Sources(source))
		}
	}
	return found
}

// Check returns the first mistake that shows in the blocks themselves, or beside the units that there are.
func (bs Blocks) Check(unitDirs []string) error {
	for _, b := range bs {
		if _, err := bs.For(b.From); err != nil {
			return err
		}
		if i := slices.IndexFunc(unitDirs, b.covers); i >= 0 {
			return fmt.Errorf("%s is for a unit that is gone, and %s is there. Delete the block or the unit",
				b.Place, b.Name(unitDirs[i]))
		}
	}
	return nil
}

// Mistyped asks whether a block was meant for the unit in dir, or is "".
func (bs Blocks) Mistyped(dir string) string {
	for _, b := range bs {
		if question := suggest.Nearest(b.Name(b.From), []string{b.Name(dir)}); question != "" {
			return fmt.Sprintf(" %s names %s.%s", b.Place, b.Name(b.From), question)
		}
	}
	return ""
}
