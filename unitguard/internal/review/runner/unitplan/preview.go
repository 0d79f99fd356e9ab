package unitplan

import (
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/lazy"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/preview"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/review/words"
	"unitguard/internal/standin"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
	"unitguard/internal/variables"
)

// previewer plans a unit so that the engine sees which parts of its inputs are unknown.
type previewer struct {
	call *session.Call
	code Code
	// allPassed is all that the unit sends to its engine, with a mark on each part that is not final.
	allPassed []dataflow.Passed
	module    *dataflow.Module
	// expressions has one for each variable that the engine is to see as unknown.
	expressions map[string]string
	// kept lists what has its present value or its mock instead.
	kept []folder.Substitute
	// oldState is the text of a state that is yet to be moved to the unit, or nil.
	oldState []byte
	// refusal is the plan that prevent_destroy has stopped, if any. The next one is made without that protection.
	refusal *standin.Result
}

func newPreviewer(c *session.Call, code Code, allPassed []dataflow.Passed) (*previewer, error) {
	p := &previewer{call: c, code: code, allPassed: allPassed, expressions: map[string]string{}}
	unknown := UnknownIn(allPassed)
	if len(unknown) == 0 {
		return p, nil
	}
	settings, settingsErr := c.Describe().Settings("plan", func(variables.Settings) []cty.Value { return nil })
	readsOwnCode, codeErr := preview.ReadsOwnCode(c.Engine)
	module, err := code.Trace(allPassed)
	if err := errors.Join(settingsErr, codeErr, err); err != nil {
		return nil, err
	}
	p.module = module
	for _, passed := range unknown {
		name, winner, reach := passed.Variable, settings.Winner(passed.Variable), p.reach(passed)
		switch {
		case passed.Kind == dataflow.Hook: // it is no part of the plan
		case name != "" && !passed.Sets(winner):
		case name == "" || len(reach.Providers) > 0 || reach.Settings || readsOwnCode:
			p.keep(passed)
		case passed.Kind == dataflow.Input:
			p.expressions[name] = preview.Expression(name, code.Module.Variables[name], trace.Plain(winner.Value), passed.Value)
		default:
			p.expressions[name] = preview.Expression(name, engine.Variable{}, trace.Null, passed.Value)
		}
	}
	return p, nil
}

func (p *previewer) reach(passed dataflow.Passed) dataflow.Reach {
	if passed.Variable != "" {
		return p.module.VariableReach(passed.Variable)
	}
	return p.module.FileReach(unitconfig.Abs(p.code.Engine.Dir, passed.File))
}

func (p *previewer) keep(passed dataflow.Passed) {
	delete(p.expressions, passed.Variable)
	if !p.isKept(passed) {
		reach := p.reach(passed)
		p.kept = append(p.kept, folder.Substitute{Name: passed.Name, Providers: reach.Providers, Resources: reach.Resources})
	}
}

func (p *previewer) isKept(passed dataflow.Passed) bool {
	return slices.ContainsFunc(p.kept, func(kept folder.Substitute) bool { return kept.Name == passed.Name })
}

// plan falls back for the inputs that the engine cannot plan with as unknown, and in the end plans the module itself.
func (p *previewer) plan(file string) (standin.Result, error) {
	args := append(slices.Clone(p.call.Args), "-out="+file)
	for {
		if refusal := HoleIn(slices.DeleteFunc(slices.Clone(p.allPassed), p.isNotKept)); refusal != "" {
			return standin.Result{Code: 1, Stderr: []byte(refusal)}, nil
		}
		result, namesCopy, err := p.try(args)
		switch {
		case err != nil, hasPlanned(result) && !namesCopy, session.IsLocked(result):
			return result, err
		case p.refusal == nil && len(protectedIn(result)) > 0 && len(UnknownIn(p.allPassed)) > 0:
			p.refusal = &result
			continue
		case len(p.expressions) == 0:
			return result, nil
		}
		for _, passed := range p.suspects(engine.Uncoloured(string(result.Stderr))) {
			p.keep(passed)
		}
	}
}

func (p *previewer) needsCopy() bool {
	return len(p.expressions) > 0 || p.refusal != nil || p.oldState != nil
}

// try plans once. namesCopy means that the plan shows the path of a scratch module.
func (p *previewer) try(args []string) (result standin.Result, namesCopy bool, err error) {
	if !p.needsCopy() {
		return p.call.Ask(args...), false, nil
	}
	scratch, err := preview.New(p.call.Engine, p.expressions, p.refusal != nil)
	if err == nil {
		result = p.planIn(scratch, append([]string{"-chdir=" + scratch.Dir}, args...))
	}
	return result, scratch.IsNamedIn(result.Stdout), errors.Join(err, scratch.Remove())
}

