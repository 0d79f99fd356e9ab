package glance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const root = `
locals {
  safe = concat(local.more, ["plan"])
  more = ["init"]
  path = "${run_cmd("pwd")}/state"
}
terraform {
  extra_arguments "state" { arguments = ["-state=${local.path}"] }
}
`

// at gives the unit Windows line ends, which must not matter.
func at(t *testing.T, unit string) Unit {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "live", "app")
	unit = "include \"root\" {\npath = find_in_parent_folders(\"root.hcl\")\n}\n" + strings.ReplaceAll(unit, ";", "\n")
	for path, text := range map[string]string{
		"terragrunt.hcl": strings.ReplaceAll(unit, "\n", "\r\n"), "../../root.hcl": root, "../wired.hcl": `dependency "x" {}`,
	} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, path), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return At(dir)
}

func TestMayMock(t *testing.T) {
	const mocks = `dependency "a" {;mock_outputs = { x = 1 };%s;}`
	const only = "mock_outputs_allowed_terraform_commands = "
	for unit, want := range map[string]bool{
		`dependency "a" {}`:                                              false,
		fmt.Sprintf(mocks, only+`["plan"]`):                              false,
		fmt.Sprintf(mocks, only+"include.root.locals.safe"):              false,
		fmt.Sprintf(mocks, ""):                                           true,
		fmt.Sprintf(mocks, only+"[]"):                                    true,
		fmt.Sprintf(mocks, only+`["plan", "apply"]`):                     true,
		fmt.Sprintf(mocks, only+`[get_terraform_command()]`):             true,
		fmt.Sprintf(mocks, only+`["plan"];enabled = false`):              true,
		`include "b" { path = "${get_repo_root()}/b.hcl" }`:              true,
		`locals { a = try(read_terragrunt_config("../wired.hcl"), {}) }`: true,
		`locals { a = read_terragrunt_config("../../root.hcl") }`:        false,
	} {
		if got := at(t, unit).MayMock("apply"); got != want {
			t.Errorf("%s: got %t", unit, got)
		}
	}
}

func TestPassesVariables(t *testing.T) {
	for attribute, want := range map[string]bool{
		`arguments = ["-lock-timeout=${get_env("T")}"]`:  true, // an error hides even the known start
		`arguments = ["-lock-timeout=5m"]`:               false,
		`arguments = ["--var", "a=1"]`:                   true,
		`arguments = ["-${include.root.locals.path}"]`:   true,
		`arguments = formatlist("%s", ["-input=false"])`: true,
		`optional_var_files = []`:                        true,
		`env_vars = { AWS_PROFILE = get_env("P") }`:      false,
		`env_vars = { TF_VAR_a = "1" }`:                  true,
	} {
		if got := at(t, `terraform {;extra_arguments "x" {;`+attribute+";};}").PassesVariables; got != want {
			t.Errorf("%s: got %t", attribute, got)
		}
	}
}

func TestMayUse(t *testing.T) {
	for inputs, want := range map[string]bool{
		`{ x = dependency.a.outputs.id }`:                      true,
		`{ x = dependency["a"].outputs["id"] }`:                true,
		`merge(dependency.a.outputs, {})`:                      true,
		`{ for name, d in dependency : name => d.outputs.id }`: true,
		`{ x = include.root.dependency.a.outputs.id }`:         true,
		`{ x = dependency.a.outputs.other }`:                   false,
		`{ x = dependency.b.outputs.id }`:                      false,
	} {
		if got := at(t, "inputs = "+inputs).MayUse("a", "id"); got != want {
			t.Errorf("%s: got %t", inputs, got)
		}
	}
}
