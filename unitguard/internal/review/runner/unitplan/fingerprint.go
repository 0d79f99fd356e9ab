package unitplan

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/changes"
	"unitguard/internal/dataflow"
	"unitguard/internal/digest"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/fingerprint"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/state"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
	"unitguard/internal/unitrun"
)

type parts = map[fingerprint.Kind]fingerprint.Parts

// ofPlan is the part of a unit's fingerprint that only its engine's run shows.
// unknown lists what a preview did not know.
func ofPlan(c *session.Call, p *Plan, stored state.State, unknown []dataflow.Passed) (fingerprint.Fingerprint, error) {
	module, _ := c.Describe().Module() // the engine has just planned it
	earlier := c.Entry().Fingerprint
	f := fingerprint.Fingerprint{Salt: cmp.Or(earlier.Salt, rand.Text()), Sensitive: unitrun.SensitiveIn(module)}
	f.Parts = earlier.Parts // so that a value which is new each time is seen to be
	f, err := OfCall(c, f)
	contents, stateErr := stored.Contents()
	if err := errors.Join(err, stateErr); err != nil {
		return f, err
	}
	f.Parts[fingerprint.State] = fingerprint.OfState(contents.Version)
	values, _ := c.Describe().Values() // OfCall has had them
	f.Parts[fingerprint.TypedInput] = f.Salted(values.Typed)
	f.Parts[fingerprint.Engine] = fingerprint.One(c.ReleaseOf(p.JSON))
	f.Parts[fingerprint.Providers] = fingerprint.One(digest.Short(engine.LockedVersions(c.Lock())))
	for _, passed := range unknown {
		leaveOpen(f, passed)
	}
	return f, nil
}

// OfCall says what the unit would be planned from now, as far as its engine's run shows that without reading
// its state. The result can be compared with then.
func OfCall(c *session.Call, then fingerprint.Fingerprint) (fingerprint.Fingerprint, error) {
	run, root := c.Describe(), c.Session.Root(c.Unit)
	now, err := run.Fingerprint(then, root)
	if err != nil {
		return then, err
	}
	values, _ := run.Values() // Fingerprint has had them
	portable := map[string]string{}
	for kind, texts := range map[fingerprint.Kind]map[string]string{
		fingerprint.Input: values.Configured, fingerprint.GeneratedFile: values.Generated,
	} {
		for name, text := range texts {
			if bare := unitrun.WithoutCheckout(text, root); bare != text {
				portable[fingerprint.Part{Kind: kind, Name: name}.String()] = bare
			}
		}
	}
	now.Parts[fingerprint.Input] = now.Salted(values.Configured)
	now.Parts[fingerprint.WithoutCheckout] = now.Salted(portable)
	if c.Unit.Allows("stale_plan") {
		delete(now.Parts, fingerprint.Input)
		delete(now.Parts, fingerprint.GeneratedFile)
	}
	openWhatIsNewEachTime(c, then, now)
	return now, nil
}

// partOf is the one that holds a passed value, if it has a part of its own.
func partOf(passed dataflow.Passed) fingerprint.Part {
	if passed.Kind == dataflow.GeneratedFile {
		return fingerprint.Part{Kind: fingerprint.GeneratedFile, Name: passed.File}
	}
	return fingerprint.Part{Kind: fingerprint.Input, Name: passed.Variable}
}

// leaveOpen lets each part have any value that the passed one decides.
func leaveOpen(f fingerprint.Fingerprint, passed dataflow.Passed) {
	var kinds []fingerprint.Kind
	switch part := partOf(passed); {
	case passed.MaySetAnyVariable(), passed.Kind == dataflow.ExtraArguments:
		kinds = append(kinds, fingerprint.Input)
	case passed.Kind == dataflow.GenerateBlock:
		kinds = append(kinds, fingerprint.Input, fingerprint.GeneratedFile)
	case passed.Kind == dataflow.Backend: // it is also written to a file
		kinds = append(kinds, fingerprint.Backend, fingerprint.State, fingerprint.GeneratedFile)
	case passed.Kind == dataflow.Source:
		kinds = append(kinds, fingerprint.Modules)
	case part.Name != "" && f.Has(part.Kind):
		f.Parts[part.Kind][part.Name] = fingerprint.Open
	}
	for _, kind := range kinds {
		delete(f.Parts, kind)
	}
}

// openWhatIsNewEachTime looks only at the values that differ, since it may have to run a program of the user's.
func openWhatIsNewEachTime(c *session.Call, then, now fingerprint.Fingerprint) {
	changed := then.Differences(now, fingerprint.Input, fingerprint.GeneratedFile)
	if len(changed) == 0 {
		return
	}
	for _, passed := range dataflow.PassedBy(c.Unit.Config, "plan", dataflow.AnyVariable) {
		part := partOf(passed)
		if slices.Contains(changed, part) &&
			(dataflow.IsNewEachTime(passed.Value) || runsToAnotherValue(c.Describe(), passed)) {
			now.Parts[part.Kind][part.Name] = fingerprint.Open
		}
	}
}