func (p *previewer) planIn(scratch preview.Scratch, args []string) standin.Result {
	if p.oldState == nil {
		return p.call.Ask(args...)
	}
	planner, err := p.call.Describe().Planner()
	if err == nil {
		planner, _, err = scratch.WithState(p.call.Session.Ctx, planner, p.oldState)
	}
	if err != nil {
		return standin.Result{Code: 1, Stderr: []byte("Error: it cannot be planned from its old state: " + err.Error())}
	}
	return p.call.AskWith([]string{"TF_DATA_DIR=" + planner.DataDir()}, args...)
}

var protectedResource = lazy.Regexp(`Resource (?:instance )?(.+?) has (?:lifecycle\.)?prevent_destroy set`)

// protectedIn names the resources whose prevent_destroy has stopped a plan.
func protectedIn(result standin.Result) (addresses []string) {
	unframed := strings.ReplaceAll(engine.Uncoloured(string(result.Stderr)), "│", "")
	for _, match := range protectedResource().FindAllStringSubmatch(strings.Join(strings.Fields(unframed), " "), -1) {
		addresses = append(addresses, match[1])
	}
	return addresses
}

// isSureToBeRefused reports whether the preview destroys a protected resource for values that it knew.
func (p *previewer) isSureToBeRefused(made *Plan) bool {
	return p.refusal != nil && len(p.kept) == 0 && slices.ContainsFunc(protectedIn(*p.refusal), made.Expected.MustDestroy)
}

func (p *previewer) isNotKept(passed dataflow.Passed) bool { return !p.isKept(passed) }

// HoleIn gives the reason why no engine may get these values, or "". A provider could take a null for its default host.
func HoleIn(allPassed []dataflow.Passed) string {
	for _, passed := range allPassed {
		if trace.Has[effect.Hole](passed.Value) {
			return "Error: " + passed.Name + " needs a part of an output that has no value yet, and no mock.\n"
		}
	}
	return ""
}

// suspects returns the unknown inputs that decide a count or a for_each which the error names, and else all of them.
func (p *previewer) suspects(diagnostics string) []dataflow.Passed {
	all := slices.DeleteFunc(
		UnknownIn(p.allPassed),
		func(passed dataflow.Passed) bool { return p.expressions[passed.Variable] == "" },
	)
	named := slices.DeleteFunc(slices.Clone(all), func(passed dataflow.Passed) bool {
		module, err := p.code.Trace([]dataflow.Passed{passed})
		return err != nil || !module.HasUnsettledInstances(diagnostics)
	})
	if len(named) > 0 {
		return named
	}
	return all
}

// describe adds to a plan what follows from the inputs that were not final.
func (p *previewer) describe(made *Plan) (err error) {
	for _, passed := range UnknownIn(p.allPassed) {
		made.Page.Unknown = words.Set(made.Page.Unknown, []string{passed.Name})
	}
	made.Page.Substitutes, made.IsFromCopy = p.kept, p.needsCopy()
	if p.refusal != nil {
		for _, address := range protectedIn(*p.refusal) {
			made.Page.Protected = words.Set(made.Page.Protected, []string{effect.WithoutKeys(address)})
		}
	}
	var behindProviders *dataflow.Module
	if len(p.kept) > 0 {
		made.Forecast, err = p.unsettleOutputs(made)
		if err != nil {
			return err
		}
		behindProviders, err = p.code.Trace(slices.DeleteFunc(slices.Clone(p.allPassed), func(passed dataflow.Passed) bool {
			return !p.isKept(passed) || len(p.reach(passed).Providers) == 0
		}))
	}
	made.Expected = effect.Expect(made.JSON, behindProviders, rand.Text())
	made.Expected.HadUnknowns = len(p.expressions) > 0
	return err
}

// unsettleOutputs keeps a substitute from reaching the next preview as if it were known.
func (p *previewer) unsettleOutputs(made *Plan) (decide.Forecast, error) {
	module, err := p.code.Trace(slices.DeleteFunc(slices.Clone(p.allPassed), p.isNotKept))
	if err != nil {
		return made.Forecast, err
	}
	var unsettled []string
	for name := range made.JSON.Config.RootModule.Outputs {
		// One that is null in the preview may have a value in the end.
		_, exists := made.Forecast.Outputs[name]
		if !exists || trace.Has[dataflow.Unsettled](module.Output(name)) {
			unsettled = append(unsettled, name)
		}
	}
	return made.Forecast.Unsettle(unsettled), nil
}
