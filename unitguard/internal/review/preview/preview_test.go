package preview

import (
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/fixture"
)

// marked reads ? as a part that is not final.
func marked(t *testing.T, text string) cty.Value {
	expression, diags := hclsyntax.ParseExpression([]byte(strings.ReplaceAll(text, "?", "later")), "", hcl.InitialPos)
	fixture.Equal(t, text, diags.HasErrors(), false)
	later := cty.DynamicVal.Mark(dataflow.Unsettled{})
	value, _ := expression.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"later": later}})
	return value
}

func TestOnlyTheUnsettledPartsBecomeUnknown(t *testing.T) {
	for _, row := range [][4]string{
		{"string", `"old"`, `?`, `?`},
		{"string", `"{}"`, `{ a = ? }`, `?`},
		{"object({ id = string, n = number })", `{ id = "old", n = 1, more = 2 }`, `{ id = ?, n = 1, more = ? }`, `{"id":?,"n":1}`},
		{"map(list(number))", `{ "$${a}" = [1, null], b = [3] }`, `{ "$${a}" = [1, ?], b = [3] }`, `{"${a}":[1,?],"b":[3]}`},
		{"any", `["a", true]`, `["a", ?]`, `["a",?]`},
		{"list(string)", `["a"]`, `[?, ?]`, `?`},
		{"set(string)", `["z", "old", "old"]`, `["z", ?, ?]`, `["z",?,?]`},
		{"set(list(string))", `[["old"]]`, `[[?]]`, `?`},
	} {
		variable := engine.ParseModuleFile("a.tf", []byte(`variable "x" { type = `+row[0]+` }`)).Variables["x"]
		sent := marked(t, row[1])
		converted, err := convert.Convert(sent, variable.Type)
		fixture.Must(t, err)
		text := Expression("x", variable, sent, marked(t, row[2]))
		expression, _ := hclsyntax.ParseExpression([]byte(text), "", hcl.InitialPos)
		value, diags := expression.Value(&hcl.EvalContext{
			Variables: map[string]cty.Value{"var": cty.ObjectVal(map[string]cty.Value{"x": converted})},
			Functions: map[string]function.Function{
				"uuid":   function.Unpredictable(function.New(&function.Spec{Type: function.StaticReturnType(cty.String)})),
				"length": stdlib.StrlenFunc, "merge": stdlib.MergeFunc,
				"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)),
				"toset":  stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
				"tomap":  stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
			},
		})
		fixture.Equal(t, text+diags.Error(), fixture.JSON(value), row[3])
		fixture.Equal(t, "the type of "+text, value.Type().Equals(converted.Type()), true)
	}
}

func TestTheCopyReadsLocalsAndLeavesTheDownloadAlone(t *testing.T) {
	files := fixture.Files{
		"download/.terragrunt-source-version": "",
		"download/shared/a.tf":                "locals { a = var.x }",
		"download/m/.terraform/providers/big": "",
		"download/m/a.tf": "variable \"x\" {\r\n validation { condition = var.x }\r\n}\r\n" +
			`locals { a = ["é${var.x.id}", var["x"], var.xy, "var.x", [for var in [] : var.x]] }`,
		"download/m/b.tf.json": `{"variable": {"y": {"default": "${var.x}"}}, "locals": {"variable": "\"${var.x}", "n": 1.50}}`,
	}
	dir := fixture.Dir(t, files)
	scratch, err := New(engine.Engine{Dir: dir + "/download/m"}, map[string]string{"x": "1"}, false)
	fixture.Must(t, err)
	for name, want := range map[string]string{
		"a.tf": "variable \"x\" {\r\n validation { condition = var.x }\r\n}\r\n" +
			`locals { a = ["é${L.id}", L, var.xy, "var.x", [for var in [] : var.x]] }`,
		"b.tf.json":            `{"variable": {"y": {"default": "${var.x}"}}, "locals": {"variable": "\"${L}", "n": 1.50}}`,
		"../shared/a.tf":       "locals { a = var.x }",
		"unitguard_preview.tf": "locals {\n  unitguard_unknown_x = 1\n}\n",
	} {
		fixture.Equal(t, name, strings.ReplaceAll(fixture.Read(scratch.Dir, name), "local.unitguard_unknown_x", "L"), want)
	}
	fixture.Must(t, scratch.Remove())
	left, _ := os.ReadDir(dir)
	fixture.Equal(t, "folders", len(left), 1)
	for name, text := range files {
		fixture.Equal(t, name, fixture.Read(dir, name), text)
	}
}
