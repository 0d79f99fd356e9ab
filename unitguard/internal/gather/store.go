package gather

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/engine"
	"unitguard/internal/rules"
)

// The register says which project deployed which unit. Each entry is an empty workspace under this prefix,
// so the engine itself is the store's client, with the backend's own settings and credentials.
const registerPrefix = ".unitguard"

// backendAt returns the unit's backend with another key below the store's prefix.
func (h *Hook) backendAt(key string) engine.Backend {
	backend := engine.Backend{Type: h.Facts.Backend.Type, Config: maps.Clone(h.Facts.Backend.Config)}
	backend.Config["key"] = h.storePrefix() + key
	return backend
}

func (h *Hook) storePrefix() string {
	key, _ := h.Facts.Backend.Config["key"].(string)
	if prefix, usual := strings.CutSuffix(key, h.Facts.State.Key+"/"+stateFile); usual {
		return prefix
	}
	return key + "."
}

// withBackend runs the engine in an empty module that has only the backend.
func (h *Hook) withBackend(backend engine.Backend, use func(engine.Engine) error) error {
	dir, err := os.MkdirTemp("", "unitguard")
	if err != nil {
		return err
	}
	client := engine.Engine{Program: h.engine.Program, Dir: dir, Env: maps.Clone(h.engine.Env)}
	client.Env["TF_CLI_CONFIG_FILE"], client.Env["TF_DATA_DIR"], client.Env["TF_WORKSPACE"] = os.DevNull, "", ""
	type object = map[string]any
	module := object{"terraform": object{"backend": object{backend.Type: backend.Config}}}
	if err = engine.WriteJSON(filepath.Join(dir, "backend.tf.json"), module); err == nil {
		// init sets up the backend, then fails to find the providers that the state names. None is needed.
		_, initErr := client.Run("init", "-input=false", "-plugin-dir="+dir)
		if err = use(client); err != nil && initErr != nil {
			err = initErr
		}
	}
	return errors.Join(err, os.RemoveAll(dir))
}

// emptyAt is false for state that cannot be read.
func (h *Hook) emptyAt(backend engine.Backend) (empty bool) {
	return h.withBackend(backend, func(client engine.Engine) error {
		state, err := client.Pull()
		empty = len(state.Addresses()) == 0
		return err
	}) == nil && empty
}

func (h *Hook) withRegister(use func(engine.Engine) error) error {
	backend := h.backendAt("")
	backend.Config["key"], backend.Config["workspace_key_prefix"] = registerPrefix, h.storePrefix()+registerPrefix
	if err := h.withBackend(backend, use); err != nil {
		return fmt.Errorf("reading or writing %s in the store: %w", backend.Config["workspace_key_prefix"], err)
	}
	return nil
}

// register maps each unit's key to the projects that have written its state.
func (h *Hook) register() (map[string][]rules.Project, error) {
	if h.registered != nil {
		return h.registered, nil
	}
	h.registered = map[string][]rules.Project{}
	return h.registered, h.withRegister(func(client engine.Engine) error {
		listed, err := client.Run("workspace", "list")
		for name := range strings.FieldsSeq(string(listed)) {
			parts := strings.Split(name, ".")
			key, err := base64.RawURLEncoding.DecodeString(parts[0])
			if err == nil && len(parts) == 1+len(rules.Project{}) {
				h.registered[string(key)] = append(h.registered[string(key)], rules.Project(parts[1:]))
			}
		}
		return err
	})
}

func (h *Hook) enterInRegister() error {
	s := h.Facts.State
	if slices.Contains(s.Owners, s.Project) {
		return nil
	}
	name := base64.RawURLEncoding.EncodeToString([]byte(s.Key)) + "." + strings.Join(s.Project[:], ".")
	return h.withRegister(func(client engine.Engine) error {
		_, err := client.Run("workspace", "new", "-lock=false", name)
		return err
	})
}
