package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
)

// Engine runs tofu or terraform in one folder.
type Engine struct {
	Program, Dir string
	Env          Env
}

// Run returns what the command prints. The user's own TF_CLI_ARGS are not meant for it.
func (e Engine) Run(args ...string) ([]byte, error) {
	env := maps.Clone(e.Env)
	maps.DeleteFunc(env, func(name, _ string) bool { return strings.HasPrefix(name, "TF_CLI_ARGS") || name == "TF_LOG" })
	env["TF_CLI_ARGS"] = "-no-color"
	var stderr bytes.Buffer
	cmd := exec.Command(e.Program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = e.Dir, env.List(), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		cause := strings.Join(strings.Fields(stderr.String()), " ")
		return nil, fmt.Errorf("`%s %s` failed (%w): %.400s", filepath.Base(e.Program), args[0], err, cause)
	}
	return stdout, nil
}

// DataDir is where init keeps its results.
func (e Engine) DataDir() string {
	dir := cmp.Or(e.Env["TF_DATA_DIR"], ".terraform")
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(e.Dir, dir)
}

// Backend is where state is kept.
type Backend struct {
	Type   string         `json:"type"`
	Config map[string]any `json:"config"`
}

// Backend returns what init last configured, however that was written.
func (e Engine) Backend() (Backend, error) {
	var recorded struct{ Backend Backend }
	err := ReadJSON(filepath.Join(e.DataDir(), "terraform.tfstate"), &recorded)
	backend := Backend{cmp.Or(recorded.Backend.Type, "local"), recorded.Backend.Config}
	maps.DeleteFunc(backend.Config, func(_ string, value any) bool { return value == nil })
	return backend, err
}

// LocalPath is the state file of a local backend, as configured, and else "".
func (b Backend) LocalPath() string {
	if b.Type != "local" {
		return ""
	}
	path, _ := b.Config["path"].(string)
	return cmp.Or(path, "terraform.tfstate")
}

// State is the part of a state file that says what is deployed.
type State struct {
	Resources []struct {
		Module, Mode, Type, Name string
		Instances                []json.RawMessage
	}
}

// Addresses lists what is deployed, in the form of Module.Addresses.
func (s State) Addresses() (addresses []string) {
	for _, resource := range s.Resources {
		call, _, _ := strings.Cut(strings.TrimPrefix(resource.Module, "module."), ".")
		call, _, _ = strings.Cut(call, "[")
		switch {
		case resource.Mode != "managed" || len(resource.Instances) == 0:
		case call != "":
			addresses = append(addresses, "module."+call)
		default:
			addresses = append(addresses, resource.Type+"."+resource.Name)
		}
	}
	return addresses
}

// Pull asks the backend for its state.
func (e Engine) Pull() (state State, err error) {
	text, err := e.Run("state", "pull")
	if err == nil && len(bytes.TrimSpace(text)) > 0 {
		err = json.Unmarshal(text, &state)
	}
	return state, err
}

// Show reads a saved plan. Only the engine can open an encrypted one.
func (e Engine) Show(planFile string) (*tfjson.Plan, error) {
	text, err := e.Run("show", "-json", planFile)
	if err != nil {
		return nil, err
	}
	plan := &tfjson.Plan{}
	return plan, json.Unmarshal(text, plan)
}

// ReadJSON leaves the target as it is if the file is missing or empty.
func ReadJSON(path string, target any) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(text, target)
	}
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return nil
}

// WriteJSON writes a file that only its owner can read.
func WriteJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o600)
}
