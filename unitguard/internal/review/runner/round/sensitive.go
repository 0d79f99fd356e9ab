package round

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/review/runner/unitplan"
	"unitguard/internal/trace"
	"unitguard/internal/unitrun"
)

func decrypts(u *estate.Unit) bool {
	return dataflow.IsDecrypted(cty.TupleVal(dataflow.Values(dataflow.PassedBy(u.Config, "plan", dataflow.AnyVariable))))
}

// decrypt takes each value for a secret that one of the units makes from an encrypted file.
func (h *hider) decrypt(units []*estate.Unit) {
	for _, u := range slices.DeleteFunc(units, func(u *estate.Unit) bool { return !decrypts(u) }) {
		reader := u.Reader.Other(u.Dir)
		reader.Answers = maps.Clone(u.Reader.Answers)
		config, err := reader.Decrypt()
		if err != nil { // its inputs keep their marks, which are followed all the same
			continue
		}
		u.Reader.Answers = reader.Answers // so that the unit's wiring tells the decrypted inputs from the others
		for _, passed := range dataflow.PassedBy(config, "plan", dataflow.AnyVariable) {
			trace.Leaves(passed.Value, func(_ []string, leaf cty.Value) {
				if dataflow.IsDecrypted(leaf) {
					unitplan.AddLeaves(h.secrets, leaf)
				}
			})
		}
	}
}

// isFromDecrypted is for an output of a unit with no plan. A module that is not on this disk may make any of it.
func (h *hider) isFromDecrypted(u *estate.Unit, output string) bool {
	if j := h.round.jobs[u]; j != nil && j.Plan != nil || !decrypts(u) {
		return false
	}
	code := unitplan.Code{Engine: engine.Engine{Dir: u.Config.Module()}, Module: choose.LocalModule(u)}
	module, err := code.Trace(h.round.wiring(u).secret(func(*estate.Unit, string) bool { return false }))
	return err != nil || u.Config.Module() == "" || trace.Has[dataflow.Secret](module.Output(output))
}

// mayHaveSecret is for a unit that is given none. With no plan to tell, it goes by the unit's code and its state.
func (h *hider) mayHaveSecret(j *job) bool {
	u := j.unit.Unit
	isUnread := func(upstream *estate.Unit) bool { return h.unread[upstream] || h.round.unread[upstream] != "" }
	switch stored, _ := j.Stored.Contents(); {
	case strings.Contains(j.refusal, "\n"): // it quotes what another unit's run has said
		return true
	case len(unitrun.SensitiveIn(j.Module)) > 0,
		len(stored.SensitiveValues) > 0,
		slices.ContainsFunc(u.Ancestors(), isUnread):
		return true
	case j.Plan != nil:
		return j.Plan.HasSensitiveValues || j.Mentions("sensitive(")
	case j.Module.Files != nil:
		return j.Mentions("sensitive") || j.Mentions("ephemeral")
	}
	return engine.Mentions("sensitive", u.Dir, u.Config.Module()) || mayDecrypt(u)
}

// mayDecrypt also holds for a unit that decrypts a file and passes nothing of it on, or that cannot be evaluated.
func mayDecrypt(u *estate.Unit) bool {
	return slices.ContainsFunc(append(slices.Clone(u.Config.Paths), u.Reader.ConfigFile(u.Dir)), func(path string) bool {
		if filepath.Ext(path) != ".hcl" {
			return false
		}
		text, _ := os.ReadFile(path) // a file that was looked for in vain has none
		return bytes.Contains(text, []byte("sops_decrypt_file"))
	})
}

// MayDecrypt reports whether Terragrunt may decrypt a file for any unit of the current folder.
// It is true before the units have been read, as when a stack cannot be generated.
func MayDecrypt(s *session.Session) bool {
	return s.Index == nil || slices.ContainsFunc(s.Below, mayDecrypt)
}
