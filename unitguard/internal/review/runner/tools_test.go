package runner

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/standin"
	"unitguard/internal/terragrunt"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
	"unitguard/internal/variables"
)

// The test's own program plays Terragrunt and the engine, so that these tests need neither. The scenarios run the
// real ones.
func TestMain(m *testing.M) {
	programs := map[string]func([]string) error{"terragrunt": fakeTerragrunt, "tofu": fakeEngine}
	program := programs[filepath.Base(os.Args[0])]
	switch {
	case standin.Started():
		status, _ := standin.Main()
		os.Exit(status)
	case program == nil:
		os.Exit(m.Run())
	}
	if err := program(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(1)
	}
}

func fakeTerragrunt(args []string) error {
	if slices.Contains(args, "--help") {
		fmt.Println(cmp.Or(os.Getenv("HELP"), "--no-filters-file"))
		return nil
	}
	if args[len(args)-1] == "version" {
		return nil
	}
	dir, _ := os.Getwd()
	invocation := terragrunt.Invocation{Args: args, Env: terragrunt.EnvOf(os.Environ()), Dir: dir}
	e := estate.New(context.Background(), invocation)
	units, err := e.Below(dir)
	if err != nil {
		return err
	}
	var found []terragrunt.Found
	var report []terragrunt.Outcome
	for _, u := range estate.Sorted(units) {
		found = append(found, terragrunt.Found{Type: "unit", Path: u.Path})
		if args[0] != "run" || !slices.Contains(invocation.Settings("filter"), terragrunt.PathFilter(u.Path)) {
			continue
		}
		outcome := terragrunt.Outcome{Name: u.Path, Result: "succeeded"}
		if u.Path == os.Getenv("EXCLUDED") {
			outcome.Result = "excluded"
		} else if err := runUnit(u, invocation); err != nil {
			outcome.Result, outcome.Cause = "failed", err.Error()
		}
		report = append(report, outcome)
	}
	if args[0] == "find" {
		return json.NewEncoder(os.Stdout).Encode(found)
	}
	return engine.WriteJSON(invocation.Setting("report-file"), report)
}

func workDirOf(unitDir string) string {
	return filepath.Join(unitDir, terragrunt.CacheDir, terragrunt.CacheName(unitDir), "download")
}

// download prepares the unit's cache, and returns an engine in it.
func download(unitDir string, invocation terragrunt.Invocation) (engine.Engine, error) {
	e := engine.Engine{Program: invocation.Setting("tf-path"), Dir: workDirOf(unitDir), Env: maps.Clone(invocation.Env)}
	if _, err := os.Stat(e.Dir); err == nil {
		return e, nil
	}
	code, err := os.ReadFile(filepath.Join(unitDir, "main.tf"))
	err = errors.Join(err, os.MkdirAll(e.Dir, 0o700))
	for _, name := range []string{"main.tf", ".terragrunt-module-manifest", terragrunt.VersionFile} {
		err = errors.Join(err, os.WriteFile(filepath.Join(e.Dir, name), code, 0o600))
	}
	_, initErr := start(e, "init")
	return e, errors.Join(err, initErr)
}

