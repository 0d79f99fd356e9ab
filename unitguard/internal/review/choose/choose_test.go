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
	"unitguard/internal/review/decide"
	"unitguard/internal/review/secrets"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
)

const (
	include = `include "root" { path = find_in_parent_folders("root.hcl") };`
	unit    = include + `terraform { source = "../../modules/a" };`
	other   = include + `terraform { source = "../../modules/b" };`
	waiver  = "# unitguard:allow moved_unit;"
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
	deleteOld  = git("rm -rq live/old")
	removeOld  = all(deleteOld, destroying("old"))
	renameOld  = all(git("mv live/old live/new"), says(`moved {;from = "old";to = "new";}`))
	touchKept  = files(fixture.Files{"live/kept": other + "inputs = {}"})
	workspaces = all(
		files(
			fixture.Files{"root.hcl": `locals { at = "${get_parent_terragrunt_dir()}/.state/${path_relative_to_include()}" };` +
				`remote_state {;backend = "local";config = { path = "${local.at}.tfstate", workspace_dir = local.at };}`},
		),
		onMain,
	)
)

func says(blocks string) change { return files(fixture.Files{"live/removed-units.hcl": blocks}) }

func destroying(paths ...string) change {
	var blocks string
	for _, path := range paths {
		blocks += `removed {;from = "` + path + `";destroy = true;};`
	}
	return says(blocks)
}

var oldIsEmpty = files(fixture.Files{".state/live/old.tfstate": "{}"})

var inBlueWorkspace = include + `terraform {;source = "../../modules/a";extra_arguments "workspace" {;` +
	`commands = ["plan"];env_vars = { TF_WORKSPACE = "blue" };};};`

func newProject(t *testing.T) *project {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	p := &project{T: t, root: fixture.Dir(t, fixture.Files{"bin/terragrunt": finder})}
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

func (p *project) invocation() terragrunt.Invocation {
	return terragrunt.Invocation{
		Program: p.root + "/bin/terragrunt", Dir: p.root + "/live", Env: map[string]string{"PATH": os.Getenv("PATH")},
	}
}

func (p *project) open() *Checkout {
	c, err := Open(p.Context(), p.invocation(), &secrets.Set{})
	fixture.Must(p, err)
	p.Cleanup(func() { _ = c.Close() })
	return c
}

// judge stands in for the plans by reading each chosen unit's state.
func (p *project) judge(c *Checkout, request Request) (choice *Choice, findings Findings, err error) {
	index, below, err := c.Index()
	if err == nil {
		choice, err = c.Choose(request, index, below)
	}
	if err != nil {
		return nil, findings, err
	}
	planned := map[string]state.State{}
	for _, u := range choice.Units {
		planned[u.Path] = c.State(u.Unit)
	}
	findings, err = choice.Judge(planned)
	return choice, findings, err
}

// describe gives one line for each thing that was found.
func describe(choice *Choice, f Findings, err error) string {
	if err != nil {
		return "fails: " + err.Error()
	}
	var lines []string
	for _, u := range choice.Units {
		if move := choice.checkout.moves[u.Unit]; move.Step == decide.Fail {
			f.Refusals[u.Path] = move.Text
		} else if u.Move.IsPending() {
			lines = append(lines, "moves "+u.Move.From+" to "+u.Path)
		}
	}
	for _, u := range f.Removed {
		if u.Refusal.Step != decide.Fail {
			lines = append(lines, "destroys "+u.Path)
		} else {
			f.Refusals[u.Path] = u.Refusal.Text + " " + u.Refusal.Cause
		}
	}
	for _, path := range slices.Sorted(maps.Keys(f.Refusals)) {
		lines = append(lines, "refuses "+path+": "+f.Refusals[path])
	}
	for _, notice := range slices.Concat(choice.Notices, f.Notices) {
		lines = append(lines, "notes: "+notice)
	}
	return strings.Join(slices.Concat(lines, f.Warnings), "\n")
}

var sinceMain = Request{Since: []string{"main"}}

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
			got := describe(p.judge(p.open(), sinceMain))
			for _, part := range r.want {
				if !strings.Contains(got, part) {
					t.Errorf("want %q in:\n%s", part, got)
				}
			}
			for _, word := range []string{"destroys ", "moves ", "fails: ", "refuses ", "notes: ", "a-made-up-token"} {
				if strings.Contains(got, word) && !strings.Contains(strings.Join(r.want, "\n"), word) {
					t.Errorf("want no %q in:\n%s", word, got)
				}
			}
		})
	}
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
		"a block for an old removal":   {destroying("older"), ": "},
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
		choice, _, err := p.judge(p.open(), sinceMain)
		fixture.Must(t, err)
		paths, reason := []string{}, ""
		for _, u := range choice.Units {
			paths, reason = append(paths, u.Path), u.Reason
		}
		got := strings.Join(paths, " ") + ": " + reason
		fixture.Equal(t, name+" gives "+got, strings.HasPrefix(got, c.want), true)
	}
}

func TestTwinsAndTeardowns(t *testing.T) {
	p := newProject(t)
	twin := other + stateAt("live/old")
	files(fixture.Files{"live/twin": twin, "live/kept": other + `dependencies { paths = ["../old"] }`})(p)
	c := p.open()
	_, findings, err := p.judge(c, sinceMain)
	fixture.Must(t, err)
	fixture.Equal(t, "twins", fmt.Sprint(slices.Collect(maps.Keys(findings.Refusals))), "[twin]")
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
