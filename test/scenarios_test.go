// Package e2e runs the scenarios in testdata/ on the real tools. README.md
// lists the commands that they use.
package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"e2e/internal/checkout"
)

var commands = map[string]func(*testscript.TestScript, bool, []string){
	"agree":    cmdAgree,
	"deployed": cmdDeployed,
	"get":      cmdGet,
	"same":     cmdSame,
	"edit":     cmdEdit,
	"checkout": cmdCheckout,
	"holds":    cmdHolds,
	"tools":    cmdTools,
	"online":   cmdOnline,
	"dialled":  cmdDialled,
	"doc":      cmdDoc,
	"store":    cmdStore,
	"crash":    cmdCrash,
	"serving":  cmdServing,
}

var otherEngine = map[string]string{"tofu": "terraform", "terraform": "tofu"}

func TestCore(t *testing.T)        { run(t, "core", "tofu", "terraform") }
func TestSetup(t *testing.T)       { run(t, "setup", "tofu") }
func TestExamples(t *testing.T)    { run(t, "examples", "tofu") }
func TestKubernetes(t *testing.T)  { run(t, "kubernetes", "tofu", "terraform") }
func TestSharedState(t *testing.T) { run(t, "state", "tofu", "terraform") }

func run(t *testing.T, folder string, engines ...string) {
	t.Parallel()
	for _, engine := range engines {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			testscript.Run(t, testscript.Params{
				Dir:                 filepath.Join("testdata", folder),
				Cmds:                commands,
				RequireExplicitExec: true,
				Setup:               func(env *testscript.Env) error { return setUp(env, engine) },
			})
		})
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

	env.Cd = repo
	for name, value := range map[string]string{
		"REPO": repo, "PWD": repo, "HOME": home, "TRAP": trap,
		"ENGINE": engine, "OTHER_ENGINE": otherEngine[engine], "TG_TF_PATH": engine,
		"TG_NON_INTERACTIVE": "true", "TG_NO_COLOR": "true", "CHECKPOINT_DISABLE": "1",
		"HTTP_PROXY": "http://" + trap, "HTTPS_PROXY": "http://" + trap,
		"GOCACHE": goCache, "GOMODCACHE": goModCache,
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
