// Package e2e runs the scenarios in testdata/ on the real tools. README.md
// lists the commands that they use.
package e2e

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"e2e/internal/checkout"
)

type command = func(ts *testscript.TestScript, negated bool, args []string)

var commands = map[string]command{
	"agree":           cmdAgree,
	"deployed":        cmdDeployed,
	"same":            cmdSame,
	"holds":           cmdHolds,
	"serving":         cmdServing,
	"statuses":        cmdStatuses,
	"get":             action(cmdGet),
	"edit":            action(cmdEdit),
	"append":          action(cmdAppend),
	"checkout":        action(cmdCheckout),
	"tools":           action(cmdTools),
	"commit":          action(cmdCommit),
	"online":          action(cmdOnline),
	"dialled":         action(cmdDialled),
	"doc":             action(cmdDoc),
	"github":          action(cmdGitHub),
	"workflow":        action(cmdWorkflow),
	"approve":         action(cmdApprove),
	"merge":           action(cmdMerge),
	"shown-id":        action(cmdShownID),
	"expiring-logins": action(cmdExpiringLogins),
	"sts":             action(cmdSTS),
	"moto":            action(cmdMoto),
	"production":      action(cmdProduction),
	"fill-in":         action(cmdFillIn),
	"store":           action(cmdStore),
	"crash":           action(cmdCrash),
	"signal":          action(cmdSignal),
}

// action makes a command of something that is no check, and so has no opposite.
func action(do func(ts *testscript.TestScript, args []string)) command {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated {
			ts.Fatalf("this command cannot be negated")
		}
		do(ts, args)
	}
}

var otherEngine = map[string]string{"tofu": "terraform", "terraform": "tofu"}

// The slowest come first.
func TestPipeline(t *testing.T)   { run(t, "pipeline") }
func TestKubernetes(t *testing.T) { run(t, "kubernetes") }
func TestState(t *testing.T)      { run(t, "state") }
func TestSetup(t *testing.T)      { run(t, "setup") }
func TestExamples(t *testing.T)   { run(t, "examples") }
func TestCore(t *testing.T)       { run(t, "core") }
func TestGuarded(t *testing.T)    { run(t, "guarded") }

var engineLine = regexp.MustCompile(`(?m)^# engines: (.*)$`)

// run runs each scenario on the engines that it names, OpenTofu by default, or on those in $ENGINES.
func run(t *testing.T, folder string) {
	t.Parallel()
	files := map[string][]string{}
	for path, text := range glob(t, "test/testdata/"+folder+"/*.txtar") {
		engines := "tofu"
		if named := engineLine.FindStringSubmatch(text); named != nil {
			engines = named[1]
		}
		for engine := range strings.FieldsSeq(cmp.Or(os.Getenv("ENGINES"), engines)) {
			files[engine] = append(files[engine], filepath.Join(repository, path))
		}
	}
	for engine := range files {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, params(engine, files[engine]...))
		})
	}
}

func params(engine string, files ...string) testscript.Params {
	return testscript.Params{
		Files:               files,
		Cmds:                commands,
		RequireExplicitExec: true,
		Setup:               func(env *testscript.Env) error { return setUp(env, engine) },
	}
}

// repository is the checkout under test. Scenarios only read it.
var repository = func() string {
	root, err := filepath.Abs("..")
	if err != nil {
		panic(err)
	}
	return root
}()

// setUp starts a scenario in its own copy of the repository, with none of the
// user's settings and no way out of the machine.
func setUp(env *testscript.Env, engine string) error {
	repo, home := filepath.Join(env.WorkDir, "repo"), filepath.Join(env.WorkDir, "home")
	if err := checkout.Copy(repository, repo); err != nil {
		return err
	}
	if err := checkout.ShareTools(repository, repo); err != nil {
		return err
	}
	goEnv, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		return err
	}
	goCache, goModCache, _ := strings.Cut(strings.TrimSpace(string(goEnv)), "\n")
	trap, err := setTrap(env)
	if err != nil {
		return err
	}

	env.Defer(func() { killServers(env.WorkDir) })

	env.Cd, env.Values["github"] = repo, new(*gitHub)
	for name, value := range map[string]string{
		"REPO": repo, "PWD": repo, "HOME": home, "TRAP": trap,
		"ENGINE": engine, "OTHER_ENGINE": otherEngine[engine], "TG_TF_PATH": engine,
		"TG_NON_INTERACTIVE": "true", "TG_NO_COLOR": "true", "CHECKPOINT_DISABLE": "1",
		"HTTP_PROXY": "http://" + trap, "HTTPS_PROXY": "http://" + trap,
		"AWS_EC2_METADATA_DISABLED": "true", "GIT_CONFIG_NOSYSTEM": "1",
		"GOCACHE": goCache, "GOMODCACHE": goModCache, "GOGC": "400", // as the Makefile has it, for speed
	} {
		env.Setenv(name, value)
	}
	return os.Mkdir(home, 0o700)
}

func wantArgs(ts *testscript.TestScript, args []string, atLeast int, usage string) {
	if len(args) < atLeast {
		ts.Fatalf("usage: %s", usage)
	}
}
