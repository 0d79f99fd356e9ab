package preview

import (
	"bytes"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/trace"
)

// ReadsOwnCode reports whether a plan may pack or hash the root module's own code, which differs in a copy. A function
// of the root module's does not count, since the copy has that read the original.
func ReadsOwnCode(e engine.Engine) (found bool, err error) {
	dirs, err := e.ModuleDirs()
	for key, dir := range dirs {
		dataflow.EachModuleFile(dir, func(_ string, body *hclsyntax.Body) {
			found = found || reader{isRoot: key == ""}.inBody(body)
		})
	}
	return found, err
}

// readOriginal has each function that may read the root module's code start from path.cwd, which -chdir leaves alone.
func readOriginal(name string, text []byte) []byte {
	file, _ := hclsyntax.ParseConfig(text, name, hcl.InitialPos) // the engine reports what does not parse
	insertions := map[int]string{}
	_ = hclsyntax.VisitAll(file.Body.(*hclsyntax.Body), func(node hclsyntax.Node) hcl.Diagnostics {
		call, isCall := node.(*hclsyntax.FunctionCallExpr)
		if !isCall {
			return nil
		}
		if target := (reader{isRoot: true}).readBy(call); target != "" && mayBeCode(target) {
			if at := call.Args[0].Range(); !bytes.Contains(at.SliceBytes(text), []byte("path.cwd")) {
				insertions[at.Start.Byte], insertions[at.End.Byte] = `format("%s/%s", path.cwd, `, ")"
			}
		}
		return nil
	})
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(insertions))) {
		text = slices.Concat(text[:at], []byte(insertions[at]), text[at:])
	}
	return text
}

type reader struct{ isRoot bool }

// inBody passes over a provisioner, which no plan runs.
func (r reader) inBody(body *hclsyntax.Body) bool {
	for name, attribute := range body.Attributes {
		// A data source takes "." for the root module too.
		namesRoot := strings.HasSuffix(name, "dir") && r.leadsTo(attribute.Expr) == "."
		if namesRoot || r.inExpression(attribute.Expr) {
			return true
		}
	}
	for _, block := range body.Blocks {
		if block.Type != "provisioner" && r.inBody(block.Body) {
			return true
		}
	}
	return false
}

// inExpression takes each use of the root module's path to reach its code, unless it is seen to lead elsewhere.
func (r reader) inExpression(expression hclsyntax.Expression) (found bool) {
	var harmless []hcl.Range
	_ = hclsyntax.VisitAll(expression, func(node hclsyntax.Node) hcl.Diagnostics {
		isInside := func(part hcl.Range) bool { return part.Overlaps(node.Range()) }
		if slices.ContainsFunc(harmless, isInside) {
			return nil
		}
		switch node := node.(type) {
		case *hclsyntax.FunctionCallExpr:
			if target := r.readBy(node); target != "" {
				harmless, found = append(harmless, node.Args[0].Range()), found || mayBeCode(target) && !r.isRoot
			}
		case *hclsyntax.TemplateExpr:
			if len(node.Parts) > 1 && r.isRootPath(node.Parts[0]) && !mayBeCode(r.leadsTo(node)) {
				harmless = append(harmless, node.Parts[0].Range())
			}
		case *hclsyntax.ScopeTraversalExpr:
			found = found || r.isRootPath(node)
		}
		return nil
	})
	return found
}

// readBy returns the pattern of the files that a call reads below the root module, or "".
func (r reader) readBy(call *hclsyntax.FunctionCallExpr) string {
	if !strings.HasPrefix(call.Name, "file") || len(call.Args) == 0 || r.leadsTo(call.Args[0]) == "" {
		return ""
	}
	if call.Name == "fileset" && len(call.Args) == 2 {
		return path.Join(r.leadsTo(call.Args[0]), textOf(call.Args[1]))
	}
	return r.leadsTo(call.Args[0])
}

// leadsTo returns a path from the root module, with a * for each part that is not known. It is "" for another start.
func (r reader) leadsTo(expression hclsyntax.Expression) string {
	parts := []hclsyntax.Expression{expression}
	switch template := expression.(type) {
	case *hclsyntax.TemplateExpr:
		parts = template.Parts
	case *hclsyntax.TemplateWrapExpr:
		parts = []hclsyntax.Expression{template.Wrapped}
	}
	text := ""
	for i, part := range parts {
		switch {
		case i == 0 && r.isRootPath(part):
			text = "."
		case i == 0 && textOf(part) == "*":
			return ""
		default:
			text += textOf(part)
		}
	}
	return path.Clean(text)
}

func textOf(expression hclsyntax.Expression) string {
	value, _ := expression.Value(nil)
	if text, isKnown := trace.Text(value); isKnown {
		return text
	}
	return "*"
}

func (r reader) isRootPath(expression hclsyntax.Expression) bool {
	reference, is := expression.(*hclsyntax.ScopeTraversalExpr)
	if !is {
		return false
	}
	name := strings.Join(dataflow.Names(reference.Traversal), ".")
	return name == "path.root" || name == "path.cwd" || name == "path.module" && r.isRoot
}

// mayBeCode takes a path or a pattern from the root module.
func mayBeCode(target string) bool {
	first, _, isDeeper := strings.Cut(target, "/")
	switch extension := path.Ext(target); {
	case strings.Trim(target, "./") == "": // the folder itself, or one above it
		return true
	case isDeeper && !strings.Contains(first, "**") && (first != ".." || !strings.Contains(target, "**")):
		return false
	case extension == "" || strings.ContainsAny(extension, "*{"):
		return strings.ContainsAny(target, "*{")
	}
	return engine.IsModuleFile(target)
}
