package runner

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/fixture"
	"unitguard/internal/progress"
	"unitguard/internal/review"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/terragrunt"
)

// project is a repository with units below live/, and a review of them.
type project struct {
	*testing.T
	root   string
	record *folder.Review
}

func uses(unit, value string) string {
	return fmt.Sprintf(`dependency "up" {;config_path = "../%s";mock_outputs = { id = "mock", value = "mock" };`+
		`mock_outputs_allowed_terraform_commands = ["plan", "show"];};inputs = { value = %s }`, unit, value)
}

func has(value string) string { return fmt.Sprintf(`inputs = { value = %q }`, value) }

const (
	upValue = "dependency.up.outputs.value"
	upID    = "dependency.up.outputs.id"
)

func newProject(t *testing.T, units fixture.Files) *project {
	self, err := os.Executable()
	fixture.Must(t, err)
	p := &project{T: t, root: fixture.Dir(t, fixture.Files{".gitignore": ".*\n", ".bin/none": "", ".states/none": ""})}
	for _, name := range []string{"terragrunt", "tofu"} {
		fixture.Must(t, os.Symlink(self, filepath.Join(p.root, ".bin", name)))
	}
	for _, setting := range os.Environ() {
		if name, _, _ := strings.Cut(setting, "="); strings.HasPrefix(name, "TF_") || strings.HasPrefix(name, "TG_") {
			t.Setenv(name, "")
			fixture.Must(t, os.Unsetenv(name))
		}
	}
	t.Setenv("PATH", p.root+"/.bin:"+os.Getenv("PATH"))
	t.Setenv("XDG_CACHE_HOME", p.root+"/.cache")
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	p.write(units)
	fixture.Git(t, p.root, "init -qb main", "add -A", "commit -qm first")
	t.Chdir(p.root + "/live")
	return p
}

func (p *project) write(units fixture.Files) {
	for name, text := range units {
		module := `terraform {;backend "local" { path = "` + p.root + `/.states/` + name + `" };};` +
			`variable "value" {};variable "unused" { default = "" };resource "thing" "a" { input = var.value };` +
			`output "value" { value = var.value };output "id" { value = thing.a.id }`
		fixture.Write(
			p,
			p.root+"/live/"+name,
			fixture.Files{"terragrunt.hcl": fixture.HCL(text), "main.tf": fixture.HCL(module)},
		)
	}
}

func (p *project) command(
	open func(string) (*folder.Folder, *folder.Review, error),
	do func(*review.Loop) error,
) error {
	f, record, err := open(p.root + "/.review")
	fixture.Must(p, err)
	runner := New(p.Context(), f, progress.New(io.Discard, func() int { return 0 }))
	loop := &review.Loop{Record: record, Runner: runner, Store: f}
	err = do(loop)
	p.record = loop.Record
	fixture.Must(p, errors.Join(runner.Close(), f.Close()))
	return err
}

func (p *project) tryPlan(options review.Options) error {
	if err := CheckUsage(p.Context(), options.Args, options.Since, options.Teardown); err != nil {
		return err
	}
	return p.command(folder.Create, func(l *review.Loop) error { return l.Plan(options) })
}

// plan returns each unit's status.
func (p *project) plan(options review.Options) string {
	p.Helper()
	fixture.Must(p, p.tryPlan(options))
	var statuses []string
	for _, u := range p.record.Units {
		statuses = append(statuses, u.Path+"="+string(u.Status))
	}
	return strings.Join(statuses, " ")
}

func (p *project) apply(consent decide.Consent) error {
	return p.command(folder.Open, func(l *review.Loop) error {
		_, err := l.Apply(decide.Approval{Consent: consent}, nobody{})
		return err
	})
}

func (p *project) value(unit string) any {
	var stored engine.State
	fixture.Must(p, engine.ReadJSON(p.root+"/.states/"+unit, &stored))
	return stored.Outputs["value"].Decoded()
}

// travel leaves the checkout as a fresh one is.
func (p *project) travel() { fixture.Git(p, p.root, "clean -xdfq live") }

type nobody struct{}

func (nobody) Tell(*folder.Review) error           { return nil }
func (nobody) Show(*folder.Review, []string) error { return nil }
func (nobody) Warn(*folder.Review) error           { return nil }
func (nobody) Agrees() bool                        { return false }

