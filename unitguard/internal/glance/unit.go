// Package glance is the cheap look at Terragrunt's files. It starts no process and finds no fault:
// it only rules one out, and says "maybe" for whatever it cannot follow.
package glance

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Unit is what a unit's file and its includes show.
type Unit struct {
	// Partial means that some file could not be followed, so the other fields may lack anything.
	Partial      bool
	Dependencies []Dependency
	Uses         Uses
	// Generated maps a generate block's name to its file's path. "" stands for a path that is not known.
	Generated map[string]string
	// KeepsGenerated means that a generate block may leave an earlier run's file as it is.
	KeepsGenerated bool
	// ArgumentBlocks names the extra_arguments blocks, in order.
	ArgumentBlocks []string
	// PassesVariables means that one of them may set a variable, or save or reverse a plan.
	PassesVariables bool
	// MayNamePlan means that one of them may pass something that is no flag, such as a saved plan.
	MayNamePlan bool
	// ReadsStateDirectly means that Terragrunt reads outputs without writing to a dependency's cache.
	ReadsStateDirectly bool
	HasSource          bool
	Engine             string
}

// At looks at the unit in dir.
func At(dir string) Unit {
	unit := Unit{Generated: map[string]string{}}
	own := load(filepath.Join(dir, "terragrunt.hcl"), dir, 0)
	if own == nil {
		return Unit{Partial: true}
	}
	files := append(slices.Clone(own.includes), own)
	if auto := filepath.Join(dir, "terragrunt.autoinclude.hcl"); exists(auto) {
		files = append(files, load(auto, dir, 0))
	}
	for _, block := range blocks(own.body, "include") {
		strategy := own.value(block.Body, "merge_strategy")
		unit.Partial = unit.Partial || !strategy.IsKnown() || strategy.RawEquals(cty.StringVal("no_merge"))
	}
	for _, f := range files {
		if f == nil || f.hidesDependencies() {
			unit.Partial = true
		}
		if f != nil {
			unit.add(f)
		}
	}
	return unit
}

// HasDependencies reports whether any value may come from another unit.
func (u Unit) HasDependencies() bool { return u.Partial || len(u.Dependencies) > 0 }

// hidesDependencies reports whether a file that f reads may bring a dependency of its own.
func (f *file) hidesDependencies() (hides bool) {
	visit(f.body, func(call *hclsyntax.FunctionCallExpr) {
		if call.Name != "read_terragrunt_config" || len(call.Args) == 0 {
			return
		}
		value, _ := call.Args[0].Value(f.scope)
		var other *file
		if path, known := asText(value); known {
			other = f.readConfig(path)
		}
		hides = hides || other == nil || len(other.includes)+len(blocks(other.body, "dependency")) > 0 ||
			other.hidesDependencies()
	})
	return hides
}

func (u *Unit) add(f *file) {
	u.Uses.add(f)
	if engine, known := f.text(f.body, "terraform_binary"); known {
		u.Engine = engine
	}
	for _, name := range []string{"generate", "remote_state"} { // also allowed as attributes
		u.Partial = u.Partial || f.body.Attributes[name] != nil
	}
	for _, block := range f.body.Blocks {
		switch block.Type {
		case "dependency":
			u.Dependencies = append(u.Dependencies, f.dependency(block))
		case "generate":
			u.addGenerated(label(block), func(name string) cty.Value { return f.value(block.Body, name) })
		case "remote_state":
			u.addRemoteState(f, block.Body)
		case "terraform":
			source, _ := f.text(block.Body, "source")
			u.HasSource = u.HasSource || block.Body.Attributes["source"] != nil && (source == "" || f.abs(source) != f.dir)
			for _, extra := range blocks(block.Body, "extra_arguments") {
				u.ArgumentBlocks = append(u.ArgumentBlocks, label(extra))
				u.PassesVariables = u.PassesVariables || f.passesVariables(extra.Body)
				u.MayNamePlan = u.MayNamePlan || mayHold(f.value(extra.Body, "arguments"), func(_, word cty.Value) bool {
					start, _ := knownStart(word)
					return !strings.HasPrefix(start, "-")
				})
			}
		}
	}
}

func (u *Unit) addGenerated(name string, attribute func(name string) cty.Value) {
	path, _ := asText(attribute("path"))
	ifExists, known := asText(attribute("if_exists"))
	u.KeepsGenerated = u.KeepsGenerated || !known || ifExists == "skip"
	switch disable := attribute("disable"); {
	case disable.RawEquals(cty.True):
		delete(u.Generated, name)
	case disable.RawEquals(cty.False) || disable.IsNull():
		u.Generated[name] = path
	default:
		u.Generated[name] = ""
	}
}

func (u *Unit) addRemoteState(f *file, body *hclsyntax.Body) {
	const name = "remote_state block"
	u.ReadsStateDirectly = body.Attributes["disable_dependency_optimization"] == nil
	delete(u.Generated, name)
	if generate := f.value(body, "generate"); !generate.IsNull() {
		u.addGenerated(name, func(key string) cty.Value {
			switch {
			case !generate.Type().IsObjectType():
				return cty.DynamicVal
			case !generate.Type().HasAttribute(key):
				return cty.NullVal(cty.DynamicPseudoType)
			}
			return generate.GetAttr(key)
		})
	}
}

func (f *file) passesVariables(body *hclsyntax.Body) bool {
	if body.Attributes["required_var_files"] != nil || body.Attributes["optional_var_files"] != nil {
		return true
	}
	mayStartWith := func(text cty.Value, prefixes ...string) bool {
		start, known := knownStart(text)
		start = strings.TrimLeft(start, "-")
		return slices.ContainsFunc(prefixes, func(prefix string) bool {
			return strings.HasPrefix(start, prefix) || !known && strings.HasPrefix(prefix, start)
		})
	}
	return mayHold(f.value(body, "arguments"), func(_, argument cty.Value) bool {
		return mayStartWith(argument, "var", "out", "destroy")
	}) || mayHold(f.value(body, "env_vars"), func(name, _ cty.Value) bool {
		return mayStartWith(name, "TF_VAR_", "TF_CLI_ARGS")
	})
}

func knownStart(text cty.Value) (start string, whole bool) {
	if !text.IsKnown() && text.Type() == cty.String {
		return text.Range().StringPrefix(), false
	}
	return asText(text)
}

// mayHold reports whether a collection is unknown, or has an element that matches.
func mayHold(collection cty.Value, matches func(key, element cty.Value) bool) bool {
	if collection.IsNull() {
		return false
	}
	return !collection.IsKnown() || !collection.CanIterateElements() || collection.ForEachElement(matches)
}
