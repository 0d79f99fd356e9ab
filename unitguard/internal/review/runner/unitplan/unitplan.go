// Package unitplan answers the stand-in when Terragrunt plans one unit, and says what that plan was made from.
package unitplan

import (
	"cmp"
	"encoding/json"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/dataflow"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/review/secrets"
	"unitguard/internal/standin"
	"unitguard/internal/state"
	"unitguard/internal/trace"
	"unitguard/internal/unitrun"
	"unitguard/internal/variables"
)

// Outcome is what the attempt to plan a unit has shown.
type Outcome struct {
	decide.Symptoms
	// Cause is the text of another program's failure.
	Cause string
	Code
	Stored state.State
	// Plan is set once the engine has made one, even if the unit fails afterwards.
	Plan *Plan
}

// Run plans the unit. allPassed has the marks of the values that are not final. oldState is the text of a state that is
// yet to be moved to the unit, or nil. The result is for Terragrunt's log.
func Run(c *session.Call, allPassed []dataflow.Passed, oldState []byte) (o Outcome, result standin.Result, err error) {
	o.Stage, o.Engine = decide.InPlan, c.Engine
	o.Module, err = c.Describe().Module()
	if err == nil {
		err = c.HoldProviders()
	}
	if err != nil {
		return o, result, err
	}
	previewer, err := newPreviewer(c, o.Code, allPassed)
	if err != nil {
		return o, result, err
	}
	previewer.oldState = oldState
	result, err = previewer.plan(c.Session.Folder.Staged(c.Unit.Path))
	if err != nil {
		return o, result, err
	}
	if !hasPlanned(result) {
		o.fail(c, result)
		o.IsProtected = len(protectedIn(result)) > 0 && len(UnknownIn(allPassed)) == 0
		mayWait := len(c.Unit.Upstream()) > 0 || oldState != nil
		o.IsInvalid = mayWait && !o.IsLocked && isInvalid(c)
		return o, result, nil
	}
	o.Stage, result.Code = decide.Planned, 0
	err = o.read(c, string(result.Stdout), previewer)
	if err == nil && previewer.isSureToBeRefused(o.Plan) {
		o.fail(c, *previewer.refusal)
		o.IsProtected = true
		return o, *previewer.refusal, nil
	}
	return o, result, err
}

func (o *Outcome) fail(c *session.Call, result standin.Result) {
	LearnInputs(c)
	o.Stage, o.IsLocked = decide.InPlan, session.IsLocked(result)
	o.Stored, o.Cause = c.Describe().ReadState(), cmp.Or(string(result.Stderr), string(result.Stdout))
}

// hasPlanned allows for -detailed-exitcode, with which 2 is a success.
func hasPlanned(result standin.Result) bool {
	return result.Code == 0 || result.Code == 2 && !strings.Contains(string(result.Stderr), "panic")
}

func isInvalid(c *session.Call) bool {
	var validation tfjson.ValidateOutput
	return json.Unmarshal(c.Ask("validate", "-json").Stdout, &validation) == nil && !validation.Valid
}

func (o *Outcome) read(c *session.Call, printed string, previewer *previewer) error {
	p, err := readPlan(c, printed)
	if err != nil {
		return err
	}
	args, _ := c.Describe().Args() // readPlan has had them
	o.Stored = state.OfPlan(c.Session.Ctx, c.Engine, c.Session.Folder.Staged(c.Unit.Path), args)
	if err := previewer.describe(p); err != nil {
		return err
	}
	o.Plan = p
	if p.Changes.None() && len(p.Page.Unknown) == 0 { // any change in a later plan is a surprise
		return nil
	}
	p.Page.NewEachTime, err = o.newEachTime(c, p.JSON)
	if err != nil {
		return err
	}
	p.Expected.Open(p.Page.NewEachTime)
	p.Fingerprint, err = ofPlan(c, p, o.Stored, UnknownIn(previewer.allPassed))
	return err
}

// LearnInputs takes the unit's own sensitive variables for secrets, where no plan is at hand to tell them.
func LearnInputs(c *session.Call) {
	run := c.Describe()
	module, _ := run.Module() // one that cannot be read gives the engine no variable either
	settings, _ := run.Settings("plan", func(variables.Settings) []cty.Value { return nil })
	for _, name := range unitrun.SensitiveIn(module) {
		c.Session.Secrets.Add(c.Engine.Env["TF_VAR_"+name])
		AddLeaves(&c.Session.Secrets, settings.Winner(name).Value)
	}
}

// AddLeaves takes each known text and number in the value for a secret.
func AddLeaves(set *secrets.Set, value cty.Value) {
	trace.Leaves(value, func(_ []string, leaf cty.Value) {
		if text, isKnown := trace.Text(leaf); isKnown && leaf.Type() != cty.Bool {
			set.Add(text)
		}
	})
}
