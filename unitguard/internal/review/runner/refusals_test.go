package runner

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"unitguard/internal/fixture"
	"unitguard/internal/review"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
)

func TestAPlanThatCannotBeReviewedIsNotMade(t *testing.T) {
	for _, row := range []struct {
		options review.Options
		want    string
	}{
		{review.Options{Args: []string{"--", "-destroy"}}, "use --destroy"},
		{review.Options{Args: []string{"--", "-out=mine"}}, "and no -out"},
		{review.Options{Args: []string{"--", "apply"}}, "give the engine only flags"},
		{review.Options{Args: []string{"--out-dir=mine"}}, "--out-dir=mine cannot be passed on"},
		{review.Options{Args: []string{"--filter=![main...HEAD]"}}, "use --since main"},
		{review.Options{Teardown: true, Since: []string{"main"}}, "--destroy cannot be used with --since"},
	} {
		p := newProject(t, fixture.Files{"a": has("one")})
		fixture.Fails(t, fmt.Sprint(row.options), p.tryPlan(row.options), row.want)
	}

	p := newProject(t, fixture.Files{"a": uses("b", upValue), "b": uses("a", upValue)})
	fixture.Fails(t, "a cycle", p.tryPlan(review.Options{}), "depend on each other in a cycle")
	fixture.Git(t, p.root, "rm -q live/a/terragrunt.hcl live/b/terragrunt.hcl")
	fixture.Fails(t, "an empty folder", p.tryPlan(review.Options{}), "there is no unit to plan")
}

func TestAUnitIsRefusedBeforeItsEngineStarts(t *testing.T) {
	t.Run("an unsaved state", func(t *testing.T) {
		p := newProject(t, fixture.Files{"a": has("one")})
		p.plan(review.Options{})
		fixture.Write(t, workDirOf(p.root+"/live/a"), fixture.Files{"errored.tfstate": "{}"})
		p.refuses(review.Options{}, "a", "could not save the state of a")
	})
	t.Run("an engine plugin", func(t *testing.T) {
		p := newProject(t, fixture.Files{"a": has("one") + `;engine { source = "plugin" }`})
		p.refuses(review.Options{Args: []string{"--experiment=iac-engine"}}, "a", "has an engine block")
	})
	t.Run("an unknown engine", func(t *testing.T) {
		p := newProject(t, fixture.Files{"a": has("one") + `;terraform_binary = run_cmd("false")`})
		p.refuses(review.Options{}, "a", "cannot tell which engine a has")
	})
}

func TestATouchedUnitThatRunAllDoesNotFindIsRefused(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one")})
	fixture.Write(t, p.root, fixture.Files{"live/b/terragrunt.hcl.json": "{}"})
	t.Setenv("EXCLUDED", "b")
	p.refuses(review.Options{Since: []string{"main"}}, "b", "is in terragrunt.hcl.json")
}

func TestARemovedUnitThatTerragruntProtectsIsRefused(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one"), "b": has("two")})
	p.deploy()
	fixture.Git(t, p.root, "rm -rq live/b")
	fixture.Write(t, p.root, fixture.Files{"live/removed-units.hcl": fixture.HCL(`removed {;from = "b";destroy = true;}`)})
	t.Setenv("EXCLUDED", "b")
	p.refuses(review.Options{Since: []string{"main"}}, "b", "has prevent_destroy")
}

func TestTwoUnitsWithOneStateAreRefused(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one"), "b": has("two")})
	fixture.Write(t, p.root, fixture.Files{"live/b/main.tf": fixture.Read(p.root, "live/a/main.tf")})
	p.refuses(review.Options{}, "b", "b and a have the same state")
}

// One ready plan is checked as it is applied, and several before the first apply.
func TestAStalePlanIsNotApplied(t *testing.T) {
	const sized = `inputs = { value = get_env("SIZE", "1") }`
	for want, meanwhile := range map[string]func(*project){
		"input value has changed": func(p *project) { p.Setenv("SIZE", "2") },
		"the workspace is now other": func(p *project) {
			fixture.Write(p, workDirOf(p.root+"/live/b"), fixture.Files{".terraform/environment": "other"})
		},
		"its state has changed": func(p *project) {
			fixture.Write(p, p.root, fixture.Files{".states/b": `{"serial": 7}`})
		},
		"the state of b cannot be read": func(p *project) { fixture.Write(p, p.root, fixture.Files{".states/b": "{"}) },
	} {
		for _, units := range []fixture.Files{{"b": sized}, {"a": has("one"), "b": sized}} {
			t.Run(fmt.Sprint(want, " among ", len(units)), func(t *testing.T) {
				p := newProject(t, units)
				p.plan(review.Options{})
				meanwhile(p)
				before := fixture.Read(p.root, ".states/b")
				err := p.apply(decide.Anything)
				fixture.Fails(t, "the cause", err, want)
				fixture.Equal(
					t,
					"it needs a new plan",
					review.NeedsNewPlan(p.record, err),
					!strings.Contains(want, "cannot be read"),
				)
				fixture.Equal(t, "the states", fixture.Read(p.root, ".states/a")+fixture.Read(p.root, ".states/b"), before)
			})
		}
	}
}

