package rules

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// Record says what a saved plan was made from. It holds salted digests, and no value.
type Record struct {
	Unit, Salt string
	Destroys   bool
	// Configured leaves out what the user typed for the plan, since nobody types that again to apply it.
	Configured, Final, Files, TypedVarFiles map[string]string
	Backend, LocalPath                      string
}

// NewRecord records the facts.
func NewRecord(f Facts, salt string) Record {
	digest := func(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(salt+text))) }
	digests := func(texts map[string]string) map[string]string {
		result := map[string]string{}
		for name, text := range texts {
			result[name] = digest(text)
		}
		return result
	}
	configured, final := map[string]string{}, map[string]string{}
	for name, settings := range f.Settings {
		for _, setting := range settings {
			if f.Module.Variables[name].Ephemeral {
				break
			}
			if final[name] = setting.Value; !setting.Typed {
				configured[name] = setting.Value
			}
		}
	}
	backend := maps.Clone(f.Backend.Config)
	if f.Backend.LocalPath() != "" {
		delete(backend, "path")
	}
	settings, _ := json.Marshal(backend) // it came from JSON
	return Record{
		Unit: f.Unit, Salt: salt, Destroys: f.Destroys(),
		Configured: digests(configured), Final: digests(final),
		Files: digests(f.Generated), TypedVarFiles: digests(f.TypedVarFiles),
		Backend: digest(f.Backend.Type + string(settings)), LocalPath: digest(f.Backend.LocalPath()),
	}
}

// Terraform applies a saved plan with the values that it was made from, and neither engine looks at generated files.
func stalePlan(f Facts) string {
	if f.SavedPlan() == "" {
		return ""
	}
	then := f.Planned
	if then == nil {
		return fmt.Sprintf("the saved plan cannot be checked: %s. Plan again.", f.Unreadable)
	}
	if then.Unit != f.Unit {
		return fmt.Sprintf("the saved plan was made for %s. Give each unit a plan file of its own.", then.Unit)
	}

	now := NewRecord(f, then.Salt)
	var changed []string
	for _, name := range sortedKeys(union(then.Configured, now.Final)) {
		retyped := winner(f.Settings[name]).Typed && now.Final[name] != then.Final[name]
		if retyped || now.Configured[name] != then.Configured[name] {
			changed = append(changed, "input "+name)
		}
	}
	for _, name := range sortedKeys(union(then.Files, now.Files)) {
		if then.Files[name] != now.Files[name] {
			changed = append(changed, "generated file "+name)
		}
	}
	for _, name := range sortedKeys(then.TypedVarFiles) {
		if text, present := now.TypedVarFiles[name]; present && text != then.TypedVarFiles[name] {
			changed = append(changed, "variable file "+name)
		}
	}
	// A plan names its state file, unless -state names another.
	redirected := f.Backend.LocalPath() != "" && f.Args.Value("state") == f.Backend.LocalPath()
	if then.Backend != now.Backend || then.LocalPath != now.LocalPath && !redirected {
		changed = append(changed, "the backend")
	}
	if len(changed) == 0 {
		return ""
	}
	return fmt.Sprintf("the saved plan is stale: %s changed since it was made, or was a mock then. Plan again.",
		strings.Join(changed, " and "))
}

func union(a, b map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, a)
	maps.Copy(both, b)
	return both
}
