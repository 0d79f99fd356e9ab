package choose

import (
	"errors"
	"os"
	"testing"

	"unitguard/internal/changes"
	"unitguard/internal/fixture"
	"unitguard/internal/review/secrets"
)

const stackFile, generatedDir = "live/terragrunt.stack.hcl", "live/.terragrunt-stack/"

func declares(kind, name string) string {
	return kind + ` "` + name + `" {;source = "../catalog/` + name + `";path = "` + name + `";};`
}

func deleted(path string) change {
	return func(p *project) { fixture.Must(p, os.RemoveAll(p.root+"/"+path)) }
}

func unseenByGit(path string) change { return git("update-index --skip-worktree " + path) }

func write(path, text string) change { return files(fixture.Files{path: text}) }

func TestWhatProvesThatAGeneratedUnitIsGone(t *testing.T) {
	// The stand-in for Terragrunt generates nothing, so the generated units are committed.
	generated := func(stack string, paths ...string) change {
		steps := []change{write(stackFile, stack)}
		for _, path := range paths {
			steps = append(steps, write(path, include), holds(path, path, path))
		}
		return all(append(steps, onMain)...)
	}
	const a, b, inner = generatedDir + "a", generatedDir + "b", generatedDir + "eu/.terragrunt-stack/a"
	both, dropA := declares("unit", "a")+declares("unit", "b"), write(stackFile, declares("unit", "b"))
	two := all(write("catalog/b", include), generated(both, a, b))
	nested := all(write(generatedDir+"eu/terragrunt.stack.hcl", declares("unit", "a")), write("catalog/eu/a.txt", ""),
		generated(declares("stack", "eu"), inner))
	const outside = `unit "c" {;source = "../catalog/c";path = "c";no_dot_terragrunt_stack = true;}`
	beside := all(write(generatedDir+"a.txt", ""), generated(outside, "live/c"), write(stackFile, ""))
	goneA := []string{"refuses .terragrunt-stack/a: .terragrunt-stack/a is gone"}
	check(t,
		row{"its block is deleted", all(two, dropA), goneA},
		row{"and the author says so", all(two, dropA, destroying(".terragrunt-stack/a")),
			[]string{"destroys .terragrunt-stack/a"}},
		row{"its stack file is deleted", all(generated(declares("unit", "a"), a), git("rm -q "+stackFile)), goneA},
		row{"that file is only missing", all(two, unseenByGit(stackFile), deleted(stackFile), removeOld),
			[]string{"destroys old"}},
		row{"it is declared, and not on disk", all(two, deleted(a)), nil},
		row{"the stack file has another edit", all(two, write(stackFile, both+"locals {}")), nil},
		row{"a nested stack has lost it", all(nested, write(stackFile, declares("stack", "eu")+"locals {}"), deleted(inner),
			write(generatedDir+"eu/terragrunt.stack.hcl", "")), []string{"refuses .terragrunt-stack/eu"}},
		row{"it stays outside .terragrunt-stack", beside, []string{"refuses c: c is gone"}},
		row{"it is written by hand now", all(beside, write("live/c", other)), nil},
	)
}

const usesOld = `dependencies { paths = ["../old"] }`

func TestARemovedUnitIsDestroyedOnlyWhenABlockAsks(t *testing.T) {
	destroys, asks := []string{"destroys old"}, []string{"refuses old: old is gone", "live/removed-units.hcl"}
	closed := all(write("live/old", unreadable), onMain)
	inBlue := all(workspaces, holds("live/old/blue/terraform", "blue", "c"))
	check(
		t,
		row{"with a block", removeOld, destroys},
		row{"with one in a folder above", all(deleteOld,
			write("removed-units.hcl", `removed {;from = "live/old";destroy = true;}`)), destroys},
		row{"with none", deleteOld, asks},
		row{"with a typo", all(deleteOld, destroying("odl")), []string{"refuses old", "Did you mean old?"}},
		row{"it holds nothing", all(deleteOld, oldIsEmpty), []string{"nothing to destroy"}},
		row{"it cannot be read", all(closed, deleteOld), append(asks, "no login for (sensitive)")},
		row{"it is left alone", all(closed, deleteOld, says(`removed {;from = "old";destroy = false;}`)),
			[]string{"stay as they are"}},
		row{"missing from the disk is no proof",
			all(destroying("old"), unseenByGit("live/old/terragrunt.hcl"), deleted("live/old")), nil},
		row{
			"another unit has objects of that name",
			all(removeOld, touchKept, holds("live/kept", "old", "a", "b:2")),
			destroys,
		},
		row{"another unit cannot be read", all(removeOld, write("team/a", unreadable)), destroys},
		row{"another unit has its address", all(removeOld, write("live/new", other+stateAt("live/old"))),
			[]string{"refuses old", "new has the same state"}},
		row{"its user is planned", all(write("live/kept", other+usesOld), onMain, removeOld, touchKept), destroys},
		row{"its user still names it", all(write("live/kept", other+usesOld), onMain, removeOld),
			[]string{"refuses old: kept still depends on old"}},
		row{"its user is outside the review", all(write("team/a", other+`dependencies { paths = ["../../live/old"] }`),
			holds("team/a", "a", "x"), onMain, removeOld, write("team/a", other)),
			[]string{"refuses old: ../team/a is deployed and depends on old"}},
		row{"its user goes too", all(write("live/kept", other+usesOld), write("live/a.txt", ""), onMain,
			git("rm -rq live/kept live/old"), destroying("old", "kept")), []string{"destroys old", "destroys kept"}},
		row{"it is in another workspace too", all(inBlue, removeOld),
			[]string{"destroys old", "notes: old is gone, and is still deployed in another workspace, with r.a"}},
		row{"it is only there", all(inBlue, deleteOld, oldIsEmpty), append(asks, "notes: old is gone")},
		row{"it is in the workspace that its plan selects",
			all(inBlue, write("live/old", inBlueWorkspace), onMain, removeOld, oldIsEmpty), destroys},
		row{"its state is damaged", all(removeOld, write(".state/live/old.tfstate", "{")),
			[]string{"refuses old: It is not known whether old is deployed"}},
		row{"its last state was not saved", all(removeOld, write("live/old/.terragrunt-cache/a/b/errored.tfstate", "{}")),
			[]string{"refuses old: an earlier run could not save"}},
	)
}

