// Command unitguard stops Terragrunt runs that would exit 0 with a wrong result, and plans across units.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"

	"unitguard/internal/terragrunt"
)

const usage = `unitguard keeps the values that pass between Terragrunt units honest.

  unitguard plan --out DIR [--destroy] [--detailed-exitcode] [-- TERRAGRUNT FLAGS]
      Plan every unit below the current folder, and say which plans are final.
      With --detailed-exitcode, exit 2 if any unit is ready or waiting.

  unitguard apply [--yes] DIR
      Apply the ready plans in DIR, then plan the units that waited.
      Exit 0 when all is done, and 2 when that round awaits review. --yes applies every round.

  unitguard check UNIT FOLDER [ENGINE ARGUMENTS]
      The hook in unitguard.hcl. Terragrunt runs it.

  unitguard --version
`

func main() {
	pending, err := run(os.Args[1:])
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(usage)
	case err != nil:
		say("%v", err)
		os.Exit(1)
	case pending:
		os.Exit(2)
	}
}

func run(args []string) (pending bool, err error) {
	if len(args) == 0 {
		return false, errors.New("give a command; `unitguard --help` lists them")
	}
	if terragrunt.IsStandIn() {
		return false, terragrunt.StandIn(args)
	}
	switch args[0] {
	case "check":
		return false, check(args[1:])
	case "plan":
		return plan(args[1:])
	case "apply":
		return apply(args[1:])
	case "--version", "-version", "version":
		build, _ := debug.ReadBuildInfo()
		fmt.Println("unitguard", version, build.GoVersion)
		return false, nil
	case "--help", "-help", "-h", "help":
		return false, flag.ErrHelp
	}
	return false, fmt.Errorf("there is no command %q; `unitguard --help` lists them", args[0])
}

var version = "0.1.0"

func say(format string, args ...any) { fmt.Fprintf(os.Stderr, "unitguard: "+format+"\n", args...) }
