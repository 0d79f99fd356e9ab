package unitrun

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"unitguard/internal/cache"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/fingerprint"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
)

// Earlier releases put a note into the module, and so into the plan, as this variable's default.
const (
	noteVariable = "unitguard_record"
	noteFile     = noteVariable + ".tf"
)

// NoteSuffix follows a saved plan's name in that of its note.
const NoteSuffix = ".unitguard"

// A note is not encrypted when its plan is. So it has no input's value, which the plan shows, and slow digests.
const noteRounds = 200_000

// note is what a saved plan was made from, as far as the plan may not show that.
type note struct {
	fingerprint.Fingerprint
	Made time.Time
	// Typed names the variables that were given for that command alone.
	Typed []string `json:",omitempty"`
	// Files has the generated files in the note of an earlier release, which has no other parts.
	Files fingerprint.Parts `json:",omitempty"`
}

// cachedNote is for the last plan that was saved from this download, wherever that has gone since.
func (r *Run) cachedNote() string { return cache.Beside(r.Engine.Dir, ".unitguard-plan") }

func (r *Run) root() string { return cmp.Or(unitconfig.RepositoryRoot(r.Dir), r.Dir) }

// NotePlan is for a command that saves a plan. It writes nothing into the module, which may hash its own files.
func (r *Run) NotePlan() error {
	module, _ := r.Module() // Fingerprint reports its error
	n := note{Made: time.Now()}
	n.Salt, n.Rounds, n.Sensitive = rand.Text(), noteRounds, SensitiveIn(module)
	f, fingerprintErr := r.Fingerprint(n.Fingerprint, r.root())
	args, err := r.Args()
	if err := errors.Join(fingerprintErr, err); err != nil {
		return err
	}
	typed := r.Typed
	for _, variable := range engine.ArgsVariables("plan") {
		typed = typed.With(engine.Env(r.Terragrunt.Env).Args(variable))
	}
	varFiles := fingerprint.Parts{}
	for _, flag := range typed.Flags {
		if flag.Name == "var-file" {
			varFiles[flag.Value] = ""
		}
	}
	values, _ := r.Values() // Fingerprint has had them
	n.Fingerprint, n.Typed = f, slices.Sorted(maps.Keys(values.Typed))
	n.Parts[fingerprint.VarFile] = r.varFiles(f, varFiles)

	if plan := unitconfig.Abs(r.Engine.Dir, args.Value("out")); !estate.Within(cache.Root(r.Engine.Dir), plan) {
		_ = engine.WriteJSON(plan+NoteSuffix, n) // the engine reports a folder that it cannot write to
	}
	return engine.WriteJSON(r.cachedNote(), n)
}

// varFiles has what the named files give the module now. One that is missing may have been made for the plan's job.
func (r *Run) varFiles(f fingerprint.Fingerprint, named fingerprint.Parts) fingerprint.Parts {
	module, _ := r.Module() // the caller has read it
	parts, texts := fingerprint.Parts{}, map[string]string{}
	for name := range named {
		text, err := os.ReadFile(unitconfig.Abs(r.Engine.Dir, name))
		if err != nil {
			parts[name] = fingerprint.Open
			continue
		}
		values := map[string]string{}
		for variable, value := range engine.ReadVarFile(name, text) {
			if declared, isDeclared := module.Variables[variable]; isDeclared && !declared.Ephemeral {
				values[variable] = declared.Canonical(value)
			}
		}
		texts[name] = fmt.Sprintf("%q", values)
	}
	maps.Copy(parts, f.Salted(texts))
	return parts
}

// DropOldNote takes an earlier release's note out of the module, where it would change a hash of the module's files.
func (r *Run) DropOldNote() error {
	return ignoreMissing(os.Remove(filepath.Join(r.Engine.Dir, noteFile)))
}

// noteFor returns nil for a plan that has come without its note. A note that is newer is that of a plan which failed.
func (r *Run) noteFor(plan engine.SavedPlan) (*note, error) {
	inPlan := engine.DefaultOf(plan.Modules[""][noteFile])
	if inPlan == "" {
		inPlan, _ = trace.Text(trace.Or(plan.Variables[noteVariable]))
	}
	if inPlan != "" {
		return decodeOldNote(inPlan)
	}
	for _, path := range []string{plan.File + NoteSuffix, r.cachedNote()} {
		var n note
		if err := engine.ReadJSON(path, &n); err != nil {
			return nil, err
		}
		if !n.Made.IsZero() && !n.Made.Truncate(time.Second).After(plan.Made) { // a plan has whole seconds
			return n.migrated(), nil
		}
	}
	return nil, nil
}

func (n note) migrated() *note {
	if n.Parts == nil {
		n.Parts = map[fingerprint.Kind]fingerprint.Parts{fingerprint.GeneratedFile: {}}
		maps.Copy(n.Parts[fingerprint.GeneratedFile], n.Files)
	}
	return &n
}

func decodeOldNote(encoded string) (*note, error) {
	var old struct {
		note
		Configured, Final map[string]string
	}
	text, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(text, &old) != nil {
		return nil, errors.New("the variable " + noteVariable + " in it is damaged")
	}
	for name, digest := range old.Final {
		if digest != old.Configured[name] {
			old.Typed = append(old.Typed, name)
		}
	}
	return old.migrated(), nil
}
