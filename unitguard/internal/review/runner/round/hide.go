package round

import (
	"cmp"
	"maps"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"unitguard/internal/dataflow"
	"unitguard/internal/digest"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/review/runner/unitplan"
	"unitguard/internal/review/secrets"
	"unitguard/internal/review/words"
	"unitguard/internal/state"
	"unitguard/internal/trace"
	"unitguard/internal/unitrun"
)

// hider keeps secrets out of a round's text in two ways. It hides each sensitive value wherever that stands, and it
// follows a sensitive output through the next module, to hide what that makes of it.
type hider struct {
	round   *round
	secrets *secrets.Set
	// outputs holds every output that is known, and secret the names of those that are secret or made from one.
	outputs map[*estate.Unit][]engine.Outputs
	secret  map[*estate.Unit][]string
	// unread has the units whose state cannot be read.
	unread map[*estate.Unit]bool
}

// Explain returns the cause of a unit's failure, once it has learnt the secrets that the unit gets from others.
func Explain(s *session.Session, record *folder.Review, u *estate.Unit, cause string) string {
	r := newRound(s, record)
	r.jobs[u] = &job{unit: choose.Unit{Unit: u}, Outcome: unitplan.Outcome{Cause: cause}}
	r.learnSecrets([]*estate.Unit{u})
	return s.Secrets.Explain(cause)
}

// learnSecrets reads the units' plans, and the state of each unplanned unit that is or was above one with anything to
// show.
func (r *round) learnSecrets(units []*estate.Unit) *hider {
	h := &hider{
		round: r, secrets: &r.session.Secrets,
		outputs: map[*estate.Unit][]engine.Outputs{}, secret: map[*estate.Unit][]string{}, unread: map[*estate.Unit]bool{},
	}
	var shown, unseen []*estate.Unit
	for _, u := range units {
		j := r.jobs[u]
		if j.Plan != nil {
			h.learnPlan(j)
		}
		if j.Plan != nil && hasText(j.Plan.Page) || j.Cause != "" && j.refusal == "" {
			unseen, shown = append(unseen, u.Ancestors()...), append(shown, u)
		}
	}
	h.decrypt(slices.Compact(estate.Sorted(slices.Concat(shown, unseen))))
	if len(shown) > 0 {
		unseen = append(unseen, r.session.Checkout.Former(r.record.FormerDependencies)...)
	}
	h.readStates(slices.Compact(estate.Sorted(unseen)))
	known := maps.Clone(r.session.Outputs)
	maps.Copy(known, r.present)
	for u, outputs := range known {
		h.learn(u, outputs)
	}
	// Nobody can say what a unit passes on from one whose state cannot be read.
	unreadable := func(u *estate.Unit) bool { return h.unread[u] }
	for u, all := range h.outputs {
		for _, outputs := range all {
			for name, output := range outputs {
				if slices.ContainsFunc(u.Ancestors(), unreadable) || h.isFromDecrypted(u, name) {
					h.secret[u] = append(h.secret[u], name)
					h.secrets.Add(output.Value)
				}
			}
		}
	}
	return h
}

// readStates passes over the units that this round has planned, and those that this command has read.
func (h *hider) readStates(units []*estate.Unit) {
	r := h.round
	units = slices.DeleteFunc(units, func(u *estate.Unit) bool {
		return r.session.Outputs[u] != nil || r.jobs[u] != nil && r.jobs[u].Plan != nil || !u.Exists()
	})
	for i, read := range estate.States(units, state.OwnWorkspace) {
		contents, err := read.Contents()
		h.unread[units[i]] = err != nil && r.present[units[i]] == nil
		r.session.Outputs[units[i]] = contents.Outputs
		h.secrets.Add(contents.SensitiveValues)
	}
}

func (h *hider) learn(u *estate.Unit, outputs engine.Outputs) {
	h.outputs[u] = append(h.outputs[u], outputs)
	for name, output := range outputs {
		if output.Sensitive {
			h.secret[u] = append(h.secret[u], name)
			h.secrets.Add(output.Value)
		}
	}
	if earlier := h.round.record.Unit(u.Path); earlier != nil {
		h.secret[u] = append(h.secret[u], earlier.Secret...)
	}
}

func (h *hider) learnPlan(j *job) {
	u := j.unit.Unit
	h.learn(u, j.Plan.Forecast.Outputs)
	for name, change := range j.Plan.JSON.OutputChanges {
		if change.BeforeSensitive == true || change.AfterSensitive == true {
			h.secret[u] = append(h.secret[u], name)
		}
	}
}

