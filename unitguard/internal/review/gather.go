package review

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"

	"unitguard/internal/engine"
	"unitguard/internal/gather"
	"unitguard/internal/glance"
	"unitguard/internal/terragrunt"
)

// gather returns the facts about each unit of this round, in dependency order.
func (r *Review) gather(units []component, results map[string]outcome, log string) (round []planned, err error) {
	here := r.invocation().Dir
	unplanned := map[string]bool{}
	for _, unit := range units {
		result, ran := results[unit.Path]
		if !ran {
			continue
		}
		look := glance.At(filepath.Join(here, unit.Path))
		p := planned{path: unit.Path, upstream: map[string]func(string) bool{}}
		for _, path := range upstreamOf(unit, units) {
			p.upstream[path] = func(output string) bool { return look.MayUseFrom(filepath.Join(here, path), output) }
		}
		var plan tfjson.Plan
		if err := engine.ReadJSON(r.path(scratchDir, "json", unit.Path, "tfplan.json"), &plan); err != nil {
			return nil, err
		}
		if result.Result != "succeeded" || plan.FormatVersion == "" {
			unplanned[p.path] = true
			r.gatherFailure(&p, cmp.Or(result.Cause, mentions(log, filepath.Join(here, unit.Path))), results)
			round = append(round, p)
			continue
		}
		p.changes, p.outputs = changesOf(&plan)
		r.Outputs[p.path], r.secrets = p.outputs, append(r.secrets, secretsOf(&plan)...)
		if !r.Teardown && r.mayHideMock(look, unplanned) {
			if p.missing, err = r.mocked(p.path, look, &plan); err != nil {
				p.err, p.broken = "cannot tell whether its plan is made from a mock: "+err.Error(), true
			}
		}
		round = append(round, p)
	}
	return round, nil
}

// byPath keeps the outcomes of this round's units.
func (r *Review) byPath(units []component, outcomes []outcome) (map[string]outcome, error) {
	found := func(path string) bool {
		return slices.ContainsFunc(units, func(unit component) bool { return unit.Path == path })
	}
	results := map[string]outcome{}
	for _, result := range outcomes {
		path := filepath.Clean(result.Name)
		if !found(path) && found(".") && filepath.Base(path) == filepath.Base(r.invocation().Dir) {
			path = "."
		}
		switch {
		case !found(path) && result.Result == excluded:
		case !found(path):
			return nil, fmt.Errorf("%s is not a unit below the current folder; plan from a folder that holds it", path)
		case len(r.Units) == 0 || slices.Contains(r.With(Waiting), path):
			results[path] = result
		}
	}
	return results, nil
}

// mentions finds the error of a unit that Terragrunt could not parse, which its report leaves out.
func mentions(log, dir string) string {
	_, summary, _ := strings.Cut(log, "Run failed: ")
	var all, own []string
	for _, text := range strings.Split(summary, "\n* ")[1:] {
		text, _, _ = strings.Cut(text, "\n")
		if all = append(all, text); strings.Contains(text, dir+"/") {
			own = append(own, text)
		}
	}
	// A fault in an included file does not name the unit.
	return cmp.Or(strings.Join(own, "\n"), strings.Join(all, "\n"), log)
}

func (r *Review) gatherFailure(p *planned, cause string, round map[string]outcome) {
	for path := range p.upstream {
		if _, inRound := round[path]; inRound {
			continue
		}
		r.learnSecrets(path)
		if strings.Contains(cause, "detected no outputs") && strings.Contains(cause, filepath.Base(path)+"/") {
			p.missing = append(p.missing, path)
		}
	}
	p.err = r.explain(cause)
	if p.broken = strings.HasPrefix(p.err, "unitguard: "); !p.broken && len(p.upstream) > 0 && !r.Teardown {
		printed, _ := r.askUnit(p.path, "validate", "-json") // it fails for an invalid module, and still answers
		var validation tfjson.ValidateOutput
		p.broken = json.Unmarshal(printed, &validation) == nil && !validation.Valid
	}
}

// mayHideMock reports whether a unit may have been planned with a mock that no upstream's plan gives away.
func (r *Review) mayHideMock(look glance.Unit, unplanned map[string]bool) bool {
	return look.MayMock("plan") && (look.Partial || slices.ContainsFunc(look.Dependencies, func(d glance.Dependency) bool {
		path, _ := filepath.Rel(r.invocation().Dir, d.Dir) // an unknown folder matches no unit
		outputs, known := r.Outputs[path]
		switch {
		case d.Mocks.IsNull() && d.Plain || unplanned[path]:
			return false
		case !known || !d.Plain || !d.Mocks.IsKnown() || !d.Mocks.Type().IsObjectType():
			return true
		}
		for name := range d.Mocks.Type().AttributeTypes() {
			if look.MayUse(d.Name, name) && !slices.Contains(outputs, name) {
				return true
			}
		}
		return false
	}))
}

func (r *Review) evaluation(path string, look glance.Unit) *terragrunt.Evaluation {
	invocation := r.invocation()
	program := cmp.Or(invocation.Setting("tf-path"), look.Engine)
	if _, err := exec.LookPath("tofu"); program == "" && err != nil { // Terragrunt's own default
		program = "terraform"
	}
	return &terragrunt.Evaluation{
		Invocation: invocation, Dir: filepath.Join(invocation.Dir, path), Engine: cmp.Or(program, "tofu"),
	}
}

func (r *Review) mocked(path string, look glance.Unit, plan *tfjson.Plan) (outputs []string, err error) {
	second := r.evaluation(path, look)
	mocks, err := gather.Mocks(second, look, "plan", func(name string) bool {
		return plan.Config == nil || plan.Config.RootModule.Variables[name] != nil
	})
	for _, mock := range mocks {
		upstream, _ := filepath.Rel(second.Invocation.Dir, mock.Dir) // both are absolute
		for _, output := range mock.Outputs {
			outputs = append(outputs, upstream+"."+output)
		}
	}
	return outputs, errors.Join(err, second.Close())
}
