package engine

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// Module is what the files of a root module declare. What cannot be parsed is left for the engine to report.
type Module struct {
	Files     []string
	Variables map[string]Variable
	// Addresses holds each resource as TYPE.NAME, each module call as module.NAME, and what moved or was removed.
	Addresses []string
	// Calls names the module calls that are there now.
	Calls   []string
	Outputs int
	// Backend is nil in a module that names none.
	Backend *BackendBlock
	Imports bool
	// MigratesEncryption means that the state's encryption has a fallback, as it must while the method changes.
	MigratesEncryption bool
}

var moduleSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "moved"},
	{Type: "removed"},
	{Type: "import"},
	{Type: "terraform"},
}}

// IsModuleFile reports whether an engine reads a file of that name as part of a module.
func IsModuleFile(name string) bool {
	return !strings.HasPrefix(filepath.Base(name), ".") &&
		slices.Contains([]string{".tf", ".tofu"}, filepath.Ext(strings.TrimSuffix(name, ".json")))
}

// AnyEngine is for a caller of ReadModule that wants the files of both engines.
func AnyEngine() (bool, error) { return true, nil }

// ReadModule reads the module in dir. Only OpenTofu reads .tofu files, so isTofu is asked if there is one.
func ReadModule(dir string, isTofu func() (bool, error)) (Module, error) {
	module := Module{Variables: map[string]Variable{}}
	entries, err := os.ReadDir(dir)
	ignored := map[string]bool{}
	for _, entry := range entries {
		if name := entry.Name(); IsModuleFile(name) && strings.HasSuffix(strings.TrimSuffix(name, ".json"), ".tofu") {
			reads, err := isTofu()
			if err != nil {
				return module, err
			}
			end := strings.LastIndex(name, ".tofu")
			ignored[name], ignored[name[:end]+".tf"+name[end+len(".tofu"):]] = !reads, reads
		}
	}
	var overrides []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.IsDir() || !IsModuleFile(name) || ignored[name]:
		case strings.HasPrefix(name, "override.") || strings.Contains(name, "_override."):
			overrides = append(overrides, name)
		default:
			module.Files = append(module.Files, name)
		}
	}
	module.Files = append(module.Files, overrides...)
	for _, name := range module.Files {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return module, err
		}
		module.addFile(name, text)
	}
	return module, err
}

// ParseModuleFile returns what the text of one file declares. A file of another kind declares nothing.
func ParseModuleFile(name string, text []byte) Module {
	module := Module{Variables: map[string]Variable{}}
	if IsModuleFile(name) {
		module.addFile(name, text)
	}
	return module
}

func (m *Module) addFile(name string, text []byte) {
	content, _, _ := parse(name, text).PartialContent(moduleSchema)
	for _, block := range content.Blocks {
		m.add(block)
	}
}

func (m *Module) add(block *hcl.Block) {
	switch block.Type {
	case "variable":
		m.Variables[block.Labels[0]] = m.Variables[block.Labels[0]].with(
			attributes(block.Body, "type", "ephemeral", "sensitive", "default"),
		)
	case "output":
		m.Outputs++
	case "import":
		m.Imports = true
	case "terraform":
		m.Backend = cmp.Or(backendOf(block), m.Backend)
		m.MigratesEncryption = m.MigratesEncryption || hasBlock(block.Body, "encryption", "state", "fallback")
	case "module":
		m.Addresses = append(m.Addresses, "module."+block.Labels[0])
		m.Calls = append(m.Calls, block.Labels[0])
	case "resource":
		m.Addresses = append(m.Addresses, strings.Join(block.Labels, "."))
	default:
		for _, from := range attributes(block.Body, "from") {
			if path, _ := hcl.AbsTraversalForExpr(from.Expr); len(path) > 1 {
				name, _ := path[1].(hcl.TraverseAttr)
				m.Addresses = append(m.Addresses, path.RootName()+"."+name.Name)
			}
		}
	}
}

// Essence returns a file of HCL without its comments and its layout.
func Essence(name string, text []byte) (tokens hclsyntax.Tokens) {
	all, _ := hclsyntax.LexConfig(bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), name, hcl.InitialPos)
	return slices.DeleteFunc(all, func(token hclsyntax.Token) bool {
		return token.Type == hclsyntax.TokenComment || token.Type == hclsyntax.TokenNewline
	})
}

// ReadVarFile returns the values in the text of a tfvars file.
func ReadVarFile(name string, text []byte) map[string]cty.Value {
	values := map[string]cty.Value{}
	found, _ := parse(name, text).JustAttributes()
	for variable, attribute := range found {
		values[variable], _ = attribute.Expr.Value(nil)
	}
	return values
}

// IsVarFile reports whether the name is that of a tfvars file, and whether the engine loads it unasked.
func IsVarFile(name string) (is, automatic bool) {
	name = strings.TrimSuffix(name, ".json")
	return strings.HasSuffix(name, ".tfvars"), name == "terraform.tfvars" || strings.HasSuffix(name, ".auto.tfvars")
}

func parse(name string, text []byte) hcl.Body {
	if strings.HasSuffix(name, ".json") {
		file, _ := hcljson.Parse(text, name)
		return file.Body
	}
	file, _ := hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	return file.Body
}

func attributes(body hcl.Body, names ...string) hcl.Attributes {
	schema := &hcl.BodySchema{}
	for _, name := range names {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	content, _, _ := body.PartialContent(schema)
	return content.Attributes
}

// hasBlock reports whether the body has blocks of those types, each inside the one before.
func hasBlock(body hcl.Body, types ...string) bool {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: types[0]}}})
	return slices.ContainsFunc(content.Blocks, func(block *hcl.Block) bool {
		return len(types) == 1 || hasBlock(block.Body, types[1:]...)
	})
}
