package unitrun

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/fingerprint"
	"unitguard/internal/state"
)

// Staleness is how a saved plan compares with what a plan would be made from now.
type Staleness struct {
	Changed []fingerprint.Part
	// Unsure has what only the plan's note could tell. It is empty if there is one.
	Unsure  []fingerprint.Part
	HasNote bool
}

// comparison starts from the plan's note, and takes each part that the plan itself shows from there instead.
type comparison struct {
	*Run
	plan      engine.SavedPlan
	note      note
	then, now fingerprint.Fingerprint
	Staleness
}

// CompareWith needs the command that applies the plan.
func (r *Run) CompareWith(plan engine.SavedPlan) (Staleness, error) {
	found, noteErr := r.noteFor(plan)
	c := comparison{Run: r, plan: plan, note: *cmp.Or(found, &note{}), Staleness: Staleness{HasNote: found != nil}}
	present, err := r.Fingerprint(c.note.Fingerprint, r.root())
	if err := errors.Join(noteErr, err); err != nil {
		return Staleness{}, err
	}
	present.Parts[fingerprint.VarFile] = r.varFiles(present, c.note.Parts[fingerprint.VarFile])
	c.then, c.now = c.note.With(nil), present.Only(slices.Collect(maps.Keys(c.note.Parts))...)
	c.addInputs()
	c.addUnseenFiles()
	if !plan.IsEncrypted {
		err = errors.Join(c.addCode(present), c.addBackend())
	}
	c.Changed = c.then.Differences(c.now, fingerprint.Input, fingerprint.VarFile, fingerprint.GeneratedFile,
		fingerprint.Modules, fingerprint.Backend, fingerprint.Workspace)
	return c.Staleness, err
}

func (c *comparison) set(part fingerprint.Part, then, now string) {
	for f, text := range map[*fingerprint.Fingerprint]string{&c.then: then, &c.now: now} {
		parts := fingerprint.Parts{}
		maps.Copy(parts, f.Parts[part.Kind])
		parts[part.Name] = text
		f.Parts[part.Kind] = parts
	}
}

func (c *comparison) addInputs() {
	module, _ := c.Module() // Fingerprint has read these
	values, _ := c.Values()
	for _, name := range slices.Sorted(maps.Keys(module.Variables)) {
		part, then := fingerprint.Part{Kind: fingerprint.Input, Name: name}, ""
		if value, wasSet := c.plan.Variables[name]; wasSet {
			then = module.Variables[name].Canonical(value)
		}
		typed, isTyped := values.Typed[name]
		configured, isConfigured := values.Configured[name]
		switch {
		case module.Variables[name].Ephemeral:
		case isTyped:
			c.set(part, then, typed)
		case slices.Contains(c.note.Typed, name): // nobody types it again for the apply
		case isConfigured:
			c.set(part, then, configured)
		case then == "" || c.plan.HasDefault[name]:
		case c.HasNote:
			c.set(part, then, "")
		default: // it was taken out since, or it was typed
			c.Unsure = append(c.Unsure, part)
		}
	}
}

// addUnseenFiles is for the generated files that are made from a dependency, and that the plan does not hold.
func (c *comparison) addUnseenFiles() {
	unit, _ := c.Config.Unit() // Fingerprint has read these
	values, _ := c.Values()
	for _, passed := range dataflow.PassedBy(unit, "plan", dataflow.AnyVariable) {
		_, isCompared := values.Generated[passed.File]
		isShown := !c.plan.IsEncrypted && engine.IsModuleFile(passed.File) && filepath.Dir(passed.File) == "."
		if isCompared && !isShown && !c.HasNote && dataflow.IsWired(passed.Value) {
			c.Unsure = append(c.Unsure, fingerprint.Part{Kind: fingerprint.GeneratedFile, Name: passed.File})
		}
	}
}

// addCode passes over a file that a hook has written for only one of the two commands.
func (c *comparison) addCode(present fingerprint.Fingerprint) error {
	files, filesErr := c.moduleFiles()
	dirs, err := c.Engine.ModuleDirs()
	for _, key := range slices.Sorted(maps.Keys(c.plan.Modules)) {
		for _, name := range slices.Sorted(maps.Keys(c.plan.Modules[key])) {
			if dirs[key] != "" && name != noteFile { // a call that is gone shows in its caller
				files = append(files, moduleFile{key, name, filepath.Join(dirs[key], name)})
			}
		}
	}
	for _, file := range files {
		part := fingerprint.Part{Kind: fingerprint.Modules, Name: file.part()}
		generated := fingerprint.Part{Kind: fingerprint.GeneratedFile, Name: file.part()}
		if present.HasPart(generated) || c.note.HasPart(generated) {
			part = generated
		}
		then, isInPlan := c.plan.Modules[file.key][file.name]
		now, missing := os.ReadFile(file.path)
		switch {
		case isInPlan && missing == nil:
			c.set(part, meaning(file.name, then), meaning(file.name, now))
		case isInPlan && !c.note.Has(fingerprint.Modules) && !c.note.HasPart(part):
			c.Unsure = append(c.Unsure, part)
		case !isInPlan && present.HasPart(part) && engine.IsModuleFile(file.name):
			c.set(part, "", "a new file")
		}
	}
	return errors.Join(filesErr, err)
}

// meaning leaves out the comments, the layout and the backend, whose credentials may differ.
func meaning(name string, text []byte) string {
	var tokens []byte
	for _, token := range engine.Essence(name, []byte(withoutBackend(text, ""))) {
		tokens = append(append(tokens, token.Bytes...), 0)
	}
	return string(tokens)
}

func (c *comparison) addBackend() error {
	backend, backendErr := c.Backend()
	args, err := c.Args()
	then, now := state.LocationOf(c.plan.Backend, c.Engine.Dir, c.plan.Workspace), c.Location()
	part := fingerprint.Part{Kind: fingerprint.Backend}
	c.set(fingerprint.Part{Kind: fingerprint.Workspace}, c.plan.Workspace, c.Engine.Workspace())
	switch {
	case now.File == "" || then.File == "":
		c.set(part, then.Address(), now.Address())
	case args.Value("state") == backend.LocalPath(): // a plan names its state file, unless -state names another
		c.set(part, fingerprint.Open, fingerprint.Open)
	default:
		c.set(part, then.File, now.File)
	}
	return errors.Join(backendErr, err)
}