func TestABlockForAUnitThatIsThereFailsAnyReview(t *testing.T) {
	p := newProject(t)
	destroying("old")(p)
	_, err := Open(t.Context(), p.invocation(), &secrets.Set{})
	fixture.Fails(t, "opening the checkout", err, "old is there")
}

func TestAMovedBlockFindsTheStateToMove(t *testing.T) {
	moves := []string{"moves old to new"}
	moveTo := func(path string) change { return says(`moved {;from = "old";to = "` + path + `";}`) }
	check(t,
		row{"renamed", renameOld, moves},
		row{"copied by hand", all(renameOld, holds("live/new", "old", "a", "b")), moves},
		row{"moved by hand", all(renameOld, holds("live/new", "old", "a", "b"), oldIsEmpty), nil},
		row{"its key stays", all(renameOld, write("live/new", other+stateAt("live/old"))), nil},
		row{"the two differ", all(renameOld, holds("live/new", "old", "a")),
			[]string{"refuses new", "../.state/live/old.tfstate", "../.state/live/new.tfstate"}},
		row{"the new one cannot be read", all(renameOld, write("live/new", unreadable)),
			[]string{"refuses new", "destroy = false"}},
		row{"a typo", all(renameOld, moveTo("nwe")), []string{"fails: ", "moves a state", "Did you mean new?"}},
		row{"a typo that no longer matters", all(renameOld, moveTo("nwe"), oldIsEmpty), nil},
		row{"out of this folder", all(deleteOld, write("team/new", unit),
			write("removed-units.hcl", `moved {;from = "live/old";to = "team/new";}`)),
			[]string{"notes: old has become ../team/new, which is not in this review"}},
		row{"in an earlier change, which was not applied", all(renameOld, onMain, write("live/new", other)),
			[]string{"refuses new: removed-units.hcl moves old to new, and its state has not come yet"}},
		row{"in one that was", all(renameOld, onMain, oldIsEmpty, write("live/new", other)), nil},
	)
}

func TestARemovalIsCheckedAgainWhenItIsApplied(t *testing.T) {
	for want, meanwhile := range map[string]change{
		"":                                all(),
		"is not deleted in this checkout": all(git("checkout -q main -- live/old"), says("")),
		"does not ask for that now":       says(""),
		"new has the same state":          write("live/new", other+stateAt("live/old")),
		"kept still depends on old":       write("live/kept", other+usesOld),
	} {
		p := newProject(t)
		removeOld(p)
		planned := p.open()
		_, findings, err := p.judge(planned, sinceMain)
		fixture.Must(t, errors.Join(err, planned.Close()))
		meanwhile(p)
		c := p.open()
		u, err := c.Unit("old", findings.Removed[0].Base)
		fixture.Must(t, err)
		u.HasBlock = true
		err = c.CheckAgain([]Unit{u}, nil)
		if want == "" {
			fixture.Must(t, err)
		} else {
			fixture.Fails(t, want, err, want)
		}
	}
}

func TestNothingLessProvesThatAUnitIsGone(t *testing.T) {
	const a, inner = ".terragrunt-stack/a", ".terragrunt-stack/eu/.terragrunt-stack/a"
	stack := all(write(stackFile, declares("unit", "a")+declares("stack", "eu")), write("live/"+a, include),
		write("live/"+inner, include), onMain)
	for name, c := range map[string]struct {
		change change
		path   string
	}{
		"it is only missing":            {all(unseenByGit("live/old/terragrunt.hcl"), deleted("live/old")), "old"},
		"its stack file is missing":     {all(stack, unseenByGit(stackFile), deleted(stackFile)), a},
		"its stack file has a mistake":  {all(stack, write(stackFile, "unit {")), a},
		"it is not generated yet":       {all(stack, deleted("live/"+a)), a},
		"its nested stack still has it": {stack, inner},
	} {
		p := newProject(t)
		c.change(p)
		checkout := p.open()
		diff, err := changes.Against(t.Context(), p.root, "main")
		fixture.Must(t, err)
		base, err := checkout.base(diff.Base, changes.CheckOut)
		fixture.Must(t, err)
		fixture.Equal(t, name, checkout.isGone(base.Unit(c.path), diff), false)
	}
}

func TestARemovalThatWasSavedBeforeThereWereBlocksStillApplies(t *testing.T) {
	p := newProject(t)
	deleteOld(p)
	c := p.open()
	u, err := c.Unit("old", "main")
	fixture.Must(t, err)
	fixture.Must(t, c.CheckAgain([]Unit{u}, nil))
}
