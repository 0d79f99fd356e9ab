package effect

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/fixture"
)

// plan reads JSON in which a single quote stands for a double one.
func plan(t *testing.T, text string) *tfjson.Plan {
	t.Helper()
	parsed := &tfjson.Plan{}
	parsed.UseJSONNumber(true)
	fixture.Must(t, json.Unmarshal([]byte(strings.ReplaceAll(`{'format_version': '1.2', `+text+`}`, "'", `"`)), parsed))
	return parsed
}

func resource(name, actions, rest string) string {
	return fmt.Sprintf(`{'address': 'db.%s', 'mode': 'managed', 'type': 'db', 'name': '%[1]s',
		'change': {'actions': [%s] %s}}`, name, actions, rest)
}

func resources(all ...string) string { return `'resource_changes': [` + strings.Join(all, ",") + `]` }

func TestOfNamesEveryKindOfChange(t *testing.T) {
	parsed := plan(t, resources(
		resource("new", `'create'`, ""), resource("same", `'no-op'`, ""), resource("changed", `'update'`, ""),
		resource("gone", `'delete'`, ""), resource("swapped", `'create', 'delete'`, ""), resource("dropped", `'forget'`, ""),
		resource("found", `'no-op'`, `, 'importing': {'id': '1'}`),
		`{'address': 'db.b', 'previous_address': 'db.a', 'mode': 'managed', 'change': {'actions': ['no-op']}}`,
		`{'address': 'data.db.a', 'mode': 'data', 'change': {'actions': ['read']}}`,
	)+`, 'resource_drift': [`+resource("drifted", `'update'`, "")+`], 'output_changes': {
		'null': {'actions': ['create']}, 'id': {'actions': ['create'], 'after_unknown': true}}`)
	fixture.Equal(t, "a plan", fmt.Sprint(*Of(parsed, false)),
		"{2 1 2 3 [db.gone] [db.swapped] [id] [db.changed] [db.a to db.b] [db.found] [db.dropped] [] []}")
	fixture.Equal(t, "a refresh", fmt.Sprint(Of(parsed, true).Refreshes), "[db.drifted]")
}

func TestOutputsHaveOnlyValuesThatThePlanKnows(t *testing.T) {
	outputs, err := Outputs(plan(t, `'output_changes': {
		'big': {'actions': ['update'], 'after': 12345678901234567890}, 'set': {'actions': ['create'], 'after': ['a']},
		'partly': {'actions': ['create'], 'after': {'a': 1}, 'after_unknown': {'b': true}},
		'gone': {'actions': ['delete'], 'before': 1}},
		'planned_values': {'outputs': {'set': {'sensitive': true, 'type': ['set', 'string']}}},
		'prior_state': {'format_version': '1.0',
			'values': {'outputs': {'gone': {'value': 1}, 'untargeted': {'value': 'x'}}}}`))
	fixture.Must(t, err)
	fixture.Equal(t, "values", fixture.JSON(outputs.Object()),
		`{"big":12345678901234567890,"partly":?,"set":["a"],"untargeted":"x"}`)
	fixture.Equal(t, "type", fmt.Sprint(string(outputs["set"].Type), outputs["set"].Sensitive), `["set","string"]true`)
}

func TestDiffIsTheEnginesOwnText(t *testing.T) {
	const actions = "  # db.a will be created\n" +
		"      + text = <<-EOT\n            Saved the plan\n        EOT\n\nPlan: 1 to add."
	const drift = "Note: Objects have changed outside of OpenTofu\n\ndrift\n"
	const heading = "─────\nOpenTofu will perform the following actions:\n\n"
	const outputs = "\n  + a = 1"
	for printed, want := range map[string]string{
		drift + heading + actions + "\n\n─────\nSaved the plan":                       actions,
		"\x1b[1mChanges to Outputs:\x1b[0m" + outputs + "\n\nYou can apply this plan": "Changes to Outputs:" + outputs,
		drift + "No changes.": "",
	} {
		fixture.Equal(t, printed, Diff(printed, false), want)
	}
	fixture.Equal(t, "a refresh", Diff(drift+"─────", true), "drift")
}

