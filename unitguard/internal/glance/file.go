package glance

import (
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// maxDepth ends a cycle of files that read each other.
const maxDepth = 5

// file is one configuration file, evaluated as far as a few plain functions go. The rest is unknown.
type file struct {
	body     *hclsyntax.Body
	scope    *hcl.EvalContext
	includes []*file // nil for one that was not found
	// dir is the folder that the file's functions start from.
	dir   string
	depth int
	read  map[string]*file
}

// load returns nil for a file that is missing or is not native HCL.
func load(path, dir string, depth int) *file {
	text, err := os.ReadFile(path)
	parsed, diags := hclsyntax.ParseConfig(text, path, hcl.InitialPos)
	if err != nil || diags.HasErrors() || depth > maxDepth {
		return nil
	}
	f := &file{body: parsed.Body.(*hclsyntax.Body), dir: dir, depth: depth, read: map[string]*file{}}
	f.scope = &hcl.EvalContext{Variables: map[string]cty.Value{}, Functions: f.functions(path)}

	exposed := map[string]cty.Value{}
	for _, block := range blocks(f.body, "include") {
		var included *file
		if path, known := f.text(block.Body, "path"); known {
			included = load(f.abs(path), dir, depth+1)
		}
		f.includes, exposed[label(block)] = append(f.includes, included), included.exposed()
	}
	f.scope.Variables["include"] = cty.ObjectVal(exposed)
	f.evaluateLocals()
	return f
}

func (f *file) evaluateLocals() {
	locals, pending := map[string]cty.Value{}, map[string]hcl.Expression{}
	for _, block := range blocks(f.body, "locals") {
		for name, attribute := range block.Body.Attributes {
			locals[name], pending[name] = cty.DynamicVal, attribute.Expr
		}
	}
	for changed := true; changed; {
		changed = false
		f.scope.Variables["local"] = cty.ObjectVal(locals)
		for name, expression := range pending {
			if value, _ := expression.Value(f.scope); value.IsWhollyKnown() {
				locals[name], changed = value, true
				delete(pending, name)
			}
		}
	}
}

func (f *file) exposed() cty.Value {
	if f == nil {
		return cty.DynamicVal
	}
	return cty.ObjectVal(map[string]cty.Value{"locals": f.scope.Variables["local"]})
}

func (f *file) readConfig(path string) *file {
	path = f.abs(path)
	if _, seen := f.read[path]; !seen {
		f.read[path] = load(path, filepath.Dir(path), f.depth+1)
	}
	return f.read[path]
}

func (f *file) functions(path string) map[string]function.Function {
	ofText := func(result func(arg string) cty.Value) function.Function {
		return function.New(&function.Spec{
			VarParam: &function.Parameter{Type: cty.String},
			Type:     function.StaticReturnType(cty.DynamicPseudoType),
			Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
				return result(append(args, cty.StringVal(""))[0].AsString()), nil
			},
		})
	}
	constant := func(text string) function.Function {
		return ofText(func(string) cty.Value { return cty.StringVal(text) })
	}
	return map[string]function.Function{
		"concat":                    stdlib.ConcatFunc,
		"format":                    stdlib.FormatFunc,
		"get_terragrunt_dir":        constant(f.dir),
		"get_parent_terragrunt_dir": constant(filepath.Dir(path)),
		"dirname":                   ofText(func(of string) cty.Value { return cty.StringVal(filepath.Dir(of)) }),
		"find_in_parent_folders":    ofText(f.findAbove),
		"read_terragrunt_config":    ofText(func(path string) cty.Value { return f.readConfig(path).exposed() }),
	}
}

func (f *file) findAbove(name string) cty.Value {
	for dir := f.dir; name != "" && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if path := filepath.Join(filepath.Dir(dir), name); exists(path) {
			return cty.StringVal(path)
		}
	}
	return cty.DynamicVal
}

// value is null for an absent attribute. An error only leaves its part of the value unknown.
func (f *file) value(body *hclsyntax.Body, name string) cty.Value {
	attribute, present := body.Attributes[name]
	if !present {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	value, _ := attribute.Expr.Value(f.scope)
	return value
}

func (f *file) text(body *hclsyntax.Body, name string) (text string, known bool) {
	return asText(f.value(body, name))
}

func asText(value cty.Value) (text string, known bool) {
	value, err := convert.Convert(value, cty.String)
	if err != nil || !value.IsKnown() || value.IsNull() {
		return "", false
	}
	return value.AsString(), true
}

func (f *file) abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(f.dir, path)
}

func blocks(body *hclsyntax.Body, kind string) (found []*hclsyntax.Block) {
	for _, block := range body.Blocks {
		if block.Type == kind {
			found = append(found, block)
		}
	}
	return found
}

func label(block *hclsyntax.Block) string {
	if len(block.Labels) == 0 {
		return ""
	}
	return block.Labels[0]
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