func start(e engine.Engine, args ...string) ([]byte, error) {
	var log strings.Builder
	cmd := exec.Command(e.Program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = e.Dir, e.Env.List(), &log
	printed, err := cmd.Output()
	if err != nil {
		return nil, errors.New(log.String())
	}
	return printed, nil
}

func runUnit(u *estate.Unit, invocation terragrunt.Invocation) error {
	command := invocation.PassedOn()
	reader := dataflow.NewReader(context.Background(), invocation, u.Dir, command[0])
	for _, d := range u.Config.Dependencies {
		upstream, err := download(d.Dir, invocation)
		printed, outputErr := start(upstream, "output", "-json")
		outputs, parseErr := engine.ParseOutputs(printed)
		if err := errors.Join(err, outputErr, parseErr); err != nil {
			return err
		}
		reader.Assume(d.Dir, outputs)
	}
	config, err := reader.Settle(func(config *unitconfig.Unit) []cty.Value { return []cty.Value{config.Inputs} })
	if err != nil || !config.Inputs.IsWhollyKnown() {
		return errors.New("Error: Unsupported attribute") //nolint:staticcheck // Terragrunt's words
	}
	e, err := download(u.Dir, invocation)
	for name, value := range trace.Attributes(config.Inputs) {
		e.Env["TF_VAR_"+name], _ = trace.Text(variables.InputText(value))
	}
	maps.Copy(e.Env, invocation.Env)
	_, versionErr := start(e, "-version")
	return errors.Join(err, versionErr, runCommand(e, command))
}

func runCommand(e engine.Engine, command []string) error {
	errHook := errors.New("the hook has failed")
	if os.Getenv("FAILING_HOOK") == "before" {
		return errHook
	}
	if first := os.Getenv("RUNS_FIRST"); first != "" {
		if _, err := start(e, first); err != nil {
			return err
		}
	}
	_, err := start(e, command...)
	if err == nil && os.Getenv("FAILING_HOOK") == "after" {
		return errHook
	}
	return err
}

type object = map[string]any

// fakeEngine has one resource, which holds the variable value. Its outputs are that value, and an id that is new
// after each change. The value is sensitive if it starts with "secret", and the value "replaces" replaces the resource.
func fakeEngine(args []string) error {
	if dir, is := strings.CutPrefix(args[0], "-chdir="); is { // it takes the stand-in value for known
		return cmp.Or(os.Chdir(dir), fakeEngine(args[1:]))
	}
	module, err := engine.ReadModule(".", engine.AnyEngine)
	if err != nil || args[0] == "version" || args[0] == "-version" {
		fmt.Println(cmp.Or(os.Getenv("RELEASE"), "OpenTofu v1.0.0"))
		return err
	}
	statePath := module.Backend.Settings["path"].AsString()
	var stored engine.State
	if err := engine.ReadJSON(statePath, &stored); err != nil {
		return err
	}
	if os.Getenv("LOCKED") == args[0] {
		return errors.New("Error acquiring the state lock") //nolint:staticcheck // the engine's words
	}
	file := args[len(args)-1]
	switch args[0] {
	case "init":
		backend := object{"backend": object{"type": "local", "config": object{"path": statePath}}}
		return errors.Join(os.MkdirAll(".terraform", 0o700), engine.WriteJSON(".terraform/terraform.tfstate", backend),
			fakeLock())
	case "plan":
		return fakePlan(stored, engine.ParseArgs(args))
	case "show":
		text, err := engine.FromPlan(file, "json")
		fmt.Println(string(text))
		return err
	case "apply":
		return fakeApply(statePath, file)
	}
	return nil
}

func fakeLock() error {
	if _, err := os.Stat(engine.LockFile); err == nil {
		return nil
	}
	return os.WriteFile(engine.LockFile, fmt.Appendf(nil, `provider "p" { version = %q }`, os.Getenv("NEWEST")), 0o600)
}

func fakePlan(stored engine.State, args engine.Args) error {
	before, after := stored.Outputs["value"].Decoded(), any(os.Getenv("TF_VAR_value"))
	if strings.HasSuffix(os.Getenv("TF_VAR_value"), "bad") {
		return fmt.Errorf("%s is no good", after)
	}
	isSecret, action := strings.HasPrefix(os.Getenv("TF_VAR_value"), "secret"), "update"
	outputs := object{
		"value": object{"value": after, "type": "string", "sensitive": isSecret},
		"id":    object{"value": fmt.Sprint("id-", stored.Serial+1), "type": "string"},
	}
	switch {
	case args.On("destroy"):
		action, after, outputs = "delete", nil, nil
	case before == after:
		action = "no-op"
	}
	actions := []string{action}
	resource := object{
		"actions": actions,
		"before":  object{"input": before, "id": stored.Outputs["id"].Decoded()}, "after": object{"input": after},
	}
	if after == "replaces" {
		resource["actions"] = []string{"delete", "create"}
	}
	id := object{"actions": actions, "before": stored.Outputs["id"].Decoded(), "after_unknown": action == "update"}
	if action == "no-op" {
		id["after"] = id["before"]
	}
	shown := object{
		"format_version": "1.2", "terraform_version": "1.0.0",
		"configuration": object{"root_module": object{"outputs": object{"value": object{}, "id": object{}}}},
		"resource_changes": []object{{
			"address": "thing.a", "mode": "managed", "type": "thing", "name": "a", "change": resource,
		}},
		"output_changes": object{
			"value": object{"actions": actions, "before": before, "after": after, "after_sensitive": isSecret}, "id": id,
		},
	}
	fmt.Printf("OpenTofu will perform the following actions:\n\n  ~ input = %v -> %v\n", before, after)
	next := object{"serial": stored.Serial + 1, "lineage": cmp.Or(stored.Lineage, rand.Text()), "outputs": outputs}
	if !args.On("destroy") {
		instances := []object{{"attributes": object{"id": rand.Text()}}}
		next["resources"] = []object{{"mode": "managed", "type": "thing", "name": "a", "instances": instances}}
	}

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	lock, err := os.ReadFile(engine.LockFile)
	for name, value := range (object{"json": shown, "tfstate": stored, "tfstate-prev": stored, "next": next, "lock": lock}) {
		file, _ := archive.Create(name) // it is in memory
		err = errors.Join(err, json.NewEncoder(file).Encode(value))
	}
	err = errors.Join(err, archive.Close(), os.MkdirAll(filepath.Dir(args.Value("out")), 0o700))
	time.Sleep(10 * time.Millisecond) // a file's clock is coarse
	return errors.Join(err, os.WriteFile(args.Value("out"), packed.Bytes(), 0o600), os.WriteFile("built.zip", nil, 0o600))
}

func fakeApply(statePath, file string) error {
	next, err := engine.FromPlan(file, "next")
	planned, _ := engine.FromPlan(file, "lock")
	lock, _ := os.ReadFile(engine.LockFile)
	_, missing := os.Stat("built.zip")
	switch {
	case !bytes.Contains(planned, []byte(base64.StdEncoding.EncodeToString(lock))):
		return errors.New("the lock file is another")
	case bytes.Contains(next, []byte("fails")):
		return fmt.Errorf("the cloud refuses %s", os.Getenv("TF_VAR_value"))
	case err != nil || missing != nil:
		return errors.Join(err, missing)
	}
	return os.WriteFile(statePath, next, 0o600)
}
