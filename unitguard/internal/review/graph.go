package review

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/glance"
)

// component is one entry of `terragrunt find`.
type component struct {
	Type, Path   string
	Dependencies []string
	Exclude      struct {
		If           bool
		Actions      []string
		Dependencies bool `json:"exclude_dependencies"`
	}
}

const excluded = "excluded"

func (r *Review) find() (components []component, err error) {
	printed, err := r.ask(slices.Concat([]string{"find", "--dag", "--dependencies", "--exclude", "--json"},
		r.invocation().Flags("feature", "experiment", "experiment-mode", "filters-file", "no-filters-file"))...)
	if err == nil {
		err = json.Unmarshal(printed, &components)
	}
	return components, err
}

// upstreamOf reads a dependency on a stack as one on each of its units.
func upstreamOf(unit component, units []component) (paths []string) {
	for _, path := range unit.Dependencies {
		paths = append(paths, path)
		for _, other := range units {
			if strings.HasPrefix(other.Path, filepath.Join(path, ".terragrunt-stack")+"/") {
				paths = append(paths, other.Path)
			}
		}
	}
	return paths
}

// ancestors lists all that is upstream of the unit, at any depth.
func ancestors(unit component, units []component) []string {
	paths := upstreamOf(unit, units)
	for i := 0; i < len(paths); i++ {
		if j := slices.IndexFunc(units, func(c component) bool { return c.Path == paths[i] }); j >= 0 {
			known := func(path string) bool { return slices.Contains(paths, path) }
			paths = append(paths, slices.DeleteFunc(upstreamOf(units[j], units), known)...)
		}
	}
	return paths
}

// leaveOut drops the units that `run --all` would not apply or destroy, which it plans all the same, and names them.
func (r *Review) leaveOut(units []component, results map[string]outcome) (notes []string) {
	action := "apply"
	if r.Teardown {
		action = "destroy"
	}
	for _, unit := range units {
		var spared []string
		if unit.Exclude.If && slices.Contains(unit.Exclude.Actions, action) {
			if spared = []string{unit.Path}; unit.Exclude.Dependencies {
				spared = append(spared, ancestors(unit, units)...)
			}
		}
		if results[unit.Path].Result == excluded {
			spared = append(spared, unit.Path)
		}
		for _, path := range spared {
			if _, planned := results[path]; planned {
				delete(results, path)
				notes = append(notes, fmt.Sprintf("%s is left out, by an exclude block or prevent_destroy.", path))
			}
		}
	}
	return notes
}

// withHiddenEdges adds the dependencies that Terragrunt reads but does not order, such as those
// behind read_terragrunt_config, and sorts the units again.
func (r *Review) withHiddenEdges(units []component, results map[string]outcome) []component {
	here := r.invocation().Dir
	for i, unit := range units {
		if results[unit.Path].Result != "succeeded" {
			continue
		}
		look := glance.At(filepath.Join(here, unit.Path))
		if !look.Partial {
			continue
		}
		second := r.evaluation(unit.Path, look)
		_, _ = second.Config() // the look for mocks reports a failure
		known := append(ancestors(unit, units), unit.Path)
		for _, other := range units {
			if _, read := second.Outputs(filepath.Join(here, other.Path)); read && !slices.Contains(known, other.Path) {
				units[i].Dependencies = append(units[i].Dependencies, other.Path)
			}
		}
		_ = second.Close()
	}

	var sorted []component
	placed := map[string]bool{}
	var place func(unit component)
	place = func(unit component) {
		if placed[unit.Path] {
			return
		}
		placed[unit.Path] = true
		upstream := upstreamOf(unit, units)
		for _, other := range units {
			if slices.Contains(upstream, other.Path) {
				place(other)
			}
		}
		sorted = append(sorted, unit)
	}
	for _, unit := range units {
		place(unit)
	}
	return sorted
}
