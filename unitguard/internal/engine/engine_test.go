package engine

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"unitguard/internal/fixture"
)

// script returns an engine that is that shell script, in a folder with those files.
func script(t *testing.T, text string, files fixture.Files) Engine {
	dir := fixture.Dir(t, files)
	fixture.Write(t, dir, fixture.Files{"tofu": "#!/bin/sh\n" + text})
	return Engine{Program: filepath.Join(dir, "tofu"), Dir: dir, Env: Env{}}
}

func TestParseArgs(t *testing.T) {
	for line, want := range map[string]string{
		"plan -var a=1 --var=b=2": "{[{var a=1 2} {var b=2 3}] [plan]}",
		"apply -auto-approve p":   "{[{auto-approve true 1}] [apply p]}",
		"plan -out p -lock=false": "{[{out p 2} {lock false 3}] [plan]}",
		"plan -var":               "{[{var true 1}] [plan]}",
	} {
		fixture.Equal(t, line, fmt.Sprint(ParseArgs(strings.Fields(line))), want)
	}
	args := ParseArgs([]string{"plan", "-destroy=false"}).With(Env{"A": `-destroy -var 'a=b c'`}.Args("A"))
	fixture.Equal(t, "added flags lose", fmt.Sprint(args.On("destroy"), args.Only("var")), "false [-var=a=b c]")
}

func TestAVariableIsReadAsTheEngineReadsIt(t *testing.T) {
	for _, c := range []struct{ declared, text, want string }{
		{``, `[1]`, `"[1]" true`},
		{`type = number`, `01`, `1 true`},
		{`type = list(string)`, `[1]`, `["1"] true`},
		{`type = set(string)`, `["b", "a", "a"]`, `["a","b"] true`},
		{`type = object({ a = optional(string) })`, `{}`, `{"a":null} true`},
		{`type = any`, `word`, `"word" false`},
		{`type = list(string)`, `["${a}"]`, `"[\"${a}\"]" false`},
	} {
		module, err := ReadModule(fixture.Dir(t, fixture.Files{"a.tf": `variable "v" { ` + c.declared + ` }`}), nil)
		fixture.Must(t, err)
		value, readable := module.Variables["v"].Parse(c.text)
		fixture.Equal(t, c.declared+" "+c.text, fmt.Sprint(module.Variables["v"].Canonical(value), " ", readable), c.want)
	}
}

func TestReadModule(t *testing.T) {
	dir := fixture.Dir(t, fixture.Files{
		"a.tf": `variable "terraform" {}`, "a.tofu": `variable "tofu" {}`, ".hidden.tf": `variable "hidden" {}`,
		"a_override.tf": `variable "v" { ephemeral = true }`, "broken.tf.json": `{`,
		"b.tf.json": `{"variable": {"v": {"type": "list(string)"}}, "module": {"m": {}}}`,
		"c.tf":      "\ufeffresource \"r\" \"new\" {}\r\nmoved {\r\n  from = r.old[0]\r\n}\r\n",
	})
	for isTofu, want := range map[bool]string{false: "[terraform v]", true: "[tofu v]"} {
		module, err := ReadModule(dir, func() (bool, error) { return isTofu, nil })
		fixture.Must(t, err)
		fixture.Equal(t, "variables", fmt.Sprint(slices.Sorted(maps.Keys(module.Variables))), want)
		fixture.Equal(t, "addresses", fmt.Sprint(module.Addresses), "[module.m r.new r.old]")
		v := module.Variables["v"]
		fixture.Equal(t, "v is overridden", v.Ephemeral && v.ReadsExpression(), true)
	}
}

func TestRunLeavesOutTheUsersArguments(t *testing.T) {
	e := script(t, `echo "Warning"; echo '{"a": {"type": "number", "value": 9007199254740993}}' $TF_CLI_ARGS_output
		test -z "$TF_CLI_ARGS_output" -a "$1" = output || { echo "no $1" >&2; exit 1; }`, nil)
	e.Env["TF_CLI_ARGS_output"] = "-raw"
	printed, err := e.Run(t.Context(), "output", "-json")
	fixture.Must(t, err)
	outputs, err := ParseOutputs(printed)
	fixture.Must(t, err)
	fixture.Equal(t, "outputs", fixture.JSON(outputs.Object()), `{"a":9007199254740993}`)
	_, err = e.Run(t.Context(), "show")
	fixture.Fails(t, "show", err, "`tofu show` failed (exit status 1): no show")
}

func TestACallThatIsGoneIsNoModule(t *testing.T) {
	dir := fixture.Dir(t, fixture.Files{
		"main.tf": `module "a" {}`, "a/main.tf": `module "b" {}`,
		".terraform/modules/modules.json": `{"Modules": [{"Key": "a", "Dir": "a"}, {"Key": "a.b", "Dir": "b"},
			{"Key": "gone", "Dir": "a"}, {"Key": "gone.b", "Dir": "b"}]}`,
	})
	dirs, err := Engine{Dir: dir}.ModuleDirs()
	fixture.Must(t, err)
	fixture.Equal(t, "the keys", fmt.Sprintf("%q", slices.Sorted(maps.Keys(dirs))), `["" "a" "a.b"]`)
}

func TestAStateGivesTheValuesThatItMarks(t *testing.T) {
	var s State
	fixture.Must(t, Decode([]byte(`{"resources": [{"instances": [{
		"attributes": {"name": "open", "key": "one", "unset": null, "set": [{"value": "open"}, {"value": "two"}],
			"input": {"value": {"a": "three", "b": "open"}, "type": ["map", "string"]}},
		"sensitive_attributes": [[{"value": "key"}], [{"value": "unset"}],
			[{"value": "set"}, {"value": {"value": 1, "type": "number"}}, {"value": "value"}],
			[{"value": "input"}, {"value": {"value": "a", "type": "string"}}]]}]}]}`), &s))
	fixture.Equal(t, "the values", fmt.Sprint(s.SensitiveValues()), "[one two three]")
}
