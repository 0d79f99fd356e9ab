package e2e

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"
)

type values = map[string]string

// yamlStep is a step or a job.
type yamlStep struct {
	ID, If, Uses, Run, Needs string
	Env, With, Secrets       values
	Steps                    []yamlStep
	Concurrency              struct{ Group string }
}

// yamlFile is a workflow or an action.
type yamlFile struct {
	On struct {
		Call struct {
			Inputs map[string]struct{ Default string }
		} `yaml:"workflow_call"`
	}
	Env  values
	Jobs map[string]yamlStep
	Runs yamlStep
}

// actions stands in for other people's. Each input NAME is in $with_NAME. A role's name is its key to the store.
var actions = values{
	"actions/checkout":           `git clone -q --no-checkout "$WORK/origin.git" .; git checkout -q "$GITHUB_SHA"`,
	"actions/setup-go":           `true`,
	"actions/cache/save":         `cp -R "$with_path" "$WORK/$with_key"`,
	"mamba-org/setup-micromamba": `echo "environment-path=$WORK/tools" >>"$GITHUB_OUTPUT"`,
	"actions/cache/restore": `test -d "$WORK/$with_key" || exit 0
		ln -s "$WORK/$with_key" "$with_path"; echo cache-hit=true >>"$GITHUB_OUTPUT"`,
	"aws-actions/configure-aws-credentials": `role=${with_role_to_assume##*/}; echo "logged in as $role"
		test -e "$WORK/stay-expired" || rm -f "$WORK/expired"
		printf '%s\n' "AWS_ACCESS_KEY_ID=$role" "AWS_SECRET_ACCESS_KEY=$role" >>"$GITHUB_ENV"`,
}

// inherited names what a step gets from the scenario. Credentials and programs reach it only through the workflow.
var inherited = strings.Fields(`HOME WORK TMPDIR TG_TF_PATH TG_NO_COLOR CHECKPOINT_DISABLE HTTP_PROXY HTTPS_PROXY
	AWS_EC2_METADATA_DISABLED AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3 GIT_CONFIG_NOSYSTEM GOCACHE GOMODCACHE GOGC
	GITHUB_API_URL TG_NO_AUTO_PROVIDER_CACHE_DIR`)

func readYAML(ts *testscript.TestScript, path string) (file yamlFile) {
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(path)), &file))
	return file
}

// workflow runs the current repository's own workflow for its HEAD, and prints how each job has ended.
// The settings are number=N for a pull request, the inputs of a run by hand, and public=1.
func cmdWorkflow(ts *testscript.TestScript, args []string) {
	wantArgs(ts, args, 1, "workflow EVENT [NAME=VALUE...]")
	given := values{}
	for _, setting := range args[1:] {
		name, value, _ := strings.Cut(setting, "=")
		given[name] = value
	}
	commit := shell(ts, "git rev-parse HEAD")
	payload, err := json.Marshal(object{
		"pull_request": object{"number": json.Number(given["number"]), "head": object{"sha": commit}}, "inputs": given,
		"repository": object{"private": given["public"] == "", "default_branch": "main"},
	})
	work := ts.Getenv("WORK")
	ts.Check(errors.Join(err, os.WriteFile(work+"/event.json", payload, 0o600)))
	env := values{
		"GITHUB_EVENT_NAME": args[0], "GITHUB_EVENT_PATH": work + "/event.json", "GITHUB_REPOSITORY": "team/live",
		"GITHUB_SHA": commit, "GITHUB_REF": "refs/heads/main", "GITHUB_BASE_REF": "main",
		"GITHUB_SERVER_URL": "https://git.invalid", "GITHUB_RUN_ID": "1", "PATH": work + "/machine:/usr/bin:/bin",
	}
	if given["number"] != "" {
		shell(ts, `git push -qf origin "HEAD:refs/heads/pull-$0"`, given["number"])
	}
	for _, name := range inherited {
		env[name] = ts.Getenv(name)
	}
	caller, hasFailed := readYAML(ts, ".github/workflows/terragrunt.yml"), false
	for _, name := range []string{"shared", "staging", "prod"} {
		call, isCalled := caller.Jobs[name]
		contexts := values{
			"github.event_name": args[0], "github.token": "job-token",
			"github.event.pull_request.number": given["number"], "github.event.inputs.environment": given["environment"],
		}
		if isCalled && (&runner{contexts: contexts, failed: hasFailed && call.Needs != ""}).allows(call.If) {
			hasFailed = callWorkflow(ts, call, contexts, env)
		}
	}
}

// callWorkflow gives each job a fresh machine, $WORK/ENVIRONMENT, and reports whether one has failed.
func callWorkflow(ts *testscript.TestScript, call yamlStep, contexts, env values) (hasFailed bool) {
	path, _, _ := strings.Cut(strings.TrimPrefix(call.Uses, "OWNER/REPOSITORY"), "@")
	called := readYAML(ts, repository+path)
	for name, input := range called.On.Call.Inputs {
		contexts["inputs."+name] = cmp.Or(call.With[name], input.Default)
	}
	for name, value := range call.Secrets { // the scenario writes them out
		contexts["secrets."+name] = value
	}
	for _, job := range called.Jobs {
		home := ts.Getenv("WORK") + "/" + call.With["environment"]
		r := &runner{ts: ts, home: home, contexts: maps.Clone(contexts), env: maps.Clone(env)}
		if !r.allows(job.If) {
			continue
		}
		ts.Check(errors.Join(os.RemoveAll(home), os.MkdirAll(home+"/checkout", 0o700)))
		maps.Copy(r.env, r.expandAll("", called.Env))
		r.runAll(job.Steps)
		_, _ = fmt.Fprintf(ts.Stdout(), "%s: %s\n", r.expand(job.Concurrency.Group), r.value("job.status"))
		hasFailed = hasFailed || r.failed
	}
	return hasFailed
}