func TestAChainIsAppliedOnOneApprovalAndTornDownInReverse(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one"), "b": uses("a", upValue), "c": uses("b", upValue), "d": has("own")})
	fixture.Equal(t, "from nothing", p.plan(review.Options{}), "a=ready d=ready b=waiting c=waiting")
	fixture.Must(t, p.apply(decide.AsReviewed))

	p.write(fixture.Files{"a": has("two")})
	fixture.Equal(t, "a change", p.plan(review.Options{Since: []string{"main"}}), "a=ready b=waiting c=waiting")
	fixture.Equal(t, "the last preview", p.record.Unit("c").Diff, "  ~ input = one -> two")
	fixture.Must(t, p.apply(decide.AsReviewed))
	fixture.Equal(t, "the end of the chain", p.value("c"), any("two"))

	fixture.Equal(t, "a teardown", p.plan(review.Options{Teardown: true}), "c=ready b=ready d=ready a=ready")
	fixture.Must(t, p.apply(decide.AsReviewed))
	fixture.Equal(t, "what is left", p.value("a"), nil)
}

func TestNothingIsAppliedIfAWaitingUnitHasAnotherBasis(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one"), "b": uses("a", `"${`+upID+`}${get_env("SIZE", "1")}"`)})
	p.plan(review.Options{})
	for want, setting := range map[string][2]string{
		"b is stale: input value has changed": {"SIZE", "2"},
		"the workspace is now other":          {"TF_WORKSPACE", "other"},
		"the engine is now Terraform v1":      {"RELEASE", "Terraform v1.0.0"},
	} {
		t.Setenv(setting[0], setting[1])
		fixture.Fails(t, setting[0], p.apply(decide.Anything), want)
		fixture.Must(t, os.Unsetenv(setting[0]))
	}
	p.write(fixture.Files{"b": uses("a", upID)})
	fixture.Fails(t, "an edit", p.apply(decide.Anything), "the file live/b/terragrunt.hcl has changed")
	fixture.Equal(t, "the first unit", p.value("a"), nil)
}

func TestOnlyAValueThatIsNewEachTimeMayDifferFromItsPreview(t *testing.T) {
	for command, want := range map[string]error{"cat ../../.states/a || true": review.ErrAwaitsReview, "echo $$": nil} {
		unused := upValue + `, unused = run_cmd("sh", "-c", "` + command + `")`
		p := newProject(t, fixture.Files{"a": has("one"), "b": uses("a", unused)})
		p.plan(review.Options{})
		fixture.Equal(t, command, p.apply(decide.AsReviewed), want)
	}
}

func TestALockedStateCanBeTriedAgain(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one"), "b": uses("a", upValue)})
	p.plan(review.Options{})
	for _, command := range []string{"apply", "plan"} {
		t.Setenv("LOCKED", command)
		fixture.Fails(t, command, p.apply(decide.AsReviewed), "its state is locked")
	}
	t.Setenv("LOCKED", "")
	fixture.Must(t, p.apply(decide.AsReviewed))
	fixture.Equal(t, "the second unit", p.value("b"), any("one"))
}

func TestAReviewCarriesItsFilesAndProviders(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one"), "b": has("two")})
	p.plan(review.Options{})
	p.travel()
	p.Setenv("NEWEST", "2")
	_, err := download(
		p.root+"/live/b",
		terragrunt.Invocation{Args: []string{"--tf-path=tofu"}, Env: terragrunt.EnvOf(os.Environ())},
	)
	fixture.Must(t, err)
	fixture.Must(t, p.apply(decide.AsReviewed))

	p.write(fixture.Files{"a": has("three")})
	p.plan(review.Options{})
	u := p.record.Unit("a")
	fixture.Equal(t, "what travels", fmt.Sprint(len(u.Built), u.Built[0].Path), "1built.zip")
	u.Built[0].Size, u.Built[0].Digest = 1<<30, "other"
	here := estate.New(t.Context(), terragrunt.Invocation{Dir: p.root + "/live"})
	fixture.Fails(
		t,
		"too much",
		session.CheckCarried(here.Unit("a"), u, folder.Plans{}),
		"a review carries at most 256 MB",
	)
}

