package e2e

import (
	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
)

// job runs the `run` steps of one job in the example workflow, from the current folder, as GitHub's shell would.
// The scenario stands in for the steps that use an action.
func cmdJob(ts *testscript.TestScript, args []string) {
	wantArgs(ts, args, 1, "job NAME")
	var workflow struct {
		Env  map[string]string
		Jobs map[string]struct {
			Steps []struct{ Run string }
		}
	}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(repository+"/examples/ci/terragrunt.yml")), &workflow))
	script := "export UNITS=" + workflow.Env["UNITS"] + "\n"
	steps := workflow.Jobs[args[0]].Steps
	if len(steps) == 0 {
		ts.Fatalf("there is no job %s", args[0])
	}
	for _, step := range steps {
		script += "(:\n" + step.Run + "\n)\n"
	}
	// The scenario judges the result.
	ts.Check(ts.Exec("bash", "-c", `bash -e -o pipefail -c "$0"; echo "job exited $?"`, script))
}