// isSecret also counts an output that holds a secret which its own module does not know to be one.
func (h *hider) isSecret(u *estate.Unit, name string) bool {
	holdsOne := func(outputs engine.Outputs) bool { return h.secrets.Finds(string(outputs[name].Value)) }
	return slices.Contains(h.secret[u], name) || name == "" && len(h.secret[u]) > 0 ||
		slices.ContainsFunc(h.outputs[u], holdsOne)
}

// fill gives the attempt its text. It must get each unit after its upstreams.
func (h *hider) fill(attempt *decide.Attempt, j *job) error {
	own := &secrets.Set{}
	given := h.round.wiring(j.unit.Unit).secret(h.isSecret)
	isGiven := trace.Has[dataflow.Secret](dataflow.Values(given)...)
	if isGiven && j.Plan != nil {
		if err := h.follow(j, given, own); err != nil {
			return err
		}
	}
	attempt.IsSensitive, attempt.OwnCause = isGiven || h.mayHaveSecret(j), j.ownCause
	attempt.Secret = words.Set(h.secret[j.unit.Unit])
	attempt.Hide = func(address string) string { return secrets.Printable(h.secrets.HideKeys(own.HideKeys(address))) }
	if j.refusal != "" {
		attempt.Error = h.secrets.HideInMessage(j.refusal)
	} else if j.Cause != "" {
		attempt.Error = cmp.Or(
			own.HideWrapped(h.secrets.Explain(j.Cause)),
			"Terragrunt has named no cause. See "+folder.LogFile+".",
		)
	}
	if j.Plan == nil {
		return nil
	}
	for _, objects := range [][]effect.Object{attempt.Transfers.Imported, attempt.Transfers.Destroyed} {
		for i := range objects {
			objects[i].Address = attempt.Hide(objects[i].Address)
		}
	}
	hideInDiff := func(diff string) string { return secrets.Printable(h.secrets.HideInDiff(own.HideInDiff(diff))) }
	page := j.Plan.Page
	attempt.IsSensitive = attempt.IsSensitive || h.secrets.Finds(page.Diff) // as when it holds a former dependency's
	page.Diff, page.Drift, page.Warnings = hideInDiff(page.Diff), hideInDiff(page.Drift), nil
	for _, warning := range j.Plan.Page.Warnings {
		page.Warnings = append(page.Warnings, own.HideWrapped(h.secrets.Explain(warning)))
	}
	page.Portable = digest.Short(unitrun.WithoutCheckout(page.Diff, h.round.session.Root(j.unit.Unit)))
	attempt.Page = page
	for _, addresses := range j.Plan.Changes.Addresses() {
		for i := range addresses {
			addresses[i] = attempt.Hide(addresses[i])
		}
	}
	return nil
}

func hasText(page folder.Page) bool { return page.Diff+page.Drift != "" || len(page.Warnings) > 0 }

// follow collects the values, old and new, of each attribute and output that is made from a secret input.
func (h *hider) follow(j *job, given []dataflow.Passed, own *secrets.Set) error {
	u := j.unit.Unit
	module, err := j.Trace(given)
	if err != nil {
		return err
	}
	collect := func(name string, change *tfjson.Change, parts [][]string) {
		effect.Each(change, func(a effect.Attribute) {
			if a.Under(parts) {
				key := name
				if len(a.Keys) > 0 {
					key = a.Keys[len(a.Keys)-1]
				}
				own.AddAttribute(key, []any{a.Before, a.After})
			}
		})
	}
	for _, resource := range slices.Concat(j.Plan.JSON.ResourceChanges, j.Plan.JSON.ResourceDrift) {
		owner, name := effect.Block(module, resource)
		parts := effect.Marked[dataflow.Secret](owner.Arguments(name))
		collect("", &tfjson.Change{After: resource.Change.Before}, parts)
		collect("", &tfjson.Change{After: resource.Change.After}, parts)
	}
	for _, name := range slices.Sorted(maps.Keys(j.Plan.JSON.OutputChanges)) {
		if parts := effect.Marked[dataflow.Secret](module.Output(name)); len(parts) > 0 {
			h.secret[u] = append(h.secret[u], name)
			collect(name, j.Plan.JSON.OutputChanges[name], parts)
		}
	}
	return nil
}