func TestSurprises(t *testing.T) {
	dir := fixture.Dir(t, fixture.Files{"main.tf": fixture.HCL(`resource "db" "a" {;net = var.net;size = 2;` +
		`tags = { net = var.net, team = "x" };public = false;}`)})
	module, err := dataflow.TraceModule(engine.Engine{Dir: dir},
		map[string]cty.Value{"net": cty.DynamicVal.Mark(dataflow.Unsettled{})}, nil)
	fixture.Must(t, err)
	update := func(after, unknown string) string {
		return resource("a", `'update'`, `, 'before': {'size': 1}, 'after': {`+after+`}, 'after_unknown': {`+unknown+`}`)
	}
	previewed := update(`'size': 2`, `'rules': true`)
	expected := Expect(plan(t, resources(previewed)), module, "salt")
	for final, want := range map[string]string{
		previewed: "",
		update(`'size': 2, 'net': 'new', 'tags': {'net': 'new'}, 'rules': [{'port': 1}]`, `'arn': true`): "",
		update(`'size': 3`, ""):                         "db.a.size gets another value than in the preview",
		update("", `'size': true`):                      "db.a.size gets another value than in the preview",
		update(`'size': 2, 'public': true`, ""):         "db.a.public changes, and the preview left it alone",
		update(`'size': 2, 'unset': 1`, ""):             "db.a.unset changes, and the preview left it alone",
		update(`'size': 2, 'tags': {'team': 'y'}`, ""):  "db.a.tags.team changes, and the preview left it alone",
		resource("a", `'delete', 'create'`, ""):         "db.a: the plan will delete and create it, not update it",
		previewed + "," + resource("b", `'delete'`, ""): "db.b: the plan will delete it, and the preview left it alone",
		"": "db.a: the plan will no longer update it",
	} {
		fixture.Equal(t, final, strings.Join(expected.Surprises(plan(t, resources(final))), "\n"), want)
	}

	allKnown := Expect(plan(t, resources(previewed)), nil, "salt")
	otherNet := plan(t, resources(update(`'size': 2, 'net': 1`, "")))
	fixture.Equal(t, "with no unknown input", len(allKnown.Surprises(otherNet)), 1)
	fixture.Equal(t, "with no preview", len((*Expected)(nil).Surprises(plan(t, resources()))), 1)
}

func TestAnImportsIDAndAnActionArePartOfAPlan(t *testing.T) {
	imports := func(id string) string { return resources(resource("a", `'no-op'`, `, 'importing': {'id': '`+id+`'}`)) }
	runs := func(command string) string {
		return `'action_invocations': [{'address': 'action.run.a', 'config_values': {'command': '` + command + `'}}]`
	}
	fixture.Equal(t, "an action alone", Of(plan(t, runs("ls")), false).None(), false)
	for _, row := range [][3]string{
		{imports("1"), imports("1"), ""},
		{imports("1"), imports("2"), "db.a: the plan imports another object than the preview did"},
		{runs("ls"), runs("ls"), ""},
		{runs("ls"), runs("rm"), "action.run.a.command gets another value than in the preview"},
		{resources(), runs("ls"), "action.run.a: the plan runs this action, and the preview did not"},
	} {
		surprises := Expect(plan(t, row[0]), nil, "salt").Surprises(plan(t, row[1]))
		fixture.Equal(t, row[1], strings.Join(surprises, "\n"), row[2])
	}
}

