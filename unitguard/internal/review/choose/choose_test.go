package choose

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"unitguard/internal/fixture"
	"unitguard/internal/review/secrets"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
)

const (
	include      = `include "root" { path = find_in_parent_folders("root.hcl") };`
	unit         = include + `terraform { source = "../../modules/a" };`
	other        = include + `terraform { source = "../../modules/b" };`
	waiver       = "# unitguard:allow moved_unit;"
	otherAccount = "# unitguard:allow unreadable_state;"
	// This unit's state is one that only Terragrunt could read.
	unreadable = `remote_state = { backend = "consul", config = { path = "a", access_token = "a-made-up-token" } }`
	// The stand-in for Terragrunt can only find units.
	finder = `#!/bin/sh
		[ "$1" != stack ] || exec test -d .terragrunt-stack
		[ "$1" = find ] || { echo "Error: no login for $(grep -roh 'a-made[a-z-]*' ../live ../team)" >&2; exit 1; }
		echo "[$(find . -name terragrunt.hcl | sed 's|\(.*\)/.*|{"type": "unit", "path": "\1"}|' | paste -sd, -)]"`
)

// project is a repository whose branch main has the deployed units live/old and live/kept.
type project struct {
	*testing.T
	root string
	seen map[string]Sighting
}

type change func(*project)

func files(texts fixture.Files) change {
	return func(p *project) {
		for name, text := range texts {
			if !strings.Contains(filepath.Base(name), ".") {
				name += "/terragrunt.hcl"
			}
			fixture.Write(p, p.root, fixture.Files{name: fixture.HCL(text)})
		}
	}
}

func git(commands ...string) change { return func(p *project) { fixture.Git(p, p.root, commands...) } }

// holds gives a unit a state with objects, each written as ID or ID:SIZE.
func holds(path, lineage string, objects ...string) change {
	var instances []string
	for _, object := range objects {
		id, size, _ := strings.Cut(object, ":")
		instances = append(instances, fmt.Sprintf(`{"attributes": {"id": %q, "size": %q}}`, id, size))
	}
	return files(fixture.Files{".state/" + path + ".tfstate": fmt.Sprintf(
		`{"lineage": %q, "outputs": {"id": {"value": %[1]q}}, "resources": [{"mode": "managed", "type": "r", "name": "a", "instances": [%s]}]}`,
		lineage,
		strings.Join(instances, ","),
	)})
}

func stateAt(name string) string {
	return `remote_state {;backend = "local";config = { path = "${get_repo_root()}/.state/` + name + `.tfstate" };}`
}

func all(changes ...change) change {
	return func(p *project) {
		for _, apply := range changes {
			apply(p)
		}
	}
}

var (
	onMain     = git("add -A", "commit -qm more")
	removeOld  = git("rm -rq live/old")
	renameOld  = git("mv live/old live/new")
	touchKept  = files(fixture.Files{"live/kept": other + "inputs = {}"})
	workspaces = all(
		files(
			fixture.Files{"root.hcl": `locals { at = "${get_parent_terragrunt_dir()}/.state/${path_relative_to_include()}" };` +
				`remote_state {;backend = "local";config = { path = "${local.at}.tfstate", workspace_dir = local.at };}`},
		),
		onMain,
	)
)

func emptied(path string) change { return files(fixture.Files{".state/" + path + ".tfstate": "{}"}) }

var inBlueWorkspace = include + `terraform {;source = "../../modules/a";extra_arguments "workspace" {;` +
	`commands = ["plan"];env_vars = { TF_WORKSPACE = "blue" };};};`

func newProject(t *testing.T) *project {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	p := &project{T: t, root: fixture.Dir(t, fixture.Files{"bin/terragrunt": finder}), seen: map[string]Sighting{}}
	all(files(fixture.Files{
		"root.hcl": `remote_state {;backend = "local";` +
			`config = { path = "${get_parent_terragrunt_dir()}/.state/${path_relative_to_include()}.tfstate" };}`,
		".gitignore":        ".state;.terragrunt-cache",
		"modules/a/main.tf": `resource "r" "a" {}`,
		"modules/b/main.tf": `resource "r" "b" {}`,
		"live/old":          unit,
		"live/kept":         other,
	}), holds("live/old", "old", "a", "b"), holds("live/kept", "kept", "k"), git("init -qb main"), onMain)(p)
	return p
}

