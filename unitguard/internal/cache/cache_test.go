package cache

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"unitguard/internal/fixture"
	"unitguard/internal/terragrunt"
)

const signature = "# " + terragrunt.Signature + "\n"

// run is what happens to a cache in one run of Terragrunt, in this order.
type run struct {
	// earlier is written before the run starts.
	earlier fixture.Files
	// version names a new version of the remote module, and module has its files.
	version string
	module  fixture.Files
	// generate and skip are the generate blocks with if_exists = "overwrite" and "skip".
	generate, skip fixture.Files
	// unknown means that the guard cannot tell their contents.
	unknown bool
	// hook is what a hook of the user's writes before the guard's.
	hook fixture.Files
}

// tick returns a time that is after every earlier write and before every later one, by the file system's clock.
func tick(t *testing.T, dir string) time.Time {
	path := filepath.Join(dir, "clock")
	fixture.Must(t, os.WriteFile(path, []byte("-"), 0o600))
	for first := ChangedAt(path); !ChangedAt(path).After(first); {
		fixture.Must(t, os.WriteFile(path, []byte("-"), 0o600))
	}
	return ChangedAt(path)
}

// play does as Terragrunt and the guard do. It says what was done with each leftover, and returns the cache.
func play(t *testing.T, runs ...run) (verdicts, root string) {
	t.Helper()
	unit, source := t.TempDir(), t.TempDir()
	root = filepath.Join(unit, terragrunt.CacheDir, "unit", "download")
	for _, r := range runs {
		fixture.Write(t, root, r.earlier)
		c := &Cache{
			UnitDir: unit, WorkDir: root, Started: tick(t, unit), HooksRanFirst: r.hook != nil,
			Source: func(read func(string) error) error { return read(source) },
		}
		if r.version != "" {
			source = fixture.Dir(t, r.module)
			fixture.Write(t, root, r.module)
			fixture.Write(t, root, fixture.Files{terragrunt.VersionFile: r.version})
			tick(t, unit)
		}
		for kept, blocks := range map[bool]fixture.Files{false: r.generate, true: r.skip} {
			for name, text := range blocks {
				file := Generated{Path: filepath.Join(root, name), Kept: kept, Signed: true}
				if !r.unknown {
					file.Contents = &text
				}
				c.Generated = append(c.Generated, file)
				if !kept || !exists(file.Path) {
					fixture.Write(t, root, fixture.Files{name: signature + text})
				}
			}
		}
		fixture.Write(t, root, r.hook)
		verdicts += guard(t, c)
	}
	return strings.TrimSpace(verdicts), root
}

func guard(t *testing.T, c *Cache) (verdicts string) {
	leftovers, err := c.Inspect()
	fixture.Must(t, err)
	for _, file := range leftovers {
		verb := map[bool]string{true: "removes", false: "renews"}[file.Renewed == nil]
		if file.Own {
			fixture.Must(t, c.Repair(file))
		} else {
			verb = "refuses"
		}
		verdicts += fmt.Sprint(verb, " ", filepath.Base(file.Path), " ")
	}
	if !strings.Contains(verdicts, "refuses") {
		fixture.Must(t, c.Remember())
	}
	return verdicts
}

