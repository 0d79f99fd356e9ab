package state

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"unitguard/internal/engine"
	"unitguard/internal/fixture"
)

// holding makes a state of objects of one type, each given as its attributes.
func holding(t *testing.T, lineage string, objects ...string) State {
	t.Helper()
	var instances []string
	for i, attributes := range objects {
		instances = append(instances, fmt.Sprintf(`{"index_key": %d, "attributes": {%s}}`, i, attributes))
	}
	text := fmt.Sprintf(`{"lineage": %q, "resources": [{"mode": "managed", "type": "r", "name": "a", "instances": [%s]}]}`,
		lineage, strings.Join(instances, ","))
	var file engine.State
	fixture.Must(t, engine.Decode([]byte(strings.ReplaceAll(text, "'", `"`)), &file))
	return known(Location{}, file)
}

func TestAStateThatNobodyReadIsNotEmpty(t *testing.T) {
	var unread State
	_, err := unread.Contents()
	fixture.Fails(t, "its contents", err, "has not been read")
	fixture.Equal(t, "its status", unread.Status(), Unknown)
	fixture.Equal(t, "it has no objects", unread.HasNoObjects(), false)
	fixture.Equal(t, "it is the same as another", Same(unread, unread), false)
}

func TestLikeness(t *testing.T) {
	const uuid = `'id': 'c6eadd6c-bdf9-d9fe-9972-fdebd78b6992'`
	release := func(time string) string { return `'id': 'web', 'metadata': {'first_deployed': ` + time + `}` }
	for name, c := range map[string]struct {
		ours, theirs, lineage string
		want                  Likeness
	}{
		"another id":                 {`'id': 'a'`, `'id': 'b'`, "one", Distinct},
		"a copy that has moved on":   {`'id': 'a', 'size': 1`, `'id': 'a', 'size': 2`, "one", Proven},
		"a name in another account":  {`'id': 'a', 'arn': 'arn:1:a'`, `'id': 'a', 'arn': 'arn:2:a'`, "two", Distinct},
		"the same, in a cloned one":  {`'id': 'a', 'arn': 'arn:1:a'`, `'id': 'a', 'arn': 'arn:2:a'`, "one", Distinct},
		"an import":                  {`'id': 'a', 'arn': 'arn:1:a', 'force': true`, `'id': 'a', 'arn': 'arn:1:a'`, "two", Proven},
		"a queue":                    {`'id': 'https://q/1/a', 'size': 1`, `'id': 'https://q/1/a'`, "two", Proven},
		"a name in another cluster":  {`'id': 'a', 'metadata': [{'uid': '1'}]`, `'id': 'a', 'metadata': [{'uid': '2'}]`, "two", Distinct},
		"a push to a new key":        {uuid, uuid + `, 'added': null`, "two", Proven},
		"a name and all attributes":  {`'id': 'policy'`, `'id': 'policy'`, "two", Identical},
		"only a name":                {uuid + `, 'size': 1`, uuid + `, 'size': 2`, "two", SameName},
		"a uid that a user chose":    {`'id': 'a', 'uid': 'u', 'size': 1`, `'id': 'b', 'uid': 'u'`, "two", SameName},
		"an exported dashboard":      {uuid + `, 'uid': 'u'`, uuid + `, 'uid': 'u'`, "two", Identical},
		"a release in two clusters":  {release("1"), release("2"), "two", Distinct},
		"a release that was copied":  {release("1"), release("1"), "two", Identical},
		"as a plan writes it":        {`'id': 'a', 'in': {'value': 1, 'type': 'number'}`, `'id': 'a', 'in': 1, 'tags': {}`, "two", Identical},
		"no id, and other values":    {`'size': 1`, `'size': 2`, "two", Distinct},
		"no id, and the same values": {`'size': 1`, `'size': 1`, "two", Identical},
	} {
		ours, theirs := holding(t, "one", c.ours), holding(t, c.lineage, c.theirs)
		fixture.Equal(t, name, ours.contents.Overlap(*theirs.contents).Surest, c.want)
	}
}

