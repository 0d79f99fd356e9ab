package unitrun

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/engine"
	"unitguard/internal/fingerprint"
	"unitguard/internal/fixture"
	"unitguard/internal/terragrunt"
)

// The record in testdata was written by the first release, for `plan -out=p -var-file=prod.tfvars` with these files.
var planned = fixture.Files{
	"terragrunt.hcl": fixture.HCL(`terraform {;extra_arguments "a" {;commands = ["plan"];arguments = ["-var=size=01"];};}
		generate "provider" {;path = "provider.tf";contents = "locals {}\n";}`),
	"main.tf": fixture.HCL(`variable "host" {};variable "tags" { type = map(string) };variable "size" { type = number }
		variable "zone" {};variable "token" { ephemeral = true }`),
	"provider.tf": "locals {}\n", "prod.tfvars": `zone = "a"`,
	".terraform/terraform.tfstate": `{"backend": {"type": "local", "config": {"path": "state", "workspace_dir": null}}}`,
}

// start describes `terragrunt LINE` in a unit with the planned files and inputs, and those changes to them.
func start(t *testing.T, line string, files fixture.Files, changes engine.Env) *Run {
	dir, words := fixture.Dir(t, planned), strings.Fields(line)
	fixture.Write(t, dir, files)
	env := engine.Env{"TF_VAR_host": "hunter2", "TF_VAR_tags": `{"a":1}`}
	maps.Copy(env, changes)
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	parent := terragrunt.Invocation{Args: words, Env: map[string]string{}, Dir: dir}
	return New(t.Context(), "live/app", dir, parent, engine.Engine{Dir: dir, Env: env}, words[:1])
}

func backend(text string) fixture.Files {
	return fixture.Files{".terraform/terraform.tfstate": `{"backend": ` + text + `}`}
}

// savedPlan is what the engine saves for the command that the record in testdata was written for.
func savedPlan(t *testing.T, note string) engine.SavedPlan {
	plan := fixture.Plan{
		Made: time.Now(), Backend: "local", Settings: map[string]cty.Value{"path": cty.StringVal("state")},
		Variables: map[string]cty.Value{
			"host": cty.StringVal("hunter2"), "tags": cty.ObjectVal(map[string]cty.Value{"a": cty.NumberIntVal(1)}),
			"size": cty.StringVal("01"), "zone": cty.StringVal("a"),
		},
		Files: fixture.Files{"main.tf": planned["main.tf"], "provider.tf": planned["provider.tf"]},
	}
	if note != "" {
		plan.Files[noteFile] = note
	}
	read, err := engine.Engine{}.ReadSavedPlan(t.Context(), fixture.Dir(t, fixture.Files{"p": plan.Bytes(t)})+"/p")
	fixture.Must(t, err)
	return read
}

func subjects(parts []fingerprint.Part) string {
	var names []string
	for _, part := range parts {
		names = append(names, part.Subject())
	}
	return strings.Join(names, ", ")
}

func TestWhatMakesAPlanStale(t *testing.T) {
	moved := backend(`{"type": "local", "config": {"path": "/other"}}`)
	for release, note := range map[string]string{"this": "", "the first": fixture.Read("testdata/first_release_record.txt")} {
		plan := savedPlan(t, note)
		for _, c := range []struct {
			flags string
			files fixture.Files
			env   engine.Env
			want  string
		}{
			{},
			{env: engine.Env{"TF_VAR_tags": `{ a = "1" }`, "TF_VAR_token": "b"}},
			{env: engine.Env{"TF_VAR_host": ""}, files: fixture.Files{"a.auto.tfvars": `host = "hunter2"`}},
			{flags: "-var zone=a", files: fixture.Files{"provider.tf": "# a comment\nlocals {\n}"}},
			{flags: "-state=/other", files: moved},
			{env: engine.Env{"TF_VAR_host": "other"}, want: "input host"},
			{flags: "-var zone=b", want: "input zone"},
			{files: fixture.Files{"provider.tf": ""}, want: "generated file provider.tf"},
			{files: fixture.Files{"main.tf": planned["main.tf"] + "locals {}"}, want: "the module's main.tf"},
			{files: fixture.Files{"more.tf": "locals {}"}, want: "the module's more.tf"},
			{files: moved, want: "the backend"},
			{files: backend(`{"type": "s3"}`), want: "the backend"},
		} {
			staleness, err := start(t, "apply "+c.flags+" p", c.files, c.env).CompareWith(plan)
			fixture.Must(t, err)
			fixture.Equal(t, fmt.Sprint(release, " release, ", c), subjects(staleness.Changed), c.want)
		}
	}
}

