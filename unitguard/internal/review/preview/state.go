package preview

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"

	"unitguard/internal/engine"
)

// WithState gives the copy a local backend of its own that holds the state, so that a plan there reaches no real one.
// The engine writes that file, and so encrypts it as the unit's code says. The result is an engine in the copy.
func (s Scratch) WithState(
	ctx context.Context,
	e engine.Engine,
	text []byte,
) (own engine.Engine, file string, err error) {
	own = engine.Engine{Program: e.Program, Dir: s.Dir, Env: maps.Clone(e.Env), Vars: e.Vars}
	own.Env["TF_DATA_DIR"] = filepath.Join(s.root, ".unitguard-data")
	backend := engine.Backend{Type: "local", Config: map[string]any{
		"path": filepath.Join(own.DataDir(), "moved.tfstate"), "workspace_dir": filepath.Join(own.DataDir(), "workspaces"),
	}}
	file = backend.LocalPathIn(e.Workspace())
	err = os.MkdirAll(filepath.Dir(file), 0o700)
	for _, name := range []string{"modules", "providers", "environment", "plugin_path"} {
		err = errors.Join(err, os.Symlink(filepath.Join(e.DataDir(), name), filepath.Join(own.DataDir(), name)))
	}

	// This is what init would leave. To run that would need the way to the providers, which only Terragrunt knows.
	type object = map[string]any
	override := object{"terraform": object{"backend": object{backend.Type: backend.Config}}}
	err = errors.Join(err,
		engine.WriteJSON(filepath.Join(s.Dir, "zz_unitguard_override.tf.json"), override),
		engine.WriteJSON(filepath.Join(own.DataDir(), "terraform.tfstate"), object{"version": 3, "backend": backend}),
	)
	if err != nil {
		return own, "", err
	}
	return own, file, own.Push(ctx, text)
}
