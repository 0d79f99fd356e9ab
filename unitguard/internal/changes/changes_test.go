package changes

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"unitguard/internal/estate"
	"unitguard/internal/fingerprint"
	"unitguard/internal/fixture"
	"unitguard/internal/terragrunt"
)

func repository(t *testing.T, files fixture.Files) string {
	dir := fixture.Dir(t, files)
	fixture.Git(t, dir, "init -qb main", "add -A", "commit -qm base")
	return dir
}

func index(t *testing.T, dir string) (*Index, []*estate.Unit) {
	t.Helper()
	e := estate.New(t.Context(), terragrunt.Invocation{Dir: dir, Env: map[string]string{}})
	units, err := e.Below(filepath.Join(dir, "live"))
	fixture.Must(t, err)
	return NewIndex(dir, nil), units
}

func TestTouch(t *testing.T) {
	dir := repository(t, fixture.Files{
		"root.hcl": "", "values.yaml": "", "shared/linked.tf": "", "common.hcl": `locals { a = file("read.txt") }`,
		"live/a/terragrunt.hcl": fixture.HCL(`include "root" { path = find_in_parent_folders("root.hcl") };` +
			`locals { common = read_terragrunt_config("../../common.hcl") };terraform {;source = "../../modules/a";` +
			`extra_arguments "v" {;commands = ["plan"];optional_var_files = ["${get_repo_root()}/late.tfvars"];};};` +
			`inputs = { root = get_repo_root(), chart = "${get_repo_root()}/charts/web" }`),
		"live/b/terragrunt.hcl": `inputs = { v = templatefile(find_in_parent_folders("values.yaml"), {}) }`,
		"live/c/terragrunt.hcl": `locals { a = run_cmd("sh", "-c", "cat data/$NAME") }`,
		"modules/a/main.tf":     fixture.HCL(`module "b" { source = "../b" }`),

		"modules/b/main.tf": `locals { a = file("${path.module}/../../policies/for-${var.name}.json") }`,

		"live/.terragrunt-stack/d/terragrunt.hcl": "",
		"live/terragrunt.stack.hcl":               fixture.HCL(`unit "d" {;source = "../catalog/d";path = "d";}`),
	})
	fixture.Must(t, os.Symlink("../../shared/linked.tf", filepath.Join(dir, "modules/b/linked.tf")))
	x, units := index(t, dir)
	for file, want := range map[string]string{
		"live/a/notes.md": "a c?", "root.hcl": "a", "live/root.hcl": "a", "common.hcl": "a", "read.txt": "a c?",
		"modules/a/new.tf": "a", "modules/b/main.tf": "a", "shared/linked.tf": "a", "policies/for-x.json": "a c?",
		"late.tfvars": "a", "charts/web/Chart.yaml": "a c?", "values.yaml": "a? b c?", "live/values.yaml": "a? b c?",
		"catalog/d/terragrunt.hcl": "d", "live/terragrunt.stack.hcl": "d", "modules/ab/main.tf": "", "data/x": "a? c?",
	} {
		var got []string
		for _, u := range units {
			if touched, sure := x.Touch(u, []string{filepath.Join(dir, file)}); touched != "" {
				got = append(got, filepath.Base(u.Dir)+map[bool]string{false: "?"}[sure])
			}
		}
		fixture.Equal(t, file, strings.Join(got, " "), want)
	}
}

func TestASourceThatCannotBePlacedIsTouchedByAnything(t *testing.T) {
	for source, want := range map[string]string{
		"../../modules//a?ref=v1": "true true", "file::../../modules/a": "true true", "cas::sha1:0a//a": "true false",
		"git::https://example.com/a": "false false", "example.com/a/b": "false false", "tfr:///a/b/c": "false false",
	} {
		dir := repository(t, fixture.Files{"live/a/terragrunt.hcl": `terraform { source = "` + source + `" }`})
		x, units := index(t, dir)
		file, isSure := x.Touch(units[0], []string{dir + "/modules/a/main.tf"})
		fixture.Equal(t, source, fmt.Sprint(file != "", isSure), want)
	}
}