func TestAPlanThatTerragruntCannotCheckIsNotApplied(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one"), "b": has("two")})
	p.plan(review.Options{})
	p.travel()
	t.Setenv("EXCLUDED", "b")
	fixture.Fails(t, "the apply", p.apply(decide.Anything), "the plan for b cannot be checked")
	fixture.Equal(t, "the other unit", p.value("a"), nil)
}

func TestNoEngineStartsAfterAFailure(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("fails"), "b": has("two")})
	p.plan(review.Options{})
	fixture.Fails(t, "the apply", p.apply(decide.Anything), "the cloud refuses")
	fixture.Equal(t, "the other unit", p.value("b"), nil)
	fixture.Equal(t, "its status", p.record.Unit("b").Status, folder.Ready)
}

// fullDisk cannot save a record in which a unit has that status.
type fullDisk struct {
	review.Store
	status folder.Status
}

func (d fullDisk) Save(record *folder.Review) error {
	if len(record.With(d.status)) > 0 {
		return errors.New("the disk is full")
	}
	return d.Store.Save(record)
}

func TestAnApplyStopsWhereItCannotBeRecorded(t *testing.T) {
	for status, want := range map[folder.Status]any{folder.Applying: nil, folder.Applied: "one"} {
		p := newProject(t, fixture.Files{"a": has("one"), "b": has("two")})
		p.plan(review.Options{})
		err := p.command(folder.Open, func(l *review.Loop) error {
			l.Store = fullDisk{l.Store, status}
			_, err := l.Apply(decide.Approval{Consent: decide.Anything}, nobody{})
			return err
		})
		fixture.Fails(t, string(status), err, "the disk is full")
		fixture.Equal(t, "the first unit", p.value("a"), want)
		fixture.Equal(t, "the second unit", p.value("b"), nil)
	}
}

func TestAHookThatFailsSaysWhetherItsUnitIsApplied(t *testing.T) {
	for hook, want := range map[string]struct {
		message string
		status  folder.Status
	}{
		"before": {"a was not applied: the hook has failed", folder.Ready},
		"after":  {"a is applied, and then a hook failed", folder.Applied},
	} {
		p := newProject(t, fixture.Files{"a": has("one")})
		p.plan(review.Options{})
		t.Setenv("FAILING_HOOK", hook)
		fixture.Fails(t, hook, p.apply(decide.Anything), want.message)
		fixture.Equal(t, hook, p.record.Unit("a").Status, want.status)
		fixture.Must(t, os.Unsetenv("FAILING_HOOK"))
	}
}

func TestAPlanAppliesNothingWhateverTerragruntAsksFor(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one")})
	t.Setenv("RUNS_FIRST", "destroy")
	p.refuses(review.Options{}, "a", "a review applies only its own plans")
}

func TestAnIDThatADependentStillUsesIsWarnedOf(t *testing.T) {
	for value, want := range map[string]bool{upID: true, upValue: false} {
		p := newProject(t, fixture.Files{"a": has("one"), "b": uses("a", value)})
		p.deploy()
		p.write(fixture.Files{"a": has("replaces")})
		p.plan(review.Options{})
		warnings := strings.Join(p.record.Warnings, "\n")
		fixture.Equal(t, value, strings.Contains(warnings, "a destroys or replaces thing.a while b"), want)
	}
}

func (p *project) deploy() {
	p.Helper()
	p.plan(review.Options{})
	fixture.Must(p, p.apply(decide.Anything))
}

// refuses plans, and expects the unit to fail with that text.
func (p *project) refuses(options review.Options, unit, want string) {
	p.Helper()
	statuses := p.plan(options)
	if !strings.Contains(statuses, unit+"=failed") {
		p.Fatalf("want %s to fail, and got %s", unit, statuses)
	}
	fixture.Fails(p, unit, errors.New(p.record.Unit(unit).Error), want)
}