func TestAPlanOfTheFirstReleaseSaysWhatWasTyped(t *testing.T) {
	for note, want := range map[string]string{"": "input zone", fixture.Read("testdata/first_release_record.txt"): ""} {
		staleness, err := start(t, "apply p", nil, engine.Env{"TF_VAR_zone": "b"}).CompareWith(savedPlan(t, note))
		fixture.Must(t, err)
		fixture.Equal(t, "an input that -var-file had overridden", subjects(staleness.Changed), want)
	}
}

func TestAValueThatStaysUnknownIsNotRecorded(t *testing.T) {
	files := fixture.Files{"terragrunt.hcl": strings.Replace(planned["terragrunt.hcl"], "01", "${local.missing}", 1)}
	_, err := start(t, "plan -out=p", files, nil).Values()
	fixture.Fails(t, "the record", err, "there is no local named missing")
}

func TestOnlyALocalBackendsPathMayDifferInAGeneratedFile(t *testing.T) {
	for kind, same := range map[string]bool{"local": true, "s3": false} {
		with := func(path string) string {
			return withoutBackend(fmt.Appendf(nil, fixture.HCL(`terraform {;backend %q { path = %q };}`), kind, path), "local")
		}
		fixture.Equal(t, kind, with("a") == with("b"), same)
	}
}

func TestTypedIsWhatWasMeantForThisCommand(t *testing.T) {
	for _, c := range []struct{ parent, shown, want string }{
		{"run --all -- plan -var a=1", "plan -lock=false", "[-var=a=1] [plan]"},
		{"apply -var a=1", "init", "[] [init]"},
		{"run --all --out-dir o -- apply", "apply /o/tfplan.tfplan", "[] [apply /o/tfplan.tfplan]"},
		{"run --filter [a] -- plan", "plan -destroy", "[-destroy=true] [plan]"},
	} {
		parent := terragrunt.Invocation{Args: strings.Fields(c.parent)}
		typed := New(t.Context(), "", "", parent, engine.Engine{}, strings.Fields(c.shown)).Typed
		fixture.Equal(t, c.parent, fmt.Sprint(typed.Only("var", "lock", "destroy"), typed.Words), c.want)
	}
}

func TestASavedPlanIsFoundWhereverItIsNamed(t *testing.T) {
	extra := fixture.HCL(`terraform {;extra_arguments "a" {;commands = ["apply"];arguments = ["p"];};}`)
	for _, c := range []struct{ line, unit, env, want string }{
		{"apply -auto-approve p", "", "", "/p"},
		{"apply", extra, "", "/p"},
		{"apply", "", "p", "/p"},
		{"apply -var-file p", "", "", ""},
		{"plan p", "", "", ""},
	} {
		run := start(t, c.line, fixture.Files{"p": "", "terragrunt.hcl": c.unit}, engine.Env{"TF_CLI_ARGS_apply": c.env})
		path, err := run.SavedPlan()
		fixture.Must(t, err)
		fixture.Equal(t, fmt.Sprint(c), strings.TrimPrefix(path, run.Dir), c.want)
	}
}

func TestADependencyIsReadWithTheUnitsCredentialsAndNotItsSettings(t *testing.T) {
	got := withoutUnit(engine.Env{"AWS_PROFILE": "unit", "TF_DATA_DIR": "unit", "TF_VAR_a": "unit"},
		engine.Env{"AWS_PROFILE": "user", "TF_DATA_DIR": "user"})
	fixture.Equal(t, "the environment", fmt.Sprint(got), "map[AWS_PROFILE:unit TF_DATA_DIR:user]")
}
