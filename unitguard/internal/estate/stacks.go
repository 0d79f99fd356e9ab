package estate

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/unitconfig"
)

// GenerateStacks generates the units of the stacks below the estate's folder, if there are any.
// It must come before any unit is read.
func (e *Estate) GenerateStacks() error {
	listing, err := e.search(e.Dir)
	if err != nil || len(listing.Stacks) == 0 {
		return err
	}
	delete(e.listings, e.Dir)
	return e.Terragrunt.GenerateStacks(e.reader.Ctx())
}

// Origin is a stack file, and the block in it that generates a unit or a stack.
type Origin struct {
	Stack *unitconfig.Unit
	unitconfig.Component
}

// Origins lists the blocks that the unit is generated from, the innermost first.
// dropped means that it was generated, and that no stack file declares it any more.
func (u *Unit) Origins() (origins []Origin, dropped bool, err error) {
	return OriginsOf(u.Dir, u.Estate.Root(nil), u.Estate.Stack)
}

// OriginsOf is Origins for the unit in a folder below root. read reads the stack file in a folder.
func OriginsOf(
	unitDir, root string,
	read func(dir string) (*unitconfig.Unit, error),
) (origins []Origin, dropped bool, err error) {
	generated := unitDir
	for dir := filepath.Dir(unitDir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, unitconfig.StackFile)); err != nil {
			continue
		}
		stack, err := read(dir)
		if err != nil {
			return nil, false, err
		}
		components := stack.Components()
		holds := func(c unitconfig.Component) bool { return Within(c.Dir, generated) }
		if i := slices.IndexFunc(components, holds); i >= 0 {
			origins, generated = append(origins, Origin{stack, components[i]}), dir
		}
	}
	rest, _ := filepath.Rel(root, generated) // both are absolute
	isInStackDir := slices.Contains(strings.Split(rest, "/"), unitconfig.StackDir)
	return origins, isInStackDir || len(origins) == 0 && WasGenerated(unitDir), nil
}

// WasGenerated knows a unit with no_dot_terragrunt_stack by Terragrunt's list of the files that it copied there.
func WasGenerated(unitDir string) bool {
	manifest, _ := os.ReadFile(filepath.Join(unitDir, ".terragrunt-stack-manifest")) // most units have none
	return strings.Contains(string(manifest), unitDir+"/")
}

// Stack reads the stack file in dir, once.
func (e *Estate) Stack(dir string) (*unitconfig.Unit, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stacks[dir] == nil {
		e.stacks[dir] = e.reader.Stack(dir)
	}
	return e.stacks[dir].Unit()
}

// Dropped reports whether the unit was generated, and no stack file declares it any more.
func (u *Unit) Dropped() bool {
	_, dropped, _ := u.Origins() // a stack file that cannot be read drops nothing
	return dropped
}