func TestOnlyAGlobalNameCrossesTypes(t *testing.T) {
	for attribute, want := range map[string]Likeness{"arn": Proven, "self_link": Proven, "id": Distinct, "uid": Distinct} {
		as := func(kind string) Contents {
			return Contents{Objects: []Object{NewObject("a", kind, map[string]any{attribute: "arn:1:web"})}}
		}
		fixture.Equal(t, attribute, as("aws_alb").Overlap(as("aws_lb")).Surest, want)
	}
}

func TestOverlapTellsAPartFromTheWhole(t *testing.T) {
	ours := holding(t, "one", `'id': 'a'`, `'id': 'b'`)
	part, whole := holding(t, "one", `'id': 'b'`), holding(t, "one", `'id': 'c'`, `'id': 'b'`, `'id': 'a'`)
	fixture.Equal(
		t,
		"a part",
		fmt.Sprint(ours.contents.Overlap(*part.contents)),
		fmt.Sprint(Overlap{Proven, []string{"r.a[1]"}, Distinct}),
	)
	fixture.Equal(t, "the whole", ours.contents.Overlap(*whole.contents).Weakest, Proven)
}

func location(kind, settings, workspace, dir string) Location {
	config := map[string]any{}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		config[name] = value
	}
	return LocationOf(engine.Backend{Type: kind, Config: config}, dir, workspace)
}

func TestSame(t *testing.T) {
	dir := fixture.Dir(t, fixture.Files{"real/a": ""})
	fixture.Must(t, os.Symlink("real", filepath.Join(dir, "link")))
	at := func(state State, kind, settings string) State {
		state.Location = location(kind, settings, defaultWorkspace, dir)
		return state
	}
	empty, deployed := holding(t, ""), holding(t, "one", `'id': 'a'`)
	onlyOutputs := known(
		Location{},
		engine.State{Version: engine.Version{Lineage: "one"}, Outputs: engine.Outputs{"a": {}}},
	)
	const key = "bucket=b key=a"
	for name, c := range map[string]struct {
		a, b State
		want bool
	}{
		"one file":               {at(empty, "local", "path=link/s"), at(empty, "local", "path="+dir+"/real/s"), true},
		"two files":              {at(empty, "local", "path=a"), at(empty, "local", "path=b"), false},
		"one key":                {at(empty, "s3", key+" profile=a"), at(empty, "s3", key+" profile=b"), true},
		"one key in two stores":  {at(empty, "s3", key+" endpoint=a"), at(empty, "s3", key+" endpoint=b"), false},
		"two workspaces":         {at(empty, "s3", key), known(location("s3", key, "other", dir), engine.State{}), false},
		"from the environment":   {at(empty, "http", ""), at(empty, "http", ""), false},
		"spelt in two ways":      {at(deployed, "consul", "address=a"), at(deployed, "http", "address=b"), true},
		"one spelling, two held": {at(deployed, "s3", key), at(holding(t, "two", `'id': 'a'`), "s3", key), false},
		"one lineage and no object, in two places": {at(onlyOutputs, "local", "path=a"), at(onlyOutputs, "local", "path=b"), false},
		"one lineage and no object, in one place":  {at(onlyOutputs, "local", "path=a"), at(onlyOutputs, "local", "path=a"), true},
		"a copy that was split":                    {deployed, holding(t, "one", `'id': 'b'`), false},
	} {
		fixture.Equal(t, name, Same(c.a, c.b), c.want)
	}
}

func TestAPlaceIsNamedWithoutItsCredentials(t *testing.T) {
	for want, p := range map[string]Location{
		"the consul backend (address host, path a)": location("consul", "address=host path=a access_token=SECRET", "default", "/"),
		"the http backend (address https://host/a)": location("http", "address=https://me:SECRET@host/a?sig=SECRET", "default", "/"),
		"the pg backend (workspace blue)":           location("pg", "conn_str=postgres://me:SECRET@host", "blue", "/"),
		"its other backend":                         location("other", "password=SECRET", "default", "/"),
	} {
		fixture.Equal(t, "the name", p.Name("/"), want)
		fixture.Equal(t, want+" knows its secret", slices.Contains(p.Credentials(), "SECRET"), true)
	}
}