// runsToAnotherValue reports whether the value's run_cmd gives another result each time that it is run.
func runsToAnotherValue(run *unitrun.Run, passed dataflow.Passed) bool {
	isCommand := func(question trace.Question) bool { return question.Function == trace.RunCmd }
	if !slices.ContainsFunc(trace.Marks[trace.Question](passed.Value), isCommand) {
		return false
	}
	evaluate := func() (values []cty.Value) {
		pick := func(config *unitconfig.Unit) []cty.Value {
			values = dataflow.Values(slices.DeleteFunc(dataflow.PassedBy(config, "plan", dataflow.AnyVariable),
				func(other dataflow.Passed) bool { return other.Name != passed.Name }))
			return values
		}
		_, _ = run.Config.Other(run.Dir).Settle(pick) // a failure leaves the value unknown
		return values
	}
	first, second := trace.Plain(cty.TupleVal(evaluate())), trace.Plain(cty.TupleVal(evaluate()))
	return first.IsWhollyKnown() && second.IsWhollyKnown() && !first.RawEquals(second)
}

// OfFiles returns the parts of a unit's fingerprint that need no run of Terragrunt. They can be compared with those of
// then. uses names the outputs that it reads.
func OfFiles(
	s *session.Session, u *estate.Unit, then fingerprint.Fingerprint, uses map[string][]string,
) map[fingerprint.Kind]fingerprint.Parts {
	root, files := s.Root(u), s.Files(u.Estate)
	path, _ := filepath.Rel(root, u.Dir) // both are absolute
	counted, untracked := files.ReadBy(u)
	found := parts{
		fingerprint.Path:          fingerprint.One(path),
		fingerprint.File:          files.Digests(root, counted, then.Sensitive),
		fingerprint.UntrackedFile: then.Salted(files.Digests(root, untracked, then.Sensitive)),
	}
	if then.Has(fingerprint.File) {
		countAsThen(found[fingerprint.File], then, func(name string) string {
			return files.Digests(root, []string{filepath.Join(root, name)}, then.Sensitive)[name]
		})
	}
	if then.Has(fingerprint.Input) {
		found[fingerprint.OwnInput] = ownInputs(u, then, uses, root)
	}
	return found
}

// countAsThen makes it no change that git has begun or ceased to track a file. A review of format 4 does not say which
// data lay untracked.
func countAsThen(now fingerprint.Parts, then fingerprint.Fingerprint, digestOf func(name string) string) {
	for name, salted := range then.Salted(now) {
		wasUntracked := then.Parts[fingerprint.UntrackedFile][name] == salted ||
			!then.Has(fingerprint.UntrackedFile) && !changes.IsWrittenByPeople(name)
		if wasUntracked && then.Parts[fingerprint.File][name] == "" {
			delete(now, name)
		}
	}
	for name := range then.Parts[fingerprint.File] {
		now[name] = digestOf(name)
	}
}

// ownInputs replaces each output by its mock, or by a fixed text, so that the digests say nothing of the dependencies.
// It takes only the inputs that a plan holds, and so no ephemeral one.
func ownInputs(u *estate.Unit, then fingerprint.Fingerprint, uses map[string][]string, root string) fingerprint.Parts {
	reader := dataflow.NewReader(u.Reader.Ctx(), u.Estate.Terragrunt, u.Dir, "plan")
	for _, d := range u.Config.Dependencies {
		outputs := map[string]cty.Value{}
		for _, name := range uses[u.Estate.Unit(d.Dir).Path] {
			outputs[name] = cty.StringVal("?")
		}
		maps.Copy(outputs, trace.Attributes(trace.Plain(d.Mocks)))
		reader.AssumeValues(d.Dir, outputs)
	}
	config, err := unitconfig.Read(u.Dir, reader.Context)
	if err != nil { // its files have changed then
		return nil
	}
	inputs, texts := trace.Attributes(trace.Plain(config.Inputs)), map[string]string{}
	for name := range then.Parts[fingerprint.Input] {
		value := trace.Or(inputs[name])
		if text, isSet := u.Estate.Terragrunt.Env["TF_VAR_"+name]; isSet {
			value = cty.StringVal(text)
		}
		var known strings.Builder
		_ = cty.Walk(value, func(path cty.Path, part cty.Value) (bool, error) { // it visits keys in order
			if text, isKnown := trace.Text(part); isKnown {
				fmt.Fprintf(&known, "%#v=%q\n", path, text)
			}
			return true, nil
		})
		texts[name] = unitrun.WithoutCheckout(known.String(), root)
	}
	return then.Salted(texts)
}
