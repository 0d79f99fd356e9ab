package gather

import (
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/glance"
)

const stackDir = ".terragrunt-stack"

// droppedUnit checks, at each level of nesting, that the stack file still declares what was generated from it.
func (h *Hook) droppedUnit() error {
	parts := strings.Split(h.Facts.Dir, "/"+stackDir+"/")
	for level := 1; level < len(parts); level++ {
		file := filepath.Join(strings.Join(parts[:level], "/"+stackDir+"/"), glance.StackFile)
		paths, known := glance.StackPaths(filepath.Dir(file))
		if !known && exists(file) {
			var err error
			if paths, err = h.second.StackPaths(file); err != nil {
				return err
			}
		}
		if !slices.ContainsFunc(paths, func(path string) bool { _, is := below(parts[level], path); return is }) {
			h.Facts.DroppedFrom = file
			return nil
		}
	}
	return nil
}

// mayDeclare reports whether there may be a unit at the path below dir, which leaves out .terragrunt-stack.
func mayDeclare(dir, path string) bool {
	if path == "" {
		return exists(filepath.Join(dir, "terragrunt.hcl")) || exists(filepath.Join(dir, "terragrunt.hcl.json"))
	}
	if first, rest, _ := strings.Cut(path, "/"); exists(filepath.Join(dir, first)) &&
		mayDeclare(filepath.Join(dir, first), rest) {
		return true
	}
	declared, known := glance.StackPaths(dir)
	if !known {
		return exists(filepath.Join(dir, glance.StackFile))
	}
	return slices.ContainsFunc(declared, func(prefix string) bool {
		rest, is := below(path, prefix)
		generated := filepath.Join(dir, stackDir, prefix)
		return is && (!exists(generated) || mayDeclare(generated, rest))
	})
}

func below(path, prefix string) (rest string, is bool) {
	rest, is = strings.CutPrefix(path+"/", filepath.Clean(prefix)+"/")
	return strings.TrimSuffix(rest, "/"), is
}
