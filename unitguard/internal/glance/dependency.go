package glance

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Dependency is one dependency block, before any merge.
type Dependency struct {
	Name string
	// Dir is "" if it is not known.
	Dir string
	// Mocks is null if there are none.
	Mocks cty.Value
	// Plain means that Terragrunt reads the outputs, and fills no gap inside one from a mock.
	Plain bool

	mocksOnlyIn cty.Value
	switchable  bool
}

func (f *file) dependency(block *hclsyntax.Block) Dependency {
	strategy := f.value(block.Body, "mock_outputs_merge_strategy_with_state")
	d := Dependency{
		Name:        label(block),
		Mocks:       f.value(block.Body, "mock_outputs"),
		mocksOnlyIn: f.value(block.Body, "mock_outputs_allowed_terraform_commands"),
		switchable:  block.Body.Attributes["enabled"] != nil,
	}
	d.Plain = !d.switchable && block.Body.Attributes["skip_outputs"] == nil &&
		strategy.IsKnown() && !strategy.RawEquals(cty.StringVal("deep_map_only"))
	if path, known := f.text(block.Body, "config_path"); known {
		if d.Dir = f.abs(path); filepath.Ext(d.Dir) == ".hcl" {
			d.Dir = filepath.Dir(d.Dir)
		}
	}
	return d
}

// MayMock reports whether Terragrunt may hand the command a mock output.
func (u Unit) MayMock(command string) bool {
	return u.Partial || slices.ContainsFunc(u.Dependencies, func(d Dependency) bool {
		list := d.mocksOnlyIn
		switch {
		case d.switchable: // a disabled dependency ignores the list
			return true
		case list.IsNull() || list.IsKnown() && list.CanIterateElements() && list.LengthInt() == 0:
			return !d.Mocks.IsNull()
		}
		return mayHold(list, func(_, entry cty.Value) bool {
			allowed, known := asText(entry)
			return !known || allowed == command
		})
	})
}

// Uses lists the outputs that a unit's expressions name.
type Uses struct {
	// byDependency holds "" for an expression that may use any dependency, or any output.
	byDependency map[string][]string
}

func (u *Uses) add(f *file) {
	if u.byDependency == nil {
		u.byDependency = map[string][]string{}
	}
	visit(f.body, func(expression *hclsyntax.ScopeTraversalExpr) {
		path := expression.Traversal
		switch root, part := path.RootName(), step(path, 2); {
		case root == "dependency":
			u.byDependency[step(path, 1)] = append(u.byDependency[step(path, 1)], step(path, 3))
		case root == "include" && part != "locals" && part != "inputs":
			u.byDependency[""] = append(u.byDependency[""], "")
		}
	})
}

// MayUse reports whether the unit may read that output of that dependency. "" stands for any.
func (u Unit) MayUse(dependency, output string) bool {
	for name, outputs := range u.Uses.byDependency {
		if (name == "" || dependency == "" || name == dependency) &&
			(output == "" || slices.Contains(outputs, "") || slices.Contains(outputs, output)) {
			return true
		}
	}
	return u.Partial
}

// MayUseFrom is MayUse for the unit in that folder. A dependency on a whole stack may use anything in it.
func (u Unit) MayUseFrom(dir, output string) bool {
	return u.Partial || slices.ContainsFunc(u.Dependencies, func(d Dependency) bool {
		if d.Dir == dir {
			return u.MayUse(d.Name, output)
		}
		return (d.Dir == "" || strings.HasPrefix(dir, d.Dir+"/")) && u.MayUse(d.Name, "")
	})
}

func step(path hcl.Traversal, index int) string {
	if index >= len(path) {
		return ""
	}
	switch part := path[index].(type) {
	case hcl.TraverseAttr:
		return part.Name
	case hcl.TraverseIndex:
		key, _ := asText(part.Key)
		return key
	}
	return ""
}

func visit[Node hclsyntax.Node](body *hclsyntax.Body, each func(Node)) {
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		if wanted, is := node.(Node); is {
			each(wanted)
		}
		return nil
	})
}