func (p *project) open() *Checkout {
	invocation := terragrunt.Invocation{
		Program: p.root + "/bin/terragrunt", Dir: p.root + "/live", Env: map[string]string{"PATH": os.Getenv("PATH")},
	}
	c, err := Open(p.Context(), invocation, &secrets.Set{})
	fixture.Must(p, err)
	p.Cleanup(func() { _ = c.Close() })
	return c
}

// judge stands in for the plans by reading each chosen unit's state.
func (p *project) judge(c *Checkout, request Request) (*Choice, Findings) {
	index, below, err := c.Index()
	fixture.Must(p, err)
	choice, err := c.Choose(request, index, below)
	fixture.Must(p, err)
	for _, u := range choice.Units {
		sighting := p.seen[u.Path]
		sighting.State, sighting.Module = c.State(u.Unit), LocalModule(u.Unit)
		p.seen[u.Path] = sighting
	}
	findings, err := choice.Judge(p.seen)
	fixture.Must(p, err)
	return choice, findings
}

// describe gives one line for each thing that was found.
func describe(f Findings) string {
	var lines []string
	for _, u := range f.Removed {
		if u.Refusal == "" {
			lines = append(lines, "destroys "+u.Path)
		} else {
			f.Refusals[u.Path] = u.Refusal
		}
	}
	for _, path := range slices.Sorted(maps.Keys(f.Refusals)) {
		lines = append(lines, "refuses "+path+": "+f.Refusals[path])
	}
	for _, notice := range f.Notices {
		lines = append(lines, "notes: "+notice)
	}
	return strings.Join(slices.Concat(lines, f.Warnings), "\n")
}

type row struct {
	name   string
	change change
	// want has a part of each line.
	want []string
}

func check(t *testing.T, rows ...row) {
	for _, r := range rows {
		t.Run(r.name, func(t *testing.T) {
			p := newProject(t)
			r.change(p)
			_, findings := p.judge(p.open(), Request{Since: []string{"main"}})
			got := describe(findings)
			for _, part := range r.want {
				if !strings.Contains(got, part) {
					t.Errorf("want %q in:\n%s", part, got)
				}
			}
			for _, word := range []string{"destroys ", "refuses ", "notes: ", "a-made-up-token"} {
				if strings.Contains(got, word) && !strings.Contains(strings.Join(r.want, "\n"), word) {
					t.Errorf("want no %q in:\n%s", word, got)
				}
			}
		})
	}
}

