package preview

import (
	"strings"
	"testing"

	"unitguard/internal/engine"
	"unitguard/internal/fixture"
)

func TestWhichModulesReadTheirOwnCode(t *testing.T) {
	for setting, want := range map[string]bool{
		`a = fileset(path.module, "*.tf")`:                       false,
		`a = path.module`:                                        true,
		`source_dir = path.module`:                               true,
		`source_dir = "${path.module}/"`:                         true,
		`source_dir = "${path.module}/.."`:                       true,
		`source_dir = "."`:                                       true,
		`a = fileset(path.module, "*.py")`:                       false,
		`a = fileset(path.module, "policies/*")`:                 false,
		`a = fileset("${path.module}/src", "**")`:                false,
		`a = file("${path.module}/policies/${var.name}")`:        false,
		`a = file(var.path)`:                                     false,
		`filename = "${path.module}/value.txt"`:                  false,
		`source_dir = "${path.module}/src"`:                      false,
		`provisioner "local-exec" { working_dir = path.module }`: false,
	} {
		dir := fixture.Dir(t, fixture.Files{"main.tf": fixture.HCL(`resource "r" "a" {;` + setting + `;}`)})
		reads, err := ReadsOwnCode(engine.Engine{Dir: dir})
		fixture.Must(t, err)
		fixture.Equal(t, setting, reads, want)
	}
}

func TestACopyReadsTheCodeOfTheOriginal(t *testing.T) {
	for call, want := range map[string]bool{
		`fileset(path.module, "*.tf")`:                  true,
		`fileset("${path.root}", "**")`:                 true,
		`fileset(".", "**/*.tf")`:                       true,
		`fileset(path.module, var.pattern)`:             true,
		`filesha1("${path.module}/main.tf")`:            true,
		`filesha1("main.tf")`:                           true,
		`file("${path.module}/${var.name}")`:            true,
		`file("${path.cwd}/main.tf")`:                   false,
		`filemd5("${path.module}/built-by-a-plan.zip")`: false,
	} {
		copied := string(rewrite("main.tf", []byte("locals { a = "+call+" }"), nil))
		fixture.Equal(t, copied, strings.Contains(copied, `(format("%s/%s", path.cwd, `), want)
	}
}