// runner evaluates the few kinds of expression that the workflow has, and runs the steps of one job.
type runner struct {
	ts            *testscript.TestScript
	home          string
	contexts, env values
	failed        bool
	masks         []string
}

var expression = regexp.MustCompile(`\$\{\{(.*?)\}\}`)

func (r *runner) expand(text string) string {
	return expression.ReplaceAllStringFunc(text, func(match string) string { return r.value(strings.Trim(match, "${}")) })
}

func (r *runner) expandAll(prefix string, settings values) values {
	expanded := values{}
	for name, value := range settings {
		expanded[prefix+strings.ReplaceAll(name, "-", "_")] = r.expand(value)
	}
	return expanded
}

// value gives "" for false.
func (r *runner) value(text string) string {
	truth := map[bool]string{true: "true"}
	if left, right, found := strings.Cut(text, "||"); found {
		return cmp.Or(r.value(left), r.value(right))
	}
	if left, right, found := strings.Cut(text, "&&"); found {
		return truth[r.value(left) != "" && r.value(right) != ""]
	}
	for _, operator := range []string{"==", "!="} {
		if left, right, found := strings.Cut(text, operator); found {
			return truth[(r.value(left) == r.value(right)) == (operator == "==")]
		}
	}
	switch text = strings.TrimSpace(text); text {
	case "always()", "!cancelled()":
		return "true"
	case "job.status":
		return map[bool]string{false: "success", true: "failure"}[r.failed]
	}
	if literal, isLiteral := strings.CutPrefix(text, "'"); isLiteral {
		return strings.TrimSuffix(literal, "'")
	}
	return r.contexts[text]
}

// allows is GitHub's rule: after a failure, only a condition that asks for the job's status can hold.
func (r *runner) allows(condition string) bool {
	return (!r.failed || strings.Contains(condition, "()")) &&
		(condition == "" || r.value(strings.Trim(condition, "${}")) != "")
}

func (r *runner) runAll(steps []yamlStep) {
	for _, step := range steps {
		switch path, isOurs := strings.CutPrefix(step.Uses, "$"); {
		case !r.allows(step.If):
		case isOurs:
			r.env["GITHUB_ACTION_PATH"] = repository + path
			r.runAll(readYAML(r.ts, repository+path+"/action.yml").Runs.Steps)
		default:
			r.run(step)
		}
	}
}

func (r *runner) run(step yamlStep) {
	action, _, _ := strings.Cut(step.Uses, "@")
	script := cmp.Or(step.Run, actions[action])
	if script == "" || strings.Contains(script, "${{") {
		r.ts.Fatalf("this step has an unknown action, or an expression that would become shell code: %v", step)
	}
	files := values{"GITHUB_OUTPUT": r.home + "/output", "GITHUB_ENV": r.home + "/env", "GITHUB_PATH": r.home + "/path"}
	cmd := exec.Command("bash", "-e", "-o", "pipefail", "-c", script)
	var log strings.Builder
	cmd.Dir, cmd.Stdout, cmd.Stderr = r.home+"/checkout", &log, &log
	cmd.Env = []string{"RUNNER_TEMP=" + r.home, "GITHUB_STEP_SUMMARY=" + r.home + "/summary.md"}
	for _, settings := range []values{files, r.env, r.expandAll("with_", step.With), r.expandAll("", step.Env)} {
		for name, value := range settings {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	r.failed = r.runUnlessCancelled(cmd) != nil || r.failed
	r.print(log.String())
	for variable, path := range files {
		text, _ := os.ReadFile(path) // most steps write none of them
		for line := range strings.Lines(string(text)) {
			switch name, value, _ := strings.Cut(strings.TrimSpace(line), "="); variable {
			case "GITHUB_OUTPUT":
				r.contexts["steps."+step.ID+".outputs."+name] = value
			case "GITHUB_ENV":
				r.env[name] = value
			default:
				r.env["PATH"] = name + ":" + r.env["PATH"]
			}
		}
		r.ts.Check(os.RemoveAll(path))
	}
}

// print hides each value from the line on that has asked for it, as GitHub's log does.
func (r *runner) print(log string) {
	for line := range strings.Lines(log) {
		if value, isMask := strings.CutPrefix(line, "::add-mask::"); isMask {
			r.masks = append(r.masks, strings.TrimSpace(value), "***")
		} else {
			_, _ = fmt.Fprint(r.ts.Stdout(), strings.NewReplacer(r.masks...).Replace(line))
		}
	}
}

// runUnlessCancelled signals the step's own process and no other, as GitHub does, when the file $WORK/cancel appears.
func (r *runner) runUnlessCancelled(cmd *exec.Cmd) error {
	r.ts.Check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			return err
		case <-time.After(50 * time.Millisecond):
			if os.Remove(r.ts.Getenv("WORK")+"/cancel") == nil {
				r.ts.Check(cmd.Process.Signal(os.Interrupt))
			}
		}
	}
}

// shownID does what a person does who has read a run's summary: it takes the id that the run asks for.
func cmdShownID(ts *testscript.TestScript, args []string) {
	wantArgs(ts, args, 2, "shown-id VARIABLE SUMMARY")
	match := regexp.MustCompile(`by hand for \w+ with the id (\w+)`).FindStringSubmatch(ts.ReadFile(args[1]))
	if match == nil {
		ts.Fatalf("%s asks for no id", args[1])
	}
	ts.Setenv(args[0], match[1])
}