func TestAFinalPlanMayFillInUnknownsAndDoLess(t *testing.T) {
	change := func(actions, after, rest string) string {
		return resource("a", actions, `, 'before': {'net': 'old', 'size': 1}, 'after': {`+after+`}`+rest)
	}
	const update, replace = `'update'`, `'delete', 'create'`
	replaced := change(replace, `'size': 2`, `, 'after_unknown': {'net': true}, 'replace_paths': [['net']]`)
	resized := change(replace, `'size': 2`, `, 'after_unknown': {'net': true}, 'replace_paths': [['size']]`)
	inSet := change(update, `'net': 'old', 'size': 1, 'rules': [{'port': 1}, {'port': 2, 'to': 'b'}]`,
		`, 'after_unknown': {'rules': [{'to': true}, {}]}`)
	rules := func(list string) string { return change(update, `'net': 'old', 'size': 1, 'rules': [`+list+`]`, "") }
	for _, row := range []struct {
		previewed, final string
		isSurprise       bool
	}{
		{replaced, change(replace, `'net': 'new', 'size': 2`, ""), false},
		{replaced, change(update, `'net': 'old', 'size': 2`, ""), false},
		{replaced, change(update, `'net': 'old', 'size': 3`, ""), true},
		{replaced, "", true},
		{replaced, change(update, `'net': 'old', 'size': 1, 'other': null`, ""), true},
		{change(replace, `'size': 1`, `, 'after_unknown': {'net': true}, 'replace_paths': [['net']]`), "", false},
		{change(update, `'net': 'new', 'size': 2`, ""), change(update, `'net': 'new', 'size': 1`, ""), true},
		{change(update, `'net': 'new', 'size': 1, 'tag': 'a'`, ""), change(update, `'net': 'new', 'size': 1`, ""), true},
		{replaced, resource("a", `'delete'`, ""), true},
		{resized, "", true},
		{change(update, `'size': 1`, `, 'after_unknown': {'net': true}`), "", false},
		{change(update, `'size': 2`, `, 'after_unknown': {'net': true}`), "", true},
		{change(update, `'size': 1`, `, 'after_unknown': {'net': true}`), replaced, true},
		{inSet, rules(`{'port': 2, 'to': 'b'}, {'port': 1, 'to': 'z'}`), false},
		{inSet, rules(`{'port': 2, 'to': 'c'}, {'port': 1, 'to': 'z'}`), true},
		{inSet, rules(`{'port': 2, 'to': 'b'}, {'port': 1, 'to': 'z'}, {'port': 3}`), true},
	} {
		expected := Expect(plan(t, resources(row.previewed)), nil, "salt")
		expected.HadUnknowns = true
		surprises := expected.Surprises(plan(t, resources(row.final)))
		fixture.Equal(t, fmt.Sprint(row.previewed, " then ", row.final, surprises), len(surprises) > 0, row.isSurprise)
	}
}

func TestAPartialOutputKeepsWhatIsKnown(t *testing.T) {
	partial := Partials(plan(t, `'output_changes': {'net': {'actions': ['update'],
		'after': {'cidr': 'new', 'subnets': ['a', null, null]}, 'after_unknown': {'id': true, 'subnets': [false, true, true]}}}`))["net"]
	present := map[string]any{"cidr": "old", "subnets": []any{"x", "y"}}
	filled, hasHole := partial.Fill(present, map[string]any{"id": "mock", "subnets": []any{"m", "m"}})
	fixture.Equal(t, "filled", fmt.Sprint(filled, hasHole), "map[cidr:new id:mock subnets:[a y <nil>]] true")
	value := partial.Value(filled)
	fixture.Equal(t, "known parts", fixture.JSON(value), `{"cidr":"new","id":?,"subnets":["a",?,?]}`)
	fixture.Equal(t, "holes", fmt.Sprint(Marked[Hole](value)), "[[subnets]]")
}

func TestRemarksAreCutOutOfAPlan(t *testing.T) {
	const drift = "Note: Objects have changed outside of OpenTofu\n\nOpenTofu detected:\n\n  # db.a has changed\n\n\n" +
		"Unless you have made equivalent changes\n─────\n      + text = \"Warning: no\"\n"
	fixture.Equal(t, "drift", Drift(drift), "  # db.a has changed")
	fixture.Equal(
		t,
		"in boxes",
		fmt.Sprintf("%q", Warnings(drift+"╷\n│ \x1b[1mWarning: a\n│ b\n╵\n")),
		`["│ Warning: a\n│ b\n"]`,
	)
	fixture.Equal(
		t,
		"plain",
		fmt.Sprintf("%q", Warnings("Warning: a\n\nWarning: b\n───\nSaved")),
		`["Warning: a\n\n" "Warning: b\n"]`,
	)
}

func TestWhatAPlanMayDoAfterAFailedApply(t *testing.T) {
	const old, replaced = `{'name': 'a', 'size': 1}`, `{'name': 'b', 'size': 1}`
	change := func(actions, before, after string) string {
		return resources(resource("a", actions, `, 'before': `+before+`, 'after': `+after))
	}
	expected := Expect(plan(t, change(`'delete', 'create'`, old, replaced)), nil, "salt")
	for final, isSurprise := range map[string]bool{
		resources():                          false,
		change(`'create'`, "null", replaced): false,
		change(`'create'`, "null", `{'name': 'b', 'size': 2}`):         true,
		change(`'update'`, replaced, `{'name': 'c', 'size': 1}`):       true,
		resources(resource("b", `'create'`, `, 'after': {'size': 1}`)): true,
	} {
		fixture.Equal(t, final, len(expected.Begun().Surprises(plan(t, final))) > 0, isSurprise)
		fixture.Equal(t, "with no failure, "+final, len(expected.Surprises(plan(t, final))) > 0, true)
	}
}