func TestARemovedUnitIsDestroyedOnlyWithProof(t *testing.T) {
	destroys, spared := []string{"destroys old"}, []string{"holds all of its objects, so nothing is destroyed"}
	sparse := func(unit string) change {
		return func(p *project) {
			git("update-index --skip-worktree " + unit + "/terragrunt.hcl")(p)
			fixture.Must(p, os.RemoveAll(p.root+"/"+unit))
		}
	}
	check(
		t,
		row{"removed", removeOld, destroys},
		row{
			"outside a sparse checkout",
			all(git("rm -rq live/kept"), sparse("live/old")),
			[]string{"refuses kept", "whether old has taken over", "outside this sparse checkout"},
		},
		row{
			"moved with its state",
			all(renameOld, holds("live/new", "old", "a", "b"), files(fixture.Files{".state/live/old.tfstate": "{}"})),
			[]string{"nothing to destroy"},
		},
		row{"copied", all(renameOld, holds("live/new", "old", "a", "b")), spared},
		row{"copied to a new lineage", all(renameOld, holds("live/new", "new", "a", "b")), spared},
		row{"copied, and applied since", all(renameOld, holds("live/new", "old", "c", "d")), spared},
		row{
			"copied to a new lineage, and all replaced since",
			all(renameOld, holds("live/new", "new", "c", "d")),
			[]string{
				"refuses old: new looks like old in a new folder, and is deployed too",
				"as a copy of that of old, copy it back",
				"from ../.state/live/new.tfstate to ../.state/live/old.tfstate",
			},
		},
		row{
			"a new unit of the same module has one of its objects",
			all(
				renameOld,
				holds("live/old", "old", "i-0123456789abcdef0", "b"),
				holds("live/new", "new", "i-0123456789abcdef0", "c"),
			),
			[]string{"refuses old: old is not destroyed, because new holds r.a too", "copy it back over the old state"},
		},
		row{
			"beside another unit that is renamed",
			all(
				files(fixture.Files{"live/kept": unit}),
				onMain,
				git("rm -rq live/kept"),
				renameOld,
				holds("live/new", "new", "a", "b"),
			),
			[]string{"destroys kept", "new holds all of its objects"},
		},
		row{"copied by an earlier change", all(holds("live/kept", "old", "k", "a:2", "b"), removeOld), spared},
		row{
			"copied, with objects that have no id",
			all(renameOld, holds("live/old", "old", ""), holds("live/new", "old", "")),
			spared,
		},
		row{
			"its state is taken over",
			all(removeOld, files(fixture.Files{"live/kept": other + stateAt("live/old")})),
			[]string{"kept uses its state, so nothing is destroyed", "notes: kept now has its state in"},
		},
		row{
			"imported in part by an earlier change",
			all(removeOld, holds("live/kept", "kept", "a")),
			[]string{"refuses old: old is not destroyed, because kept may hold"},
		},
		row{
			"copied in part",
			all(removeOld, holds("live/kept", "old", "b")),
			[]string{"refuses old: old is not destroyed, because kept holds r.a too"},
		},
		row{
			"a comment does not overrule proof",
			all(removeOld, holds("live/kept", "old", "b"), files(fixture.Files{"live/kept": waiver + other})),
			[]string{"refuses old"},
		},
		row{
			"imported",
			all(removeOld, touchKept, holds("live/kept", "kept", "a:2")),
			[]string{"refuses old: old is not destroyed, because kept may hold"},
		},
		row{
			"may be imported elsewhere",
			all(removeOld, files(fixture.Files{"team/a": other, "team/a/import.tf": "import {}"})),
			[]string{"refuses old: old is not destroyed, because ../team/a has an import block"},
		},
		row{"the same name, untouched", all(removeOld, holds("live/kept", "kept", "a:2")), destroys},
		row{
			"all the same names and attributes, in a unit that is not new",
			all(removeOld, holds("live/kept", "kept", "a", "b")),
			[]string{"refuses old: old is not destroyed, because kept may hold"},
		},
		row{
			"held in another workspace",
			all(workspaces, removeOld, holds("live/kept/blue/terraform", "old", "b")),
			[]string{"refuses old: old is not destroyed, because kept holds r.a too"},
		},
		row{
			"deployed in another workspace too",
			all(workspaces, removeOld, holds("live/old/blue/terraform", "blue", "c")),
			[]string{"destroys old", "notes: old was removed, and is still deployed in another workspace, with r.a"},
		},
		row{
			"deployed only in another workspace",
			all(workspaces, removeOld, holds("live/old/blue/terraform", "blue", "c"), emptied("live/old")),
			[]string{"nothing to destroy in this review's workspace", "notes: old was removed, and is still deployed"},
		},
		row{
			"deployed in the workspace that its plan selects",
			all(workspaces, files(fixture.Files{"live/old": inBlueWorkspace}), onMain, removeOld,
				holds("live/old/blue/terraform", "blue", "c"), emptied("live/old")),
			destroys,
		},
		row{
			"the same name, waived",
			all(removeOld, holds("live/kept", "kept", "a"), files(fixture.Files{"live/kept": waiver + other})),
			destroys,
		},
		row{
			"left behind",
			renameOld,
			[]string{
				"refuses new: new looks like old",
				"from ../.state/live/old.tfstate to ../.state/live/new.tfstate",
				"refuses old",
			},
		},
		row{
			"left behind, in another folder",
			all(removeOld, files(fixture.Files{".infra/new": unit})),
			[]string{"refuses old: ../.infra/new looks like old"},
		},
		row{"left behind, waived", all(renameOld, files(fixture.Files{"live/new": waiver + unit})), destroys},
		row{
			"a new unit that cannot be read",
			all(removeOld, files(fixture.Files{"team/a": unreadable})),
			[]string{"refuses old: old is not destroyed, because it is not known whether ../team/a", "no login for (sensitive)"},
		},
		row{
			"an old unit that cannot be read",
			all(files(fixture.Files{"team/a": unreadable}), onMain, removeOld),
			[]string{"refuses old: old is not destroyed, because it is not known whether ../team/a", "[unreadable_state]"},
		},
		row{
			"a unit of another account, outside the folder",
			all(files(fixture.Files{"team/a": otherAccount + unreadable}), onMain, removeOld),
			destroys,
		},
		row{
			"a unit of another account, inside the folder",
			all(files(fixture.Files{"live/a": otherAccount + unreadable}), onMain, removeOld),
			[]string{"refuses old: old is not destroyed, because it is not known whether a "},
		},
		row{
			"a unit of another account that can be read",
			all(files(fixture.Files{"team/a": otherAccount + other}), holds("team/a", "old", "a"), onMain, removeOld),
			[]string{"refuses old: old is not destroyed, because ../team/a holds"},
		},
		row{
			"moved_unit does not stand for a state that cannot be read",
			all(files(fixture.Files{"team/a": waiver + unreadable}), onMain, removeOld),
			[]string{"refuses old", "[unreadable_state]"},
		},
		row{
			"a stack's template is no unit",
			all(
				removeOld,
				files(
					fixture.Files{
						"team/a":                    unreadable,
						"team/terragrunt.stack.hcl": `unit "a" {;source = "a";path = "a";}`,
						"team/.terragrunt-stack/a":  other,
					},
				),
			),
			destroys,
		},
		row{
			"a stack that cannot be generated",
			all(removeOld, files(fixture.Files{"team/terragrunt.stack.hcl": `unit "a" {;source = "a";path = "a";}`})),
			[]string{"refuses old", "`terragrunt stack` failed"},
		},
		row{
			"still used",
			all(removeOld, files(fixture.Files{"live/kept": other + `dependencies { paths = ["../old"] }`})),
			[]string{"refuses old: kept still depends on old"},
		},
		row{
			"used by a deployed unit outside the review",
			all(
				files(fixture.Files{"team/a": other + `dependencies { paths = ["../../live/old"] }`}),
				holds("team/a", "a", "x"),
				onMain,
				removeOld,
				files(fixture.Files{"team/a": other}),
			),
			[]string{"refuses old: ../team/a is deployed and depends on old"},
		},
		row{
			"its state is damaged",
			all(removeOld, files(fixture.Files{".state/live/old.tfstate": "{"})),
			[]string{"refuses old: It is not known whether old is deployed"},
		},
		row{
			"its last state was not saved",
			all(removeOld, files(fixture.Files{"live/old/.terragrunt-cache/a/b/errored.tfstate": "{}"})),
			[]string{"refuses old: an earlier run could not save"},
		},
	)
}

