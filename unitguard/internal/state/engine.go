package state

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"unitguard/internal/engine"
	"unitguard/internal/lazy"
)

// Of reads the state that an engine reaches from its folder. A plain local file needs no process.
func Of(ctx context.Context, e engine.Engine) State {
	backend, err := e.Backend()
	if err != nil {
		return Unreadable(err)
	}
	location := LocationOf(backend, e.Dir, e.Workspace())
	if location.File != "" && isInitialised(ctx, e, backend) {
		if state := inFile(location); state.Status() != Unknown {
			return state
		}
	}
	return pulled(ctx, e, location)
}

// isInitialised reports whether init has set up the backend that the module names. `init -backend=false` has not.
func isInitialised(ctx context.Context, e engine.Engine, recorded engine.Backend) bool {
	module, err := e.Module(ctx)
	switch {
	case err != nil:
		return false
	case module.Backend == nil:
		return recorded.Config == nil
	}
	block := declared(e.Dir, *module.Backend)
	for name := range recorded.Config { // -backend-config gives what the block leaves out
		if _, isSet := block.backend.Config[name]; !isSet {
			block.open = append(block.open, name)
		}
	}
	return recorded.Config != nil && block.trusts(recorded) != stale
}

var errEncrypted = errors.New("the state is encrypted")

// InFile reads a local state without any engine. An encrypted one is unknown.
func InFile(path string) State { return inFile(Location{File: path}) }

func inFile(location Location) State {
	text, err := os.ReadFile(location.File)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return State{Location: location, cause: err}
	}
	return decoded(location, text)
}

func pulled(ctx context.Context, e engine.Engine, location Location) State {
	text, err := e.Pull(ctx)
	if err != nil {
		return State{Location: location, cause: err}
	}
	return decoded(location, text)
}

// OutputsOf is for a caller that needs only the outputs, which a backend may let more people read.
func OutputsOf(ctx context.Context, e engine.Engine) (engine.Outputs, error) {
	if backend, err := e.Backend(); err == nil && backend.LocalPath() != "" {
		contents, err := Of(ctx, e).Contents()
		return contents.Outputs, err
	}
	printed, err := e.Run(ctx, "output", "-json")
	if err != nil {
		return nil, err
	}
	return engine.ParseOutputs(printed)
}

// OfPlan returns the state that a saved plan was made from. args are those that the plan was made with.
func OfPlan(ctx context.Context, e engine.Engine, planFile string, args engine.Args) State {
	backend, err := e.Backend()
	if err != nil {
		return Unreadable(err)
	}
	if path := args.Value("state"); path != "" && backend.LocalPath() != "" {
		backend.Config = map[string]any{"path": path}
	}
	file, err := engine.PlannedFrom(planFile)
	if errors.Is(err, engine.ErrNotPlain) {
		e.Vars = args.Only("var", "var-file")
		return Of(ctx, e)
	} else if err != nil {
		return Unreadable(err)
	}
	return known(LocationOf(backend, e.Dir, e.Workspace()), file)
}

// withBackend lends an engine in an empty module that has only the backend.
func withBackend(ctx context.Context, e engine.Engine, backend engine.Backend, use func(engine.Engine) error) error {
	dir, err := os.MkdirTemp("", "unitguard")
	if err != nil {
		return err
	}
	client := engine.Engine{Program: e.Program, Dir: dir, Env: maps.Clone(e.Env)}
	client.Env["TF_CLI_CONFIG_FILE"], client.Env["TF_DATA_DIR"], client.Env["TF_WORKSPACE"] = os.DevNull, "", ""
	type object = map[string]any
	module := object{"terraform": object{"backend": object{backend.Type: backend.Config}}}
	err = engine.WriteJSON(filepath.Join(dir, "backend.tf.json"), module)
	if err == nil {
		initErr := initBackend(ctx, client)
		err = use(client)
		if err != nil && initErr != nil {
			err = initErr
		}
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// initBackend is for a temporary folder with only a backend in it. Reading a state needs no provider, so init is given
// none. It may then fail for want of those that the state names, and has set up the backend by then.
func initBackend(ctx context.Context, e engine.Engine) error {
	if err := os.RemoveAll(filepath.Join(e.Dir, engine.LockFile)); err != nil { // it would ask for its providers
		return err
	}
	_, err := e.InWorkspace(defaultWorkspace).Run(ctx, "init", "-input=false", "-plugin-dir="+e.Dir)
	return err
}

// IsFile reports whether a file is a state, or a backup or a lock of one. Where its name leaves a doubt, its text
// decides.
func IsFile(path string) bool {
	name := filepath.Base(path)
	for _, suffix := range []string{".tfstate", ".tfstate.backup", ".tfstate.lock.info"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, 512)
	n, _ := file.Read(start) // a folder has no text
	return stateStart().Match(start[:n])
}

// An engine writes these two fields before all that is large, also in an encrypted state.
var stateStart = lazy.Regexp(`^\s*\{[^{]*"serial":\s*\d+,\s*"lineage":`)