func TestOnlyWhatIsStillTerragruntsOwnIsRepaired(t *testing.T) {
	a := func(text string) fixture.Files { return fixture.Files{"a.tf": text} }
	one, two, mine, edited := a("one"), a("two"), a("mine"), a(signature+"mine")
	generated, kept := run{version: "1", generate: one}, run{version: "1", skip: one}
	downloaded := run{version: "1", module: one}
	for _, c := range []struct {
		name string
		runs []run
		// want is the verdicts of all runs, and text is a.tf in the end, with "#" for the signature.
		want, text string
	}{
		{"a block that stays", []run{generated, {generate: two}}, "", "#two"},
		{"a deleted block", []run{generated, {}, {}}, "removes a.tf", ""},
		{"edited since", []run{generated, {earlier: edited}}, "refuses a.tf", "#mine"},
		{"now written by a hook", []run{generated, {hook: a(signature + "one")}}, "", "#one"},
		{"changed by a hook then", []run{{version: "1", generate: one, hook: mine}, {}}, "refuses a.tf", "mine"},
		{"an unknown text", []run{{generate: one, unknown: true}, {}}, "removes a.tf", ""},
		{"unknown, after a hook", []run{{generate: one, unknown: true, hook: edited}, {}}, "refuses a.tf", "#mine"},
		{"unknown, and skipped", []run{{earlier: edited, skip: one, unknown: true}, {}}, "refuses a.tf", "#mine"},
		{"it had hidden a file", []run{{version: "1", module: two, generate: one}, {}, {}}, "renews a.tf", "two"},
		{"from before the guard", []run{{earlier: edited, version: "1"}}, "refuses a.tf", "#mine"},
		{"signed in the source", []run{{version: "1", module: a(signature)}, {}, {}}, "", "#"},
		{"skip, with a new text", []run{kept, {skip: two}, {skip: two}}, "renews a.tf", "#two"},
		{"skip, and edited", []run{kept, {earlier: edited, skip: one}}, "refuses a.tf", "#mine"},
		{"skip, over the module's", []run{{version: "1", module: one, skip: one}, {skip: two}}, "", "one"},
		{"dropped by a new version", []run{downloaded, {}, {version: "2"}, {}}, "removes a.tf", ""},
		{"dropped, and edited", []run{downloaded, {earlier: mine, version: "2"}}, "refuses a.tf", "mine"},
		{"kept by a new version", []run{downloaded, {version: "2", module: two}}, "", "two"},
		{"a hook's, beside a download", []run{{version: "1", hook: mine}, {version: "2"}}, "", "mine"},
	} {
		verdicts, root := play(t, c.runs...)
		fixture.Equal(t, c.name, verdicts, c.want)
		fixture.Equal(t, c.name+", a.tf", strings.Replace(fixture.Read(root, "a.tf"), signature, "#", 1), c.text)
	}
}

func TestStateAndWhatIsOutsideTheCacheAreNeverTouched(t *testing.T) {
	files := fixture.Files{
		"terraform.tfstate": "a", "terraform.tfstate.backup": "a", "terraform.tfstate.d/w/terraform.tfstate": "a",
		".terraform.lock.hcl": "a",
	}
	generated := maps.Clone(files)
	generated["../outside.tf"] = "a"
	for _, first := range []run{{version: "1", module: files}, {version: "1", generate: generated}} {
		verdicts, _ := play(t, first, run{version: "2"})
		fixture.Equal(t, "verdicts", verdicts, "")
	}
	verdicts, _ := play(t, run{version: "1", generate: fixture.Files{"state.lock.tf": "a"}}, run{})
	fixture.Equal(t, "a module's file is no lock", verdicts, "removes state.lock.tf")
}

func TestACopyIsKept(t *testing.T) {
	_, root := play(t, run{version: "1", generate: fixture.Files{"sub/a.tf": "one"}}, run{})
	copies, err := fs.Glob(os.DirFS(Beside(root, KeptDir)), "*/sub/a.tf.kept")
	fixture.Must(t, err)
	fixture.Equal(t, "the copy", fixture.Read(append([]string{Beside(root, KeptDir)}, copies...)...), signature+"one")
}

// The first release noted no digests, so nothing in its ledger is known to be unchanged.
func TestALedgerOfTheFirstReleaseStillCounts(t *testing.T) {
	const ledger = `{"Version": "2jmj7l5rSw0yVb_vlWAYkK_YBwk", "Generated": ["provider.tf"], "Downloaded": ["main.tf"],
		"Signed": null}`
	cache := fixture.Files{
		".unitguard-files": ledger, terragrunt.VersionFile: "2jmj7l5rSw0yVb_vlWAYkK_YBwk",
		"main.tf": "", "provider.tf": "a",
	}
	for want, runs := range map[string][]run{
		"refuses provider.tf": {{earlier: cache}},
		"removes provider.tf": {{earlier: cache, generate: fixture.Files{"provider.tf": "a"}}, {}},
		"refuses main.tf":     {{earlier: cache, version: "2", generate: fixture.Files{"provider.tf": "a"}}},
	} {
		verdicts, _ := play(t, runs...)
		fixture.Equal(t, "verdicts", verdicts, want)
	}
}

func TestErroredStateIsFoundInEveryDownload(t *testing.T) {
	const cache = terragrunt.CacheDir + "/"
	for path, found := range map[string]bool{
		cache + "unit/now/app/errored.tfstate": true, cache + "unit/earlier/app/errored.tfstate": true,
		cache + "moved/now/app/errored.tfstate": true, cache + "unit/now/example/errored.tfstate": false,
	} {
		unit := fixture.Dir(t, fixture.Files{path: "", cache + "unit/now/" + terragrunt.VersionFile: ""})
		got, err := ErroredState(unit, filepath.Join(unit, cache, "unit/now/app"))
		fixture.Must(t, err)
		fixture.Equal(t, path, got == filepath.Join(unit, path), found)
	}
}