const deployedFile = `{"version": 4, "serial": 2, "lineage": "a", "resources": [
	{"mode": "managed", "type": "r", "name": "a", "instances": [{}]},
	{"mode": "managed", "type": "r", "name": "gone", "instances": []},
	{"mode": "data", "type": "d", "name": "a", "instances": [{}]},
	{"module": "module.m[\"a.b\"].module.n", "mode": "managed", "type": "r", "name": "a", "instances": [{}]}]}`

func TestOfAsksTheEngineUnlessTheFileIsPlain(t *testing.T) {
	const record, elsewhere = ".terraform/terraform.tfstate", `terraform {;backend "local" { path = "elsewhere" };}`
	for name, c := range map[string]struct {
		files fixture.Files
		want  string
	}{
		"no file":             {fixture.Files{}, "0 []"},
		"a plain file":        {fixture.Files{"terraform.tfstate": deployedFile}, "2 [r.a module.m]"},
		"a damaged file":      {fixture.Files{"terraform.tfstate": "{"}, "9 []"},
		"an encrypted file":   {fixture.Files{"terraform.tfstate": `{"encrypted_data": "a"}`}, "9 []"},
		"another backend":     {fixture.Files{"terraform.tfstate": deployedFile, record: `{"backend": {"type": "s3"}}`}, "9 []"},
		"init -backend=false": {fixture.Files{"main.tf": fixture.HCL(elsewhere)}, "9 []"},
		"a workspace": {
			fixture.Files{"terraform.tfstate.d/b/terraform.tfstate": deployedFile, ".terraform/environment": "b"},
			"2 [r.a module.m]",
		},
	} {
		c.files["tofu"] = "#!/bin/sh\necho '{\"serial\": 9}'"
		dir := fixture.Dir(t, c.files)
		contents, err := Of(t.Context(), engine.Engine{Program: dir + "/tofu", Dir: dir, Env: engine.Env{}}).Contents()
		fixture.Must(t, err)
		fixture.Equal(t, name, fmt.Sprint(contents.Serial, contents.Blocks), c.want)
	}
}

func TestIsFileGoesByTheText(t *testing.T) {
	files := fixture.Files{
		"a.tfstate": "", "saved.json": deployedFile, "a.tfstate.1700.backup": deployedFile,
		"read.tfstate.tf": "locals {}", "policy.tfstate.json": "{}", "Chart.lock": "digest: 1",
	}
	dir := fixture.Dir(t, files)
	for name, text := range files {
		fixture.Equal(t, name, IsFile(filepath.Join(dir, name)), text == "" || text == deployedFile)
	}
}

func TestObjectsOfOneLineageOrWithNoId(t *testing.T) {
	for name, c := range map[string]struct {
		ours, theirs Object
		sameLineage  bool
		want         Likeness
	}{
		"an id, moved and changed": {Object{ID: "a", Address: "x", Attributes: "1"}, Object{ID: "a"}, true, Proven},
		"no id, moved":             {Object{Address: "x"}, Object{}, true, Proven},
		"no id, changed":           {Object{Attributes: "1"}, Object{}, true, Proven},
		"no id, moved and changed": {Object{Address: "x", Attributes: "1"}, Object{}, true, Distinct},
		"only a uid":               {Object{UID: "u", Attributes: "1"}, Object{UID: "u"}, false, SameName},
		"a uid in the first":       {Object{UID: "u", Attributes: "1"}, Object{}, false, Distinct},
		"a uid in the second":      {Object{Attributes: "1"}, Object{UID: "u"}, false, Distinct},
	} {
		fixture.Equal(t, name, c.ours.likeness(c.theirs, c.sameLineage), c.want)
	}
	one, none := holding(t, "", `'id': 'a'`).contents, Contents{}
	fixture.Equal(t, "one address is enough", one.hasAddressesIn(*one), true)
	fixture.Equal(t, "none is not", none.hasAddressesIn(*one), false)
	fixture.Equal(t, "what matches nothing is not named", len(one.Overlap(none).Addresses), 0)
}
