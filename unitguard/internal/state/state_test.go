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

func TestAMovedStateIsToldByWhatItHolds(t *testing.T) {
	old := decoded(Location{}, []byte(deployedFile))
	next, emptied := decoded(Location{}, old.NextText()), decoded(Location{}, old.EmptiedText())
	fixture.Equal(t, "the next version", fmt.Sprint(next.Version().Serial, next.HoldsSameAs(old)), "3 true")
	fixture.Equal(t, "the emptied one follows it too", emptied.Version(), next.Version())
	fixture.Equal(t, "and holds nothing", emptied.Status(), Empty)
	one := holding(t, "one", `'id': 'a', 'size': 1`)
	fixture.Equal(t, "a copy with another lineage", one.HoldsSameAs(holding(t, "two", `'id': 'a', 'size': 1`)), true)
	fixture.Equal(t, "a copy that has moved on", one.HoldsSameAs(holding(t, "one", `'id': 'a', 'size': 2`)), false)
	fixture.Equal(t, "two that nobody has read", State{}.HoldsSameAs(State{}), false)
}
