package round

import (
	"slices"

	ctyjson "github.com/zclconf/go-cty/cty/json"

	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/standin"
	"unitguard/internal/state"
	"unitguard/internal/trace"
)

// answerOutputs tells Terragrunt what a dependency's outputs will be.
func (b *batch) answerOutputs(c *session.Call) standin.Result {
	r := b.round
	result := c.Outputs()
	r.mu.Lock()
	defer r.mu.Unlock()
	if j := r.jobs[c.Unit]; j != nil && j.oldState.Status() == state.Deployed {
		old, _ := j.oldState.Contents()
		result = session.Answer(old.Outputs)
	}
	present, err := engine.ParseOutputs(result.Stdout)
	if result.Code != 0 || err != nil {
		r.unread[c.Unit] = c.WhyUnread(result)
		return result
	}
	r.present[c.Unit] = present
	var future engine.Outputs
	if b.isContested(c.Unit) {
		b.contested = append(b.contested, c.Unit)
	} else {
		future = r.forecast(c.Unit).Answer(present, b.mocksFor(c.Unit))
	}
	if _, isAsked := b.answers[c.Unit]; !isAsked { // Terragrunt keeps the first answer
		b.answers[c.Unit] = future
	}
	if future == nil {
		return result
	}
	return session.Answer(future)
}

// isContested reports whether the unit's plan, made in this run, shows that its dependents cannot share the run.
func (b *batch) isContested(u *estate.Unit) bool {
	if !slices.Contains(b.units, u) || len(b.round.forecast(u).Lacking()) == 0 {
		return false
	}
	return slices.ContainsFunc(b.units, func(other *estate.Unit) bool {
		return slices.Contains(other.Upstream(), u) && !b.round.mocksAgree(other, b.units)
	})
}

// mocksFor gathers the mocks that the units of this run have for a dependency's lacking outputs.
func (b *batch) mocksFor(upstream *estate.Unit) decide.Mocks {
	mocks := decide.Mocks{}
	if len(b.round.forecast(upstream).Lacking()) == 0 {
		return mocks
	}
	// Terragrunt may evaluate a unit in between, to read its outputs.
	readers := slices.Clone(b.units)
	for _, member := range b.units {
		readers = append(readers, member.Ancestors()...)
	}
	for _, reader := range slices.Backward(readers) {
		for name, mock := range b.round.wanted(reader, upstream) {
			if mock != "" || slices.Contains(b.units, reader) {
				mocks[name] = mock
			}
		}
	}
	return mocks
}

// wanted returns the unit's mocks for the lacking outputs that it uses. It returns nil if the upstream lacks nothing,
// or is not the unit's own.
func (r *round) wanted(u, upstream *estate.Unit) decide.Mocks {
	lacking := r.forecast(upstream).Lacking()
	if len(lacking) == 0 || !slices.Contains(u.Upstream(), upstream) {
		return nil
	}
	mocks, w := decide.Mocks{}, r.wiring(u)
	for _, name := range lacking {
		if w.uses(upstream, name, true) {
			mocks[name] = ""
		}
		for _, d := range u.Config.Dependencies {
			mock := trace.Plain(trace.Or(trace.Attributes(d.Mocks)[name]))
			if u.Estate.Unit(d.Dir) == upstream && mock.IsWhollyKnown() && !mock.IsNull() {
				text, _ := ctyjson.SimpleJSONValue{Value: mock}.MarshalJSON() // a known value always can be
				mocks[name] = string(text)
			}
		}
	}
	return mocks
}

// mocksAgree reports whether the unit can share a run with the others.
func (r *round) mocksAgree(u *estate.Unit, others []*estate.Unit) bool {
	for _, upstream := range u.Upstream() {
		own := r.wanted(u, upstream)
		differs := func(other *estate.Unit) bool { return !own.AgreeWith(r.wanted(other, upstream)) }
		if own != nil && slices.ContainsFunc(others, differs) {
			return false
		}
	}
	return true
}