func TestAPartialCloneGetsAllOfItsBase(t *testing.T) {
	origin := repository(t, fixture.Files{"kept": "kept", "old": "old"})
	fixture.Git(t, origin, "rm -q old", "commit -qm removal", "config uploadpack.allowFilter true",
		"clone -q --filter=blob:none file://"+origin+" partial")
	base, err := Commit(t.Context(), origin, "HEAD^")
	fixture.Must(t, err)
	copied, err := Peek(t.Context(), origin+"/partial", base)
	fixture.Must(t, err)
	fixture.Equal(t, "a file that only the base has", fixture.Read(copied.Root, "old"), "old")
	fixture.Must(t, copied.Remove())
}

func TestSinceComparesWithTheMergeBase(t *testing.T) {
	dir := repository(t, fixture.Files{"moved": "1", "edited": "1", "same": "1"})
	fixture.Git(t, dir, "checkout -qb change", "mv moved renamed", "commit -qm move", "checkout -q main", "rm -q same",
		"commit -qm meanwhile", "checkout -q change")
	fixture.Write(t, dir, fixture.Files{"edited": "2", "sub/né w": "", "sub/.terragrunt-cache/x": "", "a.tfstate": ""})
	diff, err := Since(t.Context(), filepath.Join(dir, "sub"), "main")
	fixture.Must(t, err)
	files := strings.ReplaceAll(strings.Join(diff.Files, ","), dir+"/", "")
	fixture.Equal(t, "files", files, "edited,moved,renamed,sub/né w")

	_, err = Since(t.Context(), dir, "--help")
	fixture.Fails(t, "an unknown reference", err, `no commit "--help"`)
	_, err = Since(t.Context(), t.TempDir(), "main")
	fixture.Fails(t, "no repository", err, "a git repository")
	shallow := t.TempDir()
	fixture.Git(t, shallow, "clone -q --depth=1 --no-single-branch file://"+dir+" .")
	_, err = Since(t.Context(), shallow, "origin/main")
	fixture.Fails(t, "a shallow clone", err, "git fetch --unshallow")
}

func TestACopyOfTheBaseReachesLocalStateAndRemovesOnlyItself(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", "")
	dir := repository(t, fixture.Files{
		".gitignore": "states\n*.own\ngenerated\n", "a/file": "base", "kept.tfstate": "old",
	})
	fixture.Write(t, dir, fixture.Files{
		"states/a": "state", "a/x.own": "own", "kept.tfstate": "new", "a/file": "edited", "generated/u/terragrunt.hcl": "x",
	})
	c, err := CheckOut(t.Context(), dir, "HEAD")
	fixture.Must(t, err)
	all := func(root string) (texts []string) {
		for _, name := range []string{"a/file", "states/a", "a/x.own", "kept.tfstate", "generated/u/terragrunt.hcl"} {
			texts = append(texts, fixture.Read(root, name))
		}
		return texts
	}
	fixture.Equal(t, "the copy", fmt.Sprint(all(c.Root)), "[base state own new ]")
	_, err = CheckOut(t.Context(), dir, "HEAD")
	fixture.Fails(t, "a second copy", err, "another review")
	fixture.Must(t, c.Remove())
	fixture.Equal(t, "the copy, removed", fmt.Sprint(all(c.Root)), "[    ]")
	fixture.Equal(t, "the checkout", fmt.Sprint(all(dir)), "[edited state own new x]")
}

