package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"unitguard/internal/review"
)

func newFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("unitguard", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

func plan(args []string) (pending bool, err error) {
	flags := newFlags()
	out, teardown := flags.String("out", "", ""), flags.Bool("destroy", false, "")
	detailed := flags.Bool("detailed-exitcode", false, "")
	if err := flags.Parse(args); err != nil {
		return false, err
	}
	if *out == "" || flags.NArg() > 0 && args[len(args)-flags.NArg()-1] != "--" {
		return false, errors.New("usage: unitguard plan --out DIR [--destroy] [--detailed-exitcode] [-- TERRAGRUNT FLAGS]")
	}
	r, err := review.New(*out, *teardown, flags.Args())
	if err != nil {
		return false, err
	}
	if err := planRound(r); err != nil {
		return false, err
	}
	return *detailed && len(r.With(review.Ready))+len(r.With(review.Waiting)) > 0, nil
}

func planRound(r *review.Review) error {
	if err := r.Plan(); err != nil {
		return err
	}
	fmt.Print(r.Table())
	if failed := r.With(review.Failed); len(failed) > 0 {
		return fmt.Errorf("could not plan %s", strings.Join(failed, ", "))
	}
	return nil
}

func apply(args []string) (pending bool, err error) {
	flags := newFlags()
	yes := flags.Bool("yes", false, "")
	if len(args) > 1 && !strings.HasPrefix(args[0], "-") { // DIR may come first
		args = append(slices.Clone(args[1:]), args[0])
	}
	if err := flags.Parse(args); err != nil {
		return false, err
	}
	if flags.NArg() != 1 {
		return false, errors.New("usage: unitguard apply [--yes] DIR")
	}
	r, err := review.Open(flags.Arg(0))
	if err != nil {
		return false, err
	}
	for answers := bufio.NewScanner(os.Stdin); ; {
		if err := r.Apply(); err != nil {
			return false, err
		}
		if len(r.With(review.Waiting)) > 0 {
			fmt.Fprintln(os.Stderr, "Planning the units that waited")
			if err := planRound(r); err != nil {
				return false, err
			}
		}
		ready, waiting := r.With(review.Ready), r.With(review.Waiting)
		switch {
		case len(ready)+len(waiting) == 0:
			fmt.Println("All is applied.")
			return false, nil
		case len(ready) == 0:
			return false, fmt.Errorf("%s waits for something that none of these units will give it", waiting[0])
		case !*yes && !agrees(answers):
			fmt.Println("This round awaits review. To apply it, run the same command again.")
			return true, nil
		}
	}
}

func agrees(answers *bufio.Scanner) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	fmt.Print("Apply this round? Only 'yes' will: ")
	return answers.Scan() && strings.TrimSpace(answers.Text()) == "yes"
}