func TestAUnitIsNotDeployedASecondTime(t *testing.T) {
	elsewhere := func(name string) change { return files(fixture.Files{"live/old": unit + stateAt(name)}) }
	check(
		t,
		row{
			"another key",
			elsewhere("v2"),
			[]string{
				"refuses old: old is deployed, with r.a, and has its state in ../.state/live/old.tfstate. It now points at an empty",
			},
		},
		row{
			"another workspace",
			all(workspaces, files(fixture.Files{"live/old": inBlueWorkspace})),
			[]string{"refuses old: old is deployed, with r.a", "empty state in ../.state/live/old/blue/terraform.tfstate"},
		},
		row{
			"another workspace that is deployed too",
			all(workspaces, files(fixture.Files{"live/old": inBlueWorkspace}), holds("live/old/blue/terraform", "blue", "c")),
			[]string{"notes: old now has its state in", "old.tfstate stays deployed, with r.a"},
		},
		row{
			"another workspace, on purpose",
			all(workspaces, files(fixture.Files{"live/old": waiver + inBlueWorkspace})),
			[]string{"notes: old now has its state in"},
		},
		row{"the same, spelt in another way", elsewhere("live/old"), nil},
		row{"another key, with the state", all(elsewhere("v2"), holds("v2", "old", "a", "b")), nil},
		row{"never deployed", all(elsewhere("v2"), files(fixture.Files{".state/live/old.tfstate": "{}"})), nil},
		row{"a new unit", files(fixture.Files{"live/new": unit}), nil},
		row{
			"from a backend that cannot be read",
			all(files(fixture.Files{"live/a": unreadable}), onMain, files(fixture.Files{"live/a": other})),
			[]string{"refuses a: a now points at an empty state", "the consul backend (path a)"},
		},
	)
}