func TestAUnitsFilesAreItsCodeAndNotItsSpelling(t *testing.T) {
	const unit = `terraform {;source = "../../m";before_hook "a" { execute = ["sh", "-c", "cd ../.. && tools/first.sh"] };};` +
		`inputs = { password = "hunter2" }`
	files := fixture.Files{
		".gitignore":                 "*.zip\n",
		"live/a/terragrunt.hcl":      fixture.HCL(unit),
		"live/a/prod.locks.hcl":      "a = 1",
		"live/a/.terraform.lock.hcl": `provider "p" { version = "1" }`,
		"live/a/secret.tfvars.json":  `{"password": "a", "b": 1}`,
		"m/main.tf":                  "locals { a = 1 }\n",
		"m/chart.yaml":               "a: 1\n",
		"m/README.md":                "old",
		"tools/first.sh":             "./second",
		"tools/second":               "#!/bin/sh",
		"unused/unused.sh":           "",
		"other/second":               "#!/bin/sh",
	}
	for want, edits := range map[string]fixture.Files{
		"[m/main.tf]":                         {"m/main.tf": "locals { a = 2 }\n"},
		"[live/a/x.auto.tfvars m/chart.yaml]": {"m/chart.yaml": "a: 2\n", "live/a/x.auto.tfvars": "a = 1"},
		"[live/a/prod.locks.hcl]":             {"live/a/prod.locks.hcl": "a = 2"},
		"[live/a/.terraform.lock.hcl]":        {"live/a/.terraform.lock.hcl": `provider "p" { version = "2" }`},
		"[live/a/new.sh tools/second]":        {"tools/second": "#!/bin/bash", "live/a/new.sh": ""},
		"[live/a/secret.tfvars.json]":         {"live/a/secret.tfvars.json": `{"password": "a", "b": 2}`},
		"[]": {
			"m/main.tf": "# see x.sh\r\nlocals {\r\n  a = 1\r\n}\r\n", "m/chart.yaml": "a: 1\r\n", "m/built.zip": "x",
			"live/a/plan.log": "x", "m/review/a.tf": "x", "other.tf": "x", "m/README.md": "new", "other/second": "#!/bin/bash",
			"live/a/.terraform.lock.hcl": fixture.HCL(`provider "p" {;version = "1";hashes = ["h1:a"];}`),
			"live/a/terragrunt.hcl":      fixture.HCL(strings.Replace(unit, "hunter2", "another", 1)),
			"live/a/secret.tfvars.json":  `{"b": 1, "password": "another"}`,
		},
	} {
		dir := repository(t, files)
		x, units := index(t, dir)
		look := func() fingerprint.Parts {
			now := x.Files(t.Context(), dir+"/m/review")
			counted, _ := now.ReadBy(units[0])
			return now.Digests(dir, counted, []string{"password"})
		}
		before := look()
		fixture.Write(t, dir, edits)
		x, units = index(t, dir)
		fixture.Equal(t, fmt.Sprint(edits), fmt.Sprint(before.Changed(look())), want)
	}
}

func TestOnlyGitSaysWhatIsDeleted(t *testing.T) {
	dir := repository(t, fixture.Files{"committed": "1", "on-disk": "1", "back": "1", "untracked": "1", "sparse": "1"})
	fixture.Write(t, dir, fixture.Files{"sparse": "2"})
	fixture.Git(t, dir, "checkout -qb change", "rm -q committed back", "commit -qam change", "rm -q --cached untracked",
		"update-index --skip-worktree sparse")
	fixture.Write(t, dir, fixture.Files{"back": "1"})
	fixture.Must(t, errors.Join(os.Remove(dir+"/on-disk"), os.Remove(dir+"/sparse")))
	diff, err := Since(t.Context(), dir, "main")
	fixture.Must(t, err)
	fixture.Equal(t, "deleted", fmt.Sprint(diff.Deleted), fmt.Sprint([]string{dir + "/committed", dir + "/on-disk"}))
}

func TestAnUnsavedStateInACopyIsKeptAndStopsTheNext(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
	dir := repository(t, fixture.Files{"a/file": "base"})
	killed, err := CheckOut(t.Context(), dir, "HEAD")
	fixture.Must(t, err)
	fixture.Write(t, killed.Root, fixture.Files{"a/.terragrunt-cache/errored.tfstate": "the only copy"})
	fixture.Fails(t, "removing it", killed.Remove(), "errored.tfstate")
	for _, commit := range []string{"HEAD", "main"} {
		_, err = CheckOut(t.Context(), dir, commit)
		fixture.Fails(t, "the next copy of "+commit, err, "the only copy is "+killed.Root)
	}
	fixture.Equal(t, "the state", fixture.Read(killed.Root, "a/.terragrunt-cache/errored.tfstate"), "the only copy")
}
