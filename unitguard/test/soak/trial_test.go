package soak

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"unitguard/test/sandbox"
)

// trial is one estate in a home folder of its own. The author works in home/author, and each job in a clone of that.
type trial struct {
	*testing.T
	*estate
	home string
	env  map[string]string
	// prefix keeps its states apart from those of the other trials in the store.
	store  *sandbox.Store
	prefix string
	// clone is the one that the last job ran in.
	clone string
}

func newTrial(t *testing.T, e *estate, store *sandbox.Store) *trial {
	home, err := os.MkdirTemp("", "soak") // a short path, which leaves room for the review's socket
	trial := &trial{T: t, estate: e, home: home, store: store, prefix: strings.ToLower(rand.Text())}
	trial.check(err)
	t.Cleanup(func() {
		if !t.Failed() || os.Getenv("KEEP") == "" {
			trial.check(os.RemoveAll(home))
		}
	})
	trial.env, err = sandbox.Env(home, trial.engine, sandbox.Trap(t))
	trial.check(err)
	maps.Copy(trial.env, store.Env())
	if trial.workspace == "environment" {
		trial.env["TF_WORKSPACE"] = "blue"
	}
	trial.check(os.WriteFile(home+"/gate", []byte(gate), 0o700))
	trial.must(home, "mkdir objects && touch destroyed jobs && git init -qb main author")
	return trial
}

func (t *trial) check(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) read(path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	t.check(err)
	return string(text)
}

func (t *trial) command(dir, script string) *exec.Cmd {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, sandbox.List(t.env)
	switch {
	case !t.downloadFolder || t.clone == "":
	case t.warmCaches: // a second `run --all` would take the downloads below its folder for units
		cmd.Env = append(cmd.Env, "TG_DOWNLOAD_DIR="+t.clone+"/downloads")
	default:
		cmd.Env = append(cmd.Env, "TG_DOWNLOAD_DIR="+t.clone+"/live/downloads")
	}
	return cmd
}

// run returns the exit status, and all that was printed.
func (t *trial) run(dir, script string) (int, string) {
	t.Helper()
	cmd := t.command(dir, script)
	printed, err := cmd.CombinedOutput()
	if !errors.As(err, new(*exec.ExitError)) {
		t.check(err)
	}
	if err != nil || strings.Contains(script, "unitguard ") {
		t.Logf("$ %s\n%s(exit %d)", script, lastLines(string(printed)), cmd.ProcessState.ExitCode())
	}
	if strings.Contains(script, "unitguard ") {
		t.checkSecrets(string(printed))
	}
	return cmd.ProcessState.ExitCode(), string(printed)
}

// checkSecrets looks at what unitguard has printed, and at its pages.
func (t *trial) checkSecrets(printed string) {
	for _, name := range []string{"review.md", "summary.md", "summary.json"} {
		page, _ := os.ReadFile(t.home + "/review/" + name) // a command that was refused may have written none
		printed += string(page)
	}
	if strings.Contains(printed, secret) {
		t.Fatalf("a password is shown:\n%s", printed)
	}
}

func lastLines(text string) string {
	lines := strings.SplitAfter(text, "\n")
	return strings.Join(lines[max(0, len(lines)-40):], "")
}

func (t *trial) must(dir, script string) {
	t.Helper()
	if status, _ := t.run(dir, script); status != 0 {
		t.Fatalf("this has failed: %s", script)
	}
}

// commit makes the author's branch hold the estate as it is now.
func (t *trial) commit(branch string) {
	author := t.home + "/author"
	t.must(author, "git checkout -qB "+branch+" && git rm -rq --ignore-unmatch .")
	for name, text := range t.render() {
		path := filepath.Join(author, name)
		t.check(cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
	}
	t.must(author, "git add -A && git commit -q --allow-empty -m edit")
}

// job checks a branch out, as a fresh clone unless the team keeps its caches, and returns the folder of the units.
func (t *trial) job(branch string) string {
	if t.clone != "" && t.warmCaches {
		t.must(t.clone, "git fetch -q && git checkout -qf --detach origin/"+branch)
		return t.clone + "/live"
	}
	return t.freshJob(branch)
}

func (t *trial) freshJob(branch string) string {
	clone, err := os.MkdirTemp(t.home, "job")
	t.check(err)
	t.clone = clone
	t.must(t.home, "git clone -qb "+branch+" author "+clone)
	return clone + "/live"
}

// inUnit returns a script that runs an engine's command in one unit.
func (t *trial) inUnit(folder, command string) string {
	script := "terragrunt run --working-dir ../" + t.pathOf(folder) + " -- " + command
	if t.stack {
		return "terragrunt stack generate && " + script
	}
	return script
}

// objects reads what exists, without a look at any state.
func (t *trial) objects() map[string]string {
	files := map[string]string{}
	t.check(fs.WalkDir(os.DirFS(t.home+"/objects"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = t.read(t.home + "/objects/" + path)
		}
		return err
	}))
	return files
}

var lockFiles sync.Map

// lockFile is the one that the engine writes for a unit.
func (t *trial) lockFile(hasProvider bool) string {
	key := fmt.Sprint(t.engine, hasProvider)
	if text, isKnown := lockFiles.Load(key); isKnown {
		return text.(string)
	}
	dir, module := t.TempDir(), `resource "local_file" "any" {}`
	if hasProvider {
		needs, _, _ := strings.Cut(featureTexts[provider], "provider \"")
		module += needs
	}
	t.check(os.WriteFile(dir+"/main.tf", []byte(module), 0o600))
	t.must(dir, "TF_WORKSPACE= "+t.engine+" init")
	text := t.read(dir + "/.terraform.lock.hcl")
	lockFiles.Store(key, text)
	return text
}

// state reads that of the unit in a folder, without any engine.
func (t *trial) state(folder string) []byte {
	if t.localState {
		return []byte(t.read(t.stateFile(folder)))
	}
	text, err := t.store.Get(t.stateKey(folder))
	t.check(err)
	return text
}

// putState is for the twin, which has local states.
func (t *trial) putState(folder string, text []byte) {
	t.check(cmp.Or(os.MkdirAll(filepath.Dir(t.stateFile(folder)), 0o700), os.WriteFile(t.stateFile(folder), text, 0o600)))
}

func (t *trial) stateFile(folder string) string {
	dir := filepath.Join(t.home, "states", t.pathOf(folder))
	if t.workspace != "" {
		dir += "/blue"
	}
	return dir + "/terraform.tfstate"
}

func (t *trial) stateKey(folder string) string {
	if t.workspace != "" {
		return "env:/blue/" + t.key(t.pathOf(folder))
	}
	return t.key(t.pathOf(folder))
}
