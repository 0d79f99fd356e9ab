package gather

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"

	"unitguard/internal/engine"
	"unitguard/internal/rules"
)

// The record is a variable's default, so the engine puts it inside the plan and it goes wherever that goes.
const (
	recordVariable = "unitguard_record"
	recordFile     = recordVariable + ".tf"
)

func (h *Hook) writeRecord() error {
	record, err := json.Marshal(rules.NewRecord(h.Facts, rand.Text()))
	if err != nil {
		return err
	}
	return os.WriteFile(recordFile, fmt.Appendf(nil, `variable %q {
  description = "Digests of what this plan is made from."
  type        = string
  default     = %q
}
`, recordVariable, base64.StdEncoding.EncodeToString(record)), 0o600)
}

// dropRecord keeps an earlier plan's record out of the next one.
func dropRecord() error {
	if err := os.Remove(recordFile); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (h *Hook) savedPlan() error {
	f := &h.Facts
	if f.SavedPlan() == "" {
		return nil
	}
	plan, err := h.engine.Show(f.SavedPlan())
	if err != nil {
		f.Unreadable = err.Error()
		return nil //nolint:nilerr // the rule reports it
	}
	f.Unreadable = "it was made without unitguard"
	if variable := plan.Variables[recordVariable]; variable != nil {
		text, err := base64.StdEncoding.DecodeString(fmt.Sprint(variable.Value))
		if record := (rules.Record{}); err == nil && json.Unmarshal(text, &record) == nil {
			f.Planned = &record
		}
	}
	return nil
}

func (h *Hook) generatedFiles() error {
	h.Facts.Generated = map[string]string{}
	for _, path := range h.cache.generated {
		text, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) { // its block is in a file that Terragrunt ignores
			continue
		}
		if err != nil {
			return err
		}
		// Variables and the backend are judged by their values. How providers were installed is in the lock file.
		if isVarFile, _ := engine.IsVarFile(path); !isVarFile && path != h.engine.Env["TF_CLI_CONFIG_FILE"] {
			h.Facts.Generated[path] = withoutLocalBackend(text)
		}
	}
	return nil
}

// withoutLocalBackend drops the one part of a generated file that rightly holds the checkout's path.
func withoutLocalBackend(text []byte) string {
	file, diags := hclwrite.ParseConfig(text, "", hcl.InitialPos)
	if diags.HasErrors() {
		return string(text)
	}
	for _, block := range file.Body().Blocks() {
		if backend := block.Body().FirstMatchingBlock("backend", []string{"local"}); backend != nil {
			block.Body().RemoveBlock(backend)
			text = file.Bytes()
		}
	}
	return string(text)
}
