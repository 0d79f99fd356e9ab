package glance

import (
	"path/filepath"
	"slices"
)

// StackFile is the name of the file that declares an explicit stack.
const StackFile = "terragrunt.stack.hcl"

// StackPaths lists the paths of the units and stacks that the stack file in dir declares.
func StackPaths(dir string) (paths []string, known bool) {
	f := load(filepath.Join(dir, StackFile), dir, 0)
	if f == nil || len(f.includes) > 0 || exists(filepath.Join(dir, "terragrunt.autoinclude.stack.hcl")) {
		return nil, false
	}
	for _, block := range slices.Concat(blocks(f.body, "unit"), blocks(f.body, "stack")) {
		path, known := f.text(block.Body, "path")
		if !known {
			return nil, false
		}
		paths = append(paths, filepath.Clean(path))
	}
	return paths, true
}