var refreshed = []state.Object{state.NewObject("r.a", "r", map[string]any{"id": "a", "size": "refreshed"})}

func TestARemovalIsProvenAgainWithWhatItsPlanHasRefreshed(t *testing.T) {
	for size, isRefused := range map[string]bool{"refreshed": true, "other": false} {
		p := newProject(t)
		all(removeOld, holds("live/kept", "kept", "a:"+size))(p)
		choice, findings := p.judge(p.open(), Request{Since: []string{"main"}})
		fixture.Equal(t, "before the plan", describe(findings), "destroys old")
		objection, err := choice.Objection("old", refreshed)
		fixture.Must(t, err)
		fixture.Equal(t, objection, strings.Contains(objection, "kept may hold r.a"), isRefused)
	}
}

func TestEveryChangedFileIsAccountedFor(t *testing.T) {
	submodule := func(p *project) {
		fixture.Write(
			p,
			p.root,
			fixture.Files{"vendor/lib/a.txt": "", ".gitmodules": "[submodule \"lib\"]\npath = vendor/lib\nignore = all\n"},
		)
		fixture.Git(p, p.root+"/vendor/lib", "init -q", "add -A", "commit -qm first")
		git("add -A", "commit -qm more", "checkout -qb change")(p)
		fixture.Git(p, p.root+"/vendor/lib", "commit -qm second --allow-empty")
		git("update-index vendor/lib", "commit -qm newer --allow-empty")(p)
	}
	const both = "kept old: "
	for name, c := range map[string]struct {
		change change
		want   string
	}{
		"a README":                     {files(fixture.Files{"README.md": "new"}), ": "},
		"a module that no unit names":  {files(fixture.Files{"modules/c/main.tf": ""}), both + "modules/c/main.tf changed, and no unit is"},
		"a var file":                   {files(fixture.Files{"all.tfvars": ""}), both + "all.tfvars changed, and no unit is"},
		"a file of Terragrunt's":       {files(fixture.Files{"live/.terragrunt-excludes": ""}), both + "live/.terragrunt-excludes"},
		"a submodule that git ignores": {submodule, both + "vendor/lib changed"},
		"a tool's version":             {files(fixture.Files{".tool-versions": ""}), both + ".tool-versions changed"},
		"one in mise's folder":         {files(fixture.Files{"live/.config/mise.toml": ""}), both + "live/.config/mise.toml changed"},
		"one for another folder":       {files(fixture.Files{"web/.tool-versions": ""}), ": "},
		"a unit two links up": {all(files(fixture.Files{
			"live/kept": other + `dependencies { paths = ["../old"] }`, "live/top": other + `dependencies { paths = ["../kept"] }`,
		}), onMain, files(fixture.Files{"modules/a/main.tf": ""})), "kept old top: it is downstream of old"},
		"a unit of another folder":         {files(fixture.Files{"team/a": other}), ": "},
		"a module that goes with its unit": {git("rm -rq live/old modules/a"), ": "},
		"a module that one unit reads":     {files(fixture.Files{"modules/a/main.tf": ""}), "old: modules/a/main.tf changed"},
	} {
		p := newProject(t)
		c.change(p)
		choice, _ := p.judge(p.open(), Request{Since: []string{"main"}})
		paths, reason := []string{}, ""
		for _, u := range choice.Units {
			paths, reason = append(paths, u.Path), u.Reason
		}
		got := strings.Join(paths, " ") + ": " + reason
		fixture.Equal(t, name+" gives "+got, strings.HasPrefix(got, c.want), true)
	}
}

