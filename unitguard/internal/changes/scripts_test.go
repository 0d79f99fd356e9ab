package changes

import (
	"path/filepath"
	"strings"
	"testing"

	"unitguard/internal/estate"
	"unitguard/internal/fixture"
)

func TestAScriptCountsWhereACommandNamesItsPath(t *testing.T) {
	hook := func(settings string) string { return `terraform {;after_hook "a" {;` + settings + `;};}` }
	runs := func(command string) string {
		return `resource "r" "a" {;provisioner "local-exec" { command = ` + command + ` };};`
	}
	const both, root = "tools/deploy.py tools/steps.py", `inputs = { root = get_repo_root() }`
	for _, c := range []struct{ unit, module, want string }{
		{hook(`execute = ["python3", "${get_repo_root()}/tools/deploy.py"]`), "", both},
		{hook(`execute = ["./tools/deploy.py"];working_dir = get_repo_root()`), "", both},
		{hook(`execute = ["sh", "-c", "$(git rev-parse --show-toplevel)/tools/deploy.py"]`), "", both},
		{hook(`execute = ["${get_repo_root()}/top.sh"]`), "", "top.sh"},
		{hook(`execute = ["cat", "${get_repo_root()}/site/page.txt"]`), "", "site/page.txt"},
		{`locals { a = run_cmd("../../tools/deploy.py") }`, "", both},
		{root, runs(`"python3 ${var.root}/tools/deploy.py"`), both},
		{"", runs("local.script") + `locals { script = "${path.module}/../../tools/deploy.py" }`, both},
		{hook(`execute = ["deploy.py"]`), "", ""},
		{root, `resource "r" "a" { filename = "index.js" }`, ""},
		{root, runs(`"node index.js"`), ""},
	} {
		dir := repository(t, fixture.Files{
			"live/a/terragrunt.hcl": fixture.HCL(c.unit), "live/a/main.tf": fixture.HCL(c.module), "top.sh": "", "beside.sh": "",
			"tools/deploy.py": "", "tools/steps.py": "", "tools/old/deploy.py": "", "site/index.js": "", "site/page.txt": "",
		})
		x, units := index(t, dir)
		counted, _ := x.Files(t.Context(), dir+"/review").ReadBy(units[0])
		var names []string
		for _, path := range counted {
			if name, _ := filepath.Rel(dir, path); !estate.Within("live", name) {
				names = append(names, name)
			}
		}
		fixture.Equal(t, c.unit+c.module, strings.Join(names, " "), c.want)
	}
}