func TestAUnitFailsForWhatNoApplyWillMend(t *testing.T) {
	for want, text := range map[string]string{
		"bad is no good":                 has("bad"),
		"there is no such unit":          uses("none", upValue),
		"will have no such output":       uses("a", "dependency.up.outputs.typo"),
		"would keep the mock of a.value": strings.Replace(uses("a", upValue), "{;", "{;skip_outputs = true;", 1),
	} {
		p := newProject(t, fixture.Files{"a": has("one"), "b": text})
		p.refuses(review.Options{}, "b", want)
		fixture.Fails(t, want, p.apply(decide.Anything), "could not plan b")
	}
}

func TestAUnitThatTerragruntPassesOverIsNotCalledApplied(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one"), "b": uses("a", upValue)})
	p.plan(review.Options{})
	t.Setenv("EXCLUDED", "a")
	fixture.Fails(t, "a ready unit", p.apply(decide.Anything), "made Terragrunt pass over it")
	t.Setenv("EXCLUDED", "b")
	fixture.Fails(t, "a waiting unit", p.apply(decide.Anything), "could not plan b")
}

func TestASecretIsHiddenInAPreviewAndInAFailure(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("secret-that-grew"), "b": uses("a", `"${upper(`+upValue+`)} fails"`)})
	p.plan(review.Options{})
	fixture.Equal(t, "the preview", p.record.Unit("b").Diff, "  ~ input = <nil> -> (sensitive)")

	p.write(fixture.Files{"b": uses("a", `"${`+upValue+`} fails"`)})
	p.plan(review.Options{})
	fixture.Fails(t, "the apply", p.apply(decide.Anything), "the cloud refuses (sensitive)")
	fixture.Fails(t, "again", p.apply(decide.Anything), "the apply of b failed or was interrupted")
}

func TestAStateThatHasChangedStopsEveryPlan(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one"), "b": has("two")})
	t.Setenv("TF_VAR_value", "mine")
	p.plan(review.Options{})
	fixture.Equal(t, "warnings", len(p.record.Warnings), 1)
	fixture.Write(t, p.root, fixture.Files{".states/b": `{"serial": 7}`})
	fixture.Fails(t, "the apply", p.apply(decide.Anything), "b is stale: its state has changed")
	fixture.Equal(t, "the other unit", p.value("a"), nil)
}

func TestTheIDIsTheSameInAnotherCheckout(t *testing.T) {
	idOf := func(value string) string {
		p := newProject(t, fixture.Files{"a": `inputs = { value = "${get_terragrunt_dir()}/` + value + `" }`})
		module := strings.Replace(fixture.Read("a/main.tf"), p.root, "../../../../..", 1)
		fixture.Write(t, p.root, fixture.Files{"live/a/main.tf": module})
		p.plan(review.Options{})
		return p.record.ID
	}
	first := idOf("one")
	fixture.Equal(t, "the same change", idOf("one"), first)
	fixture.Equal(t, "another change", idOf("two") == first, false)
}

func TestAFailureOnAnOldTerragruntNamesTheVersion(t *testing.T) {
	p := newProject(t, fixture.Files{"a": has("one")})
	t.Setenv("HELP", "--queue-include-dir")
	fixture.Fails(
		t,
		"the plan",
		p.tryPlan(review.Options{Args: []string{"--filter=[none]"}}),
		"needs version 1.0 or later",
	)
}

func TestAllThatIsDownstreamIsPlannedAgainAtItsTurn(t *testing.T) {
	const lists = `dependencies { paths = ["../b"] };inputs = { value = get_env("HIDDEN", "own") }`
	for hidden, want := range map[string]error{"own": nil, "lost": review.ErrAwaitsReview} {
		p := newProject(t, fixture.Files{"a": has("one"), "b": uses("a", `"own"`), "c": lists})
		t.Setenv("HIDDEN", "own")
		p.deploy()
		p.write(fixture.Files{"a": has("two")})
		fixture.Equal(t, "the review", p.plan(review.Options{Since: []string{"main"}}), "a=ready b=unchanged c=unchanged")
		t.Setenv("HIDDEN", hidden)
		fixture.Equal(t, hidden, p.apply(decide.AsReviewed), want)
		fixture.Equal(t, hidden+": c", p.value("c"), any("own"))
	}
}