func TestARemovalIsProvenAgainWhenItIsApplied(t *testing.T) {
	for want, meanwhile := range map[string]change{
		"":                                 all(),
		"is not deleted in this checkout":  git("checkout -q main -- live/old"),
		"kept holds all of its objects":    holds("live/kept", "old", "a", "b"),
		"new looks like old":               files(fixture.Files{"live/new": unit}),
		"not known whether kept has taken": files(fixture.Files{".state/live/kept.tfstate": "<html>"}),
		"kept may hold r.a":                holds("live/kept", "kept", "a:refreshed"),
		"kept still depends on old":        files(fixture.Files{"live/kept": other + `dependencies { paths = ["../old"] }`}),
	} {
		p := newProject(t)
		removeOld(p)
		planned := p.open()
		_, findings := p.judge(planned, Request{Since: []string{"main"}})
		fixture.Must(t, planned.Close())
		meanwhile(p)
		c := p.open()
		u, err := c.Unit("old", findings.Removed[0].Base)
		fixture.Must(t, err)
		err = c.CheckRemovals([]Unit{u}, nil, map[string][]state.Object{"old": refreshed})
		if want == "" {
			fixture.Must(t, err)
		} else {
			fixture.Fails(t, want, err, want)
		}
	}
}

func TestTwinsAndTeardowns(t *testing.T) {
	p := newProject(t)
	twin := other + stateAt("live/old")
	files(fixture.Files{"live/twin": twin, "live/kept": other + `dependencies { paths = ["../old"] }`})(p)
	c := p.open()
	choice, _ := p.judge(c, Request{Since: []string{"main"}})
	twins, err := choice.Twins(p.seen)
	fixture.Must(t, err)
	fixture.Equal(t, "twins", fmt.Sprint(slices.Collect(maps.Keys(twins))), "[twin]")
	fixture.Fails(t, "under a dependent", c.CheckTeardown([]string{"old"}), "kept is deployed and depends on old")
	fixture.Must(t, c.CheckTeardown([]string{"old", "kept"}))
	files(fixture.Files{".state/live/kept.tfstate": "{"})(p)
	fixture.Fails(t, "under an unknown", c.CheckTeardown([]string{"old"}), "it is not known whether it is deployed")
}

func TestGitFilter(t *testing.T) {
	for filter, want := range map[string]bool{
		"[main...HEAD]": true, "...[main]": true, "{./a} | [main]": true, "{./unit[12]}": false, "./a...": false,
	} {
		fixture.Equal(t, filter, gitFilter().MatchString(filter), want)
	}
}

func TestWhatIsNotPlannedIsNamed(t *testing.T) {
	const broken = `include "gone" { path = "../gone.hcl" }`
	for want, c := range map[string]change{
		"0 [broken is left out, because it could not be read before": all(files(fixture.Files{"live/broken": broken}), onMain,
			files(fixture.Files{"notes.md": ""})),
		"0 []": all(files(fixture.Files{"live/kept": other + `dependencies { paths = ["../../none"] }`}), onMain,
			files(fixture.Files{"notes.md": ""})),
		"1 []": files(fixture.Files{"live/kept": broken}),
		"1 [The change touches ../team/db, which is not in this review, and whose apply may change the plans of kept.": all(
			files(fixture.Files{"team/db": other, "live/kept": other + `dependencies { paths = ["../../team/db"] }`}), onMain,
			files(fixture.Files{"team/db": unit})),
	} {
		p := newProject(t)
		c(p)
		checkout := p.open()
		index, below, err := checkout.Index()
		fixture.Must(t, err)
		choice, err := checkout.Choose(Request{Since: []string{"main"}}, index, below)
		fixture.Must(t, err)
		got := fmt.Sprint(len(choice.Units), " ", slices.Concat(choice.Warnings, choice.Notices))
		fixture.Equal(t, got, strings.HasPrefix(got, want), true)
	}
}
