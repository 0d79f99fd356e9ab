package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"e2e/internal/tfstate"
)

// statePath maps a unit, named from the current folder, to its state file. The
// units of an explicit stack are named without ".terragrunt-stack".
func statePath(ts *testscript.TestScript, unit string) string {
	key, err := filepath.Rel(ts.Getenv("REPO"), ts.MkAbs(unit))
	ts.Check(err)
	return filepath.Join(ts.Getenv("REPO"), ".state", key, "terraform.tfstate")
}

func readState(ts *testscript.TestScript, unit string) tfstate.State {
	state, err := tfstate.Read(statePath(ts, unit))
	ts.Check(err)
	return state
}

func cmdAgree(ts *testscript.TestScript, negated bool, args []string) {
	wantArgs(ts, args, 2, "agree FOO BAR...")
	var paths []string
	for _, unit := range args {
		paths = append(paths, statePath(ts, unit))
	}
	if err := tfstate.Agree(paths[0], paths[1:]...); (err != nil) != negated {
		ts.Fatalf("disagreement: %v", err)
	}
}

// isUnit also looks in the folders that a stack generates.
func isUnit(dir, path string) bool {
	if path == "" {
		return exists(filepath.Join(dir, "terragrunt.hcl"))
	}
	first, rest, _ := strings.Cut(path, "/")
	return isUnit(filepath.Join(dir, first), rest) || isUnit(filepath.Join(dir, ".terragrunt-stack", first), rest)
}

func cmdDeployed(ts *testscript.TestScript, negated bool, args []string) {
	wantArgs(ts, args, 1, "deployed UNIT...")
	for _, unit := range args {
		if !isUnit(ts.MkAbs("."), filepath.Clean(unit)) && !exists(statePath(ts, unit)) {
			ts.Fatalf("there is no unit %s", unit)
		}
		if count := len(readState(ts, unit).Resources); (count == 0) != negated {
			ts.Fatalf("%s has %d resources", unit, count)
		}
	}
}

func value(ts *testscript.TestScript, unit string, name []string) string {
	found := readState(ts, unit).Get(append(name, "output_val")[0])
	if found == "" {
		ts.Fatalf("%s has no such value", unit)
	}
	return found
}

func cmdGet(ts *testscript.TestScript, args []string) {
	wantArgs(ts, args, 2, "get VARIABLE UNIT [NAME]")
	ts.Setenv(args[0], value(ts, args[1], args[2:]))
}

func cmdSame(ts *testscript.TestScript, negated bool, args []string) {
	wantArgs(ts, args, 2, "same TEXT UNIT [NAME]")
	if found := value(ts, args[1], args[2:]); (found != args[0]) != negated {
		ts.Fatalf("%s has %s, compared with %s", args[1], found, args[0])
	}
}

// statuses compares a review's summary.json with PATH=STATUS words, in order.
func cmdStatuses(ts *testscript.TestScript, negated bool, args []string) {
	wantArgs(ts, args, 2, "statuses DIR PATH=STATUS...")
	var summary struct {
		Units []struct{ Path, Status string }
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile(filepath.Join(args[0], "summary.json"))), &summary))
	var found []string
	for _, unit := range summary.Units {
		found = append(found, strings.ReplaceAll(unit.Path, ".terragrunt-stack/", "")+"="+unit.Status)
	}
	if (strings.Join(found, " ") == strings.Join(args[1:], " ")) == negated {
		ts.Fatalf("the statuses are %s", found)
	}
}
