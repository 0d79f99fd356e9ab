package engine

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Engine runs tofu or terraform in one folder.
type Engine struct {
	Program, Dir string
	Env          Env
	// Vars holds the -var and -var-file arguments of the unit's plan. OpenTofu may need them to reach or decrypt a state.
	Vars []string
}

// Run returns what a command prints. It must write no state, since it is killed when ctx ends.
func (e Engine) Run(ctx context.Context, args ...string) ([]byte, error) {
	return e.output(exec.CommandContext(ctx, e.Program, args...))
}

// output leaves out the user's own TF_CLI_ARGS, which are not meant for our commands.
func (e Engine) output(cmd *exec.Cmd) ([]byte, error) {
	env := maps.Clone(e.Env)
	maps.DeleteFunc(env, func(name, _ string) bool { return strings.HasPrefix(name, "TF_CLI_ARGS") || name == "TF_LOG" })
	env["TF_CLI_ARGS"], env["CHECKPOINT_DISABLE"] = "-no-color", "1"
	var stderr bytes.Buffer
	cmd.WaitDelay = time.Second
	cmd.Dir, cmd.Env, cmd.Stderr = e.Dir, env.List(), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		cause := strings.Join(strings.Fields(stderr.String()), " ")
		return nil, fmt.Errorf("`%s %s` failed (%w): %.400s", filepath.Base(e.Program), cmd.Args[1], err, cause)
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

// IsTofu reports whether the program is OpenTofu, whatever its name.
func (e Engine) IsTofu(ctx context.Context) (bool, error) {
	printed, err := e.Run(ctx, "version")
	return bytes.Contains(printed, []byte("OpenTofu v")), err
}

// Module reads the root module in the engine's folder.
func (e Engine) Module(ctx context.Context) (Module, error) {
	return ReadModule(e.Dir, sync.OnceValues(func() (bool, error) { return e.IsTofu(ctx) }))
}

// Output is one entry of `output -json`.
type Output struct {
	Sensitive bool            `json:"sensitive"`
	Type      json.RawMessage `json:"type"`
	Value     json.RawMessage `json:"value,omitempty"`
}

// NewOutput makes an output of a JSON value.
func NewOutput(value json.RawMessage) (Output, error) {
	implied, err := ctyjson.ImpliedType(value)
	if err != nil {
		return Output{}, err
	}
	kind, err := ctyjson.MarshalType(implied)
	return Output{Type: kind, Value: value}, err
}

// Decoded returns the value as JSON gives it, or nil if there is none.
func (o Output) Decoded() (value any) {
	decoder := json.NewDecoder(bytes.NewReader(o.Value))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // it has been read as JSON, or is missing
	return value
}

// Outputs holds a unit's outputs by name.
type Outputs map[string]Output

// Object returns the outputs as Terragrunt's expressions see them. One with no value is unknown.
func (o Outputs) Object() cty.Value {
	values := map[string]cty.Value{}
	for name, output := range o {
		values[name] = cty.DynamicVal
		if kind, err := ctyjson.UnmarshalType(output.Type); err == nil {
			values[name], err = ctyjson.Unmarshal(output.Value, kind)
			if err != nil {
				values[name] = cty.UnknownVal(kind)
			}
		}
	}
	return cty.ObjectVal(values)
}

// JSON is what `output -json` prints for them.
func (o Outputs) JSON() []byte {
	text, _ := json.Marshal(o) // they have been read as JSON
	return text
}

// ParseOutputs reads what `output -json` printed.
func ParseOutputs(printed []byte) (Outputs, error) {
	outputs := Outputs{}
	return outputs, Decode(printed, &outputs)
}

// Decode reads the first JSON object: an engine may print a warning before it, or after it. Numbers keep every digit.
func Decode(printed []byte, target any) error {
	decoder := json.NewDecoder(bytes.NewReader(printed[max(0, bytes.IndexByte(printed, '{')):]))
	decoder.UseNumber()
	return decoder.Decode(target)
}
