package decide

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/engine"
	"unitguard/internal/fixture"
	"unitguard/internal/review/effect"
)

func draftOf(attempts ...Attempt) *Draft {
	d := NewDraft(tell())
	for _, a := range attempts {
		d.Put(a)
	}
	return d
}

func TestADraftForecastsEachUnitByItsStatus(t *testing.T) {
	d := draftOf(
		plan("ready", "update", withNewOutput),
		plan("same", ""),
		failed("later", reads("ready"), blocked),
		failed(
			"broken",
			reads("same"),
			blocked,
		),
		plan("old", "delete", withNewOutput, removed),
		plan("dropped", "", withNewOutput),
	)
	d.Drop("dropped")
	for path, want := range map[string]struct {
		outlook  Outlook
		changing string
		waits    bool
	}{
		"ready": {Foreseen, "[out]", true}, "same": {Foreseen, "[]", false}, "later": {Open, "[]", true},
		"broken": {Fails, "[]", true}, "old": {Stays, "[]", false}, "dropped": {Stays, "[]", false}, "other": {Stays, "[]", false},
	} {
		forecast := d.Forecast(path)
		fixture.Equal(
			t,
			path,
			fmt.Sprint(forecast.Outlook, forecast.Pending()),
			fmt.Sprint(want.outlook, " ", want.changing),
		)
		fixture.Equal(t, path+" has no plan", forecast.IsUnplanned(), want.outlook == Open || want.outlook == Fails)
		fixture.Equal(t, "its reader waits for "+path, d.Waits(reads(path, "out")), want.waits)
	}
	fixture.Equal(t, "a reader of another output waits", d.Waits(reads("ready", "other")), false)
}

func TestAMockIsKeptOnlyIfNoRealValueWillCome(t *testing.T) {
	d := draftOf(plan("planned", "update"), failed("later", reads("planned"), blocked))
	for _, c := range []struct {
		mock Mock
		want string
	}{
		{Mock{Dependency: "later", IsUnread: true}, "disabled or skipped"},
		{Mock{Dependency: "later"}, ""},
		{Mock{Dependency: "planned", Exists: true}, ""},
		{Mock{Dependency: "planned", Exists: true, IsKnown: true, ExtraKeys: []string{"a"}}, "real output lacks: a."},
		{Mock{Dependency: "planned"}, "will have no such output"},
		{Mock{Dependency: "other"}, "does not apply other"},
	} {
		why := d.WhyKept(c.mock)
		fixture.Equal(t, fmt.Sprint(c.mock, why), strings.Contains(why, c.want) && (why == "") == (c.want == ""), true)
	}
}

// forecast has an output that the plan knows, one that it does not, one that is half known, and one that goes.
func forecast(t *testing.T) Forecast {
	var shown tfjson.Plan
	fixture.Must(t, json.Unmarshal([]byte(`{"format_version": "1.2", "output_changes": {
		"known": {"actions": ["update"], "before": "old", "after": "new"},
		"id":    {"actions": ["update"], "before": "old", "after_unknown": true},
		"fresh": {"actions": ["create"], "after_unknown": true},
		"half":  {"actions": ["update"], "before": {"a": "old", "b": "old"}, "after": {"a": "new"}, "after_unknown": {"b": true}},
		"gone":  {"actions": ["delete"], "before": "old"}}}`), &shown))
	f, err := Foresee(&shown, effect.Of(&shown, false))
	fixture.Must(t, err)
	return f
}

func outputs(t *testing.T, text string) engine.Outputs {
	var values map[string]json.RawMessage
	fixture.Must(t, json.Unmarshal([]byte(text), &values))
	all := engine.Outputs{}
	for name, value := range values {
		all[name], _ = engine.NewOutput(value)
	}
	return all
}

func TestWhatTerragruntIsToldOfAnOutput(t *testing.T) {
	const present = `{"known": "old", "id": "old", "half": {"a": "old", "b": "old"}, "gone": "old"}`
	const known = `"half":{"a":"new","b":"old"},"id":"old","known":"new"}`
	f := forecast(t)
	for name, c := range map[string]struct {
		forecast Forecast
		present  string
		mocks    Mocks
		want     string
	}{
		"the planned value, else the present one": {f, present, nil, "{" + known},
		"else the mock":                      {f, present, Mocks{"fresh": `"mock"`, "id": `"mock"`}, `{"fresh":"mock",` + known},
		"a mock that only Terragrunt knows":  {f, "{}", Mocks{"fresh": ""}, "{}"},
		"a unit with no plan":                {Forecast{Outlook: Open}, present, nil, "{}"},
		"a value that a preview has made up": {f.Unsettle([]string{"known"}), present, nil, "{" + strings.Replace(known, `n":"new"`, `n":"old"`, 1)},
	} {
		fixture.Equal(t, name, fixture.JSON(c.forecast.Answer(outputs(t, c.present), c.mocks).Object()), c.want)
	}
}

func TestWhatAForecastKnows(t *testing.T) {
	f := forecast(t)
	fixture.Equal(t, "what has no value at all", fmt.Sprint(f.Lacking()), "[fresh]")
	fixture.Equal(
		t,
		"what comes or goes",
		fmt.Sprint(f.ComesOrGoes("fresh"), f.ComesOrGoes("gone"), f.ComesOrGoes("id")),
		"true true false",
	)
	const final = `{"fresh":?,"half":{"a":"new","b":?},"id":?,"known":"new"}`
	fixture.Equal(t, "the final values", fixture.JSON(cty.ObjectVal(f.Final())), final)
	fixture.Equal(t, "those of a run that got an answer", fixture.JSON(cty.ObjectVal(f.Values(engine.Outputs{}))), final)
	fixture.Equal(
		t,
		"those of one that got none",
		fixture.JSON(cty.ObjectVal(f.Values(nil))),
		`{"fresh":?,"gone":?,"half":?,"id":?,"known":?}`,
	)
}

func TestWhichDependentsShareARun(t *testing.T) {
	for name, c := range map[string]struct {
		a, b Mocks
		want bool
	}{
		"the same mock":    {Mocks{"id": "1"}, Mocks{"id": "1"}, true},
		"two mocks":        {Mocks{"id": "1"}, Mocks{"id": "2"}, false},
		"other outputs":    {Mocks{"id": "1"}, Mocks{"ip": "2"}, true},
		"one lacks a mock": {Mocks{"id": "1"}, Mocks{"ip": ""}, false},
		"one uses no such": {Mocks{"id": ""}, nil, true},
	} {
		fixture.Equal(t, name, c.a.AgreeWith(c.b), c.want)
	}
}
