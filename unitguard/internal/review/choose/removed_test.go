package choose

import (
	"os"
	"testing"

	"unitguard/internal/changes"
	"unitguard/internal/fixture"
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
	destroysA := []string{"destroys .terragrunt-stack/a"}
	sameName := holds(b, "b", a+":2")
	check(t,
		row{"its block is deleted", all(two, dropA), destroysA},
		row{"its stack file is deleted", all(generated(declares("unit", "a"), a), git("rm -q "+stackFile)), destroysA},
		row{"that file is only missing", all(two, unseenByGit(stackFile), deleted(stackFile), removeOld),
			[]string{"refuses old"}},
		row{"it is declared, and not on disk", all(two, deleted(a)), nil},
		row{"the stack file has another edit", all(two, write(stackFile, both+"locals {}")), nil},
		row{"a nested stack has lost it", all(nested, write(stackFile, declares("stack", "eu")+"locals {}"), deleted(inner),
			write(generatedDir+"eu/terragrunt.stack.hcl", "")), []string{"destroys .terragrunt-stack/eu"}},
		row{"it stays outside .terragrunt-stack", beside, []string{"destroys c"}},
		row{"it is written by hand now", all(beside, write("live/c", other)), nil},
		row{"an untouched neighbour has the same name", all(two, dropA, sameName), destroysA},
		row{"so has one that is generated anew", all(two, dropA, sameName, write(b+"/terragrunt.values.hcl", "a = 1")),
			[]string{"refuses .terragrunt-stack/a", "may hold"}},
	)
}

func TestWhatElseARemovalRestsOn(t *testing.T) {
	destroys, renamed := []string{"destroys old"}, []string{"refuses new: new looks like old"}
	const usesOld, elsewhere = `dependencies { paths = ["../old"] }`, "team/terragrunt.stack.hcl"
	foreign := all(write(elsewhere, declares("unit", "a")), write("team/.terragrunt-stack/a", include),
		write("team/.terragrunt-stack/a/main.tf", `resource "r" "a" {}`))
	check(t,
		row{"missing from the disk is no proof",
			all(git("rm -rq live/kept"), write("live/new", "# unitguard:allow moved_unit"),
				unseenByGit("live/old/terragrunt.hcl"), deleted("live/old")),
			[]string{"refuses kept"}},
		row{"a new unit with its resources", all(removeOld, write("live/new", include),
			write("live/new/main.tf", `resource "r" "a" {}`)), renamed},
		row{"one with its module, which was edited", all(renameOld, write("modules/a/main.tf", `resource "r" "c" {}`)),
			renamed},
		row{"one with other resources", all(removeOld, write("live/new", other)), destroys},
		row{"an old unit with its module", all(write("live/kept", unit), onMain, removeOld), destroys},
		row{"one in a stack that the base does not generate",
			all(foreign, git("add "+elsewhere, "commit -qm more"), removeOld), destroys},
		row{"a new one there", all(foreign, removeOld), []string{"refuses old", "looks like old"}},
		row{"a generated import block", all(removeOld, write("team/a", other+
			`generate "a" {;path = "a.tf";if_exists = "overwrite";contents = "import {}";}`)),
			[]string{"refuses old", "has an import block"}},
		row{"another account's stack", all(removeOld, write(elsewhere, otherAccount+declares("unit", "a"))), destroys},
		row{"a stack outside a sparse checkout",
			all(write(elsewhere, ""), onMain, unseenByGit(elsewhere), deleted("team"), removeOld),
			[]string{"refuses old", "outside this sparse checkout"}},
		row{"a README outside one",
			all(write("team/README.md", ""), onMain, unseenByGit("team/README.md"), deleted("team"), removeOld), destroys},
		row{"its user is planned", all(write("live/kept", other+usesOld), onMain, removeOld, touchKept), destroys},
		row{"its user goes too", all(write("live/kept", other+usesOld), write("live/a.txt", ""), onMain,
			git("rm -rq live/kept live/old")),
			[]string{"destroys old", "destroys kept"}},
		row{"a new unit holds a part of it", all(removeOld, write("live/new", other), holds("live/new", "new", "b")),
			[]string{"refuses old", "copy it back over the old state"}},
	)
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
