package gather

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"unitguard/internal/engine"
	"unitguard/internal/rules"
)

var backendSecrets = []string{"access_key", "secret_key", "token", "sse_customer_key", "assume_role_with_web_identity"}

// Remember writes what later runs will need to know, once the command may go on.
func (h *Hook) Remember() error {
	err := engine.WriteJSON(filepath.Join(h.cache.root, ledgerFile), h.cache.now)
	if err == nil && h.Facts.Evaluates() { // not for an init, which a dependent may start beside a plan
		err = dropRecord()
	}
	if err == nil && h.Facts.SavesPlan() {
		err = h.writeRecord()
	}
	if err == nil && h.Facts.State != nil && (h.Facts.Evaluates() || h.writesState()) {
		err = h.rememberState()
	}
	return err
}

func (h *Hook) rememberState() error {
	s, root, dir := h.Facts.State, h.stateRoot(), h.stateDir()
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(root, 0o700)); err != nil {
		return err
	}
	if h.scanned {
		report := strings.Join(append(rules.Orphans(h.Facts), ""), "\n")
		if err := errors.Join(
			os.WriteFile(filepath.Join(root, orphansFile), []byte(report), 0o600),
			os.WriteFile(filepath.Join(root, lastRunFile), []byte(h.parent.ID), 0o600),
		); err != nil {
			return err
		}
	}
	marker, backend := filepath.Join(dir, markerFile), filepath.Join(dir, backendFile)
	switch {
	case s.Store != "" && h.writesState(): // before the run, which may fail half way
		if h.meetsStore() {
			if err := h.enterInRegister(); err != nil {
				return err
			}
		}
		settings := engine.Backend{Type: h.Facts.Backend.Type, Config: maps.Clone(h.Facts.Backend.Config)}
		for _, secret := range backendSecrets {
			delete(settings.Config, secret)
		}
		return errors.Join(os.WriteFile(marker, []byte(s.Store), 0o600), engine.WriteJSON(backend, settings))
	case s.LastStore == "":
		return errors.Join(os.RemoveAll(marker), os.RemoveAll(backend))
	}
	return nil
}
