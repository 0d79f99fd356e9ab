package preview

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"unitguard/internal/dataflow"
	"unitguard/internal/trace"
)

func localFor(variable string) string { return "unitguard_unknown_" + variable }

// rewrite has each use of those variables read its local. It keeps every line where it is, for the engine's messages,
// and leaves the variable blocks alone, so that a validation sees a real value.
func rewrite(name string, text []byte, expressions map[string]string) []byte {
	if strings.HasSuffix(name, ".json") {
		return rewriteJSON(text, expressions)
	}
	text = readOriginal(name, text)
	file, _ := hclsyntax.ParseConfig(text, name, hcl.InitialPos) // the engine reports what does not parse
	var uses []hcl.Traversal
	for _, block := range file.Body.(*hclsyntax.Body).Blocks {
		if block.Type != "variable" {
			uses = append(uses, dataflow.References(block.Body)...)
		}
	}
	return replace(text, uses, expressions)
}

func replace(text []byte, uses []hcl.Traversal, expressions map[string]string) []byte {
	lastFirst := func(a, b hcl.Traversal) int { return b.SourceRange().Start.Byte - a.SourceRange().Start.Byte }
	for _, use := range slices.SortedFunc(slices.Values(uses), lastFirst) {
		names := dataflow.Names(use)
		if len(names) < 2 || names[0] != "var" || expressions[names[1]] == "" {
			continue
		}
		start, end := use[0].SourceRange().Start.Byte, use[1].SourceRange().End.Byte
		text = slices.Concat(text[:start], []byte("local."+localFor(names[1])), text[end:])
	}
	return text
}

// rewriteJSON takes every string for a template.
func rewriteJSON(text []byte, expressions map[string]string) (rewritten []byte) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	depth, blockType := 0, ""
	for {
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if err != nil {
			return append(rewritten, text[start:]...)
		}
		piece := text[start:decoder.InputOffset()]
		switch value, isString := token.(string); {
		case token == json.Delim('{'):
			depth++
		case token == json.Delim('}'):
			depth--
		case isString && depth == 1:
			blockType = value
		case isString && blockType != "variable":
			changed := replace([]byte(value), trace.Template(value).Variables(), expressions)
			quoted, _ := json.Marshal(string(changed)) // a string always can be
			piece = slices.Concat(piece[:bytes.IndexByte(piece, '"')], quoted)
		}
		rewritten = append(rewritten, piece...)
	}
}
