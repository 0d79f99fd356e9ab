package unitplan

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/fingerprint"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/unitconfig"
	"unitguard/internal/unitrun"
	"unitguard/internal/variables"
)

// Plan is what was read from a saved plan.
type Plan struct {
	// JSON has only the resources that the plan acts on.
	JSON    *tfjson.Plan
	Changes *effect.Changes
	// Page has the secrets in it.
	Page        folder.Page
	Forecast    decide.Forecast
	Expected    *effect.Expected
	Fingerprint fingerprint.Fingerprint
	Lock        string

	IsEncrypted, HasSensitiveValues bool
	// IsFromCopy means that it was made from a scratch module, and must never be applied.
	IsFromCopy bool
	// Overriding names the user's TF_VAR_ variables that won over an input.
	Overriding []string
	// copies lists where the user's own -out has put it too.
	copies []string
}

// readPlan takes the text that the engine printed when it made the plan.
func readPlan(c *session.Call, printed string) (*Plan, error) {
	run, file := c.Describe(), c.Session.Folder.Staged(c.Unit.Path)
	args, err := run.Args()
	if err != nil {
		return nil, err
	}
	shown, text, err := run.Engine.Show(c.Session.Ctx, file, args)
	if err != nil {
		return nil, err
	}
	if shown.Config == nil || shown.Config.RootModule == nil {
		return nil, errors.New("the engine shows no configuration in it")
	}
	c.Session.Secrets.Add(effect.SensitiveValues(shown))
	_, notPlain := engine.FromPlan(file, "tfstate")
	p := &Plan{
		JSON: shown, Changes: effect.Of(shown, args.On("refresh-only")), Lock: string(c.Lock()), Overriding: overriding(run),
		IsEncrypted: errors.Is(notPlain, engine.ErrNotPlain), HasSensitiveValues: effect.HasSensitiveValues(shown),
	}
	module, _ := run.Module() // the engine has just planned it
	p.Page.MigratesEncryption = module.MigratesEncryption || strings.Contains(run.Engine.Env["TF_ENCRYPTION"], "fallback")
	p.Page.Warnings = effect.Warnings(printed)
	if !args.On("refresh-only") { // the drift is then the diff
		p.Page.Drift = effect.Drift(printed)
	}
	p.Forecast, err = decide.Foresee(shown, p.Changes)
	if err == nil && !p.IsEncrypted { // the JSON would have in clear what the user has encrypted
		err = os.WriteFile(c.Session.Folder.StagedJSON(c.Unit.Path), text, 0o600)
	}
	if err != nil {
		return nil, err
	}
	// The rest is as large as the state, and there may be many units.
	shown.ResourceChanges = slices.DeleteFunc(shown.ResourceChanges, func(resource *tfjson.ResourceChange) bool {
		return !effect.Acts(resource)
	})
	shown.PriorState, shown.PlannedValues = nil, nil
	p.copies, err = copyPlan(run.Engine.Dir, file, args)
	if err != nil || p.Changes.None() {
		return p, err
	}
	p.Page.Diff, err = readDiff(c.Session.Ctx, run.Engine, file, args, printed)
	return p, err
}

func readDiff(ctx context.Context, e engine.Engine, file string, args engine.Args, printed string) (string, error) {
	if diff := effect.Diff(printed, args.On("refresh-only")); diff != "" {
		return diff, nil
	}
	shown, err := e.Run(ctx, slices.Concat([]string{"show"}, args.ToDecrypt(file), []string{file})...) // as after -json
	return effect.Diff(string(shown), args.On("refresh-only")), err
}

// copyPlan puts the plan where the user's own -out asks for it, so that a policy hook reads this plan.
func copyPlan(workDir, file string, args engine.Args) (copies []string, err error) {
	for _, flag := range args.Flags {
		path := unitconfig.Abs(workDir, flag.Value)
		if flag.Name != "out" || path == file {
			continue
		}
		text, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(path, text, 0o600)
		}
		if err != nil {
			return copies, err
		}
		copies = append(copies, path)
	}
	return copies, nil
}

// DropCopies leaves a plan at the user's own -out only if it is final, and outside the cache.
func (o Outcome) DropCopies(isPreview bool) (err error) {
	for _, path := range o.Plan.copies {
		if isPreview || estate.Within(o.Engine.Dir, path) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

// overriding names each TF_VAR_ of the user's that replaces one of the unit's inputs with another value.
func overriding(run *unitrun.Run) (names []string) {
	module, _ := run.Module() // the plan has been read, and so have these
	for name, variable := range module.Variables {
		if _, isSet := run.Terragrunt.Env["TF_VAR_"+name]; !isSet {
			continue
		}
		settings, _ := run.Settings("plan", func(variables.Settings) []cty.Value { return nil })
		winner := settings.Winner(name)
		if winner.Source != "TF_VAR_"+name || settings[name][0].Source != variables.Inputs {
			continue
		}
		input := settings[name][0].Value
		if !input.IsWhollyKnown() || variable.Canonical(input) != variable.Canonical(winner.Value) {
			names = append(names, winner.Source)
		}
	}
	return names
}

// UnsettleNewEachTime is for a plan that will be made again, and will then give other values to such outputs.
func (p *Plan) UnsettleNewEachTime() {
	var names []string
	for _, attribute := range p.Page.NewEachTime {
		if path, isOutput := strings.CutPrefix(attribute, "output."); isOutput {
			names = append(names, path[:strings.IndexAny(path+".", ".[")])
		}
	}
	p.Forecast = p.Forecast.Unsettle(names)
}
