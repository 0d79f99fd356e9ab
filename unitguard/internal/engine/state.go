package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"unitguard/internal/lazy"
)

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

// LocalPathIn is LocalPath for any workspace.
func (b Backend) LocalPathIn(workspace string) string {
	if b.Type != "local" || workspace == "default" {
		return b.LocalPath()
	}
	dir, _ := b.Config["workspace_dir"].(string)
	return filepath.Join(cmp.Or(dir, "terraform.tfstate.d"), workspace, "terraform.tfstate")
}

// Version tells one snapshot of a state from any other. It is zero for a state that was never written.
type Version struct {
	Lineage string
	Serial  int
}

// State is the part of a state file that says what is deployed.
type State struct {
	Version
	// Encrypted is all that an encrypted file shows.
	Encrypted string `json:"encrypted_data"`
	Outputs   Outputs
	Resources []struct {
		Module, Mode, Type, Name string
		Instances                []struct {
			Key        json.RawMessage `json:"index_key"`
			Attributes map[string]any
			Sensitive  []json.RawMessage `json:"sensitive_attributes,omitempty"`
		}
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

// SensitiveValues returns those of the outputs and the attributes that the state marks, and that are set.
func (s State) SensitiveValues() (values []any) {
	for _, resource := range s.Resources {
		for _, instance := range resource.Instances {
			for _, path := range instance.Sensitive {
				values = append(values, valueAt(instance.Attributes, path))
			}
		}
	}
	for _, output := range s.Outputs {
		if output.Sensitive {
			values = append(values, output.Value)
		}
	}
	return slices.DeleteFunc(values, func(value any) bool { return value == nil })
}

// valueAt returns all that is left where it cannot follow the path.
func valueAt(value any, path json.RawMessage) any {
	var steps []struct{ Value any }
	_ = json.Unmarshal(path, &steps)
	for _, step := range steps {
		key := fmt.Sprint(untyped(step.Value))
		switch holder := value.(type) {
		case map[string]any:
			value = untyped(holder[key])
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i >= len(holder) {
				return value
			}
			value = untyped(holder[i])
		}
	}
	return value
}

// untyped unwraps a value that the state has written together with its type.
func untyped(value any) any {
	if pair, is := value.(map[string]any); is && len(pair) == 2 && pair["type"] != nil && pair["value"] != nil {
		return pair["value"]
	}
	return value
}

// Workspace returns the name of the selected workspace.
func (e Engine) Workspace() string {
	selected, _ := os.ReadFile(filepath.Join(e.DataDir(), "environment")) // there is none for the default
	return cmp.Or(e.Env["TF_WORKSPACE"], strings.TrimSpace(string(selected)), "default")
}

// Pull asks the backend for its state, and returns the text of that, which is empty if there is none.
func (e Engine) Pull(ctx context.Context) (text json.RawMessage, err error) {
	printed, err := e.askBackend(ctx, "state", "pull")
	if err == nil && len(bytes.TrimSpace(printed)) > 0 {
		err = Decode(printed, &text)
	}
	return text, err
}

// Push writes a state. The engine refuses to write over one that is newer, or that is unrelated and not empty.
// No interrupt reaches it, since that could leave the state locked.
func (e Engine) Push(ctx context.Context, text []byte) error {
	vars, err := e.backendVars(ctx)
	if err != nil {
		return err
	}
	cmd := exec.Command(e.Program, slices.Concat([]string{"state", "push"}, vars, []string{"-"})...)
	cmd.Stdin, cmd.SysProcAttr = bytes.NewReader(text), &syscall.SysProcAttr{Setpgid: true}
	_, err = e.output(cmd)
	return err
}

// Workspaces asks the backend which it has.
func (e Engine) Workspaces(ctx context.Context) (names []string, err error) {
	printed, err := e.askBackend(ctx, "workspace", "list")
	if err != nil && strings.Contains(err.Error(), "workspaces not supported") {
		return []string{e.Workspace()}, nil
	}
	for _, match := range listedWorkspace().FindAllSubmatch(printed, -1) {
		names = append(names, string(match[1]))
	}
	return names, err
}

var listedWorkspace = lazy.Regexp(`(?m)^[* ] (\S+)$`)

func (e Engine) askBackend(ctx context.Context, args ...string) ([]byte, error) {
	vars, err := e.backendVars(ctx)
	if err != nil {
		return nil, err
	}
	return e.Run(ctx, append(args, vars...)...)
}

// backendVars returns the variables for OpenTofu. Terraform needs none, and would reject them.
func (e Engine) backendVars(ctx context.Context) ([]string, error) {
	if len(e.Vars) == 0 {
		return nil, nil
	}
	if isTofu, err := e.IsTofu(ctx); !isTofu {
		return nil, err
	}
	return e.Vars, nil
}

// InWorkspace returns the engine with that workspace selected.
func (e Engine) InWorkspace(name string) Engine {
	e.Env = maps.Clone(e.Env)
	e.Env["TF_WORKSPACE"] = name
	return e
}

// IsStateFile reports whether a file of that name may be a state, its backup or a lock.
func IsStateFile(path string) bool {
	return !IsModuleFile(path) && (strings.Contains(path, ".tfstate") || strings.HasSuffix(path, ".backup") ||
		strings.Contains(filepath.Base(path), ".lock"))
}
