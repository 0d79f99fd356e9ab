package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"
	"golang.org/x/term"

	"unitguard/internal/review"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/pages"
	"unitguard/internal/review/runner"
	"unitguard/internal/review/words"
)

func applyCommand() *cli.Command {
	return &cli.Command{
		Name:      "apply",
		Usage:     "Apply a review, each unit after its dependencies",
		UsageText: "unitguard apply [--as-reviewed | --approved ID | --yes] [DIR]",
		Description: `Run it in the folder that was planned. The review is in DIR, or in .plan. Each unit is applied once, after its
dependencies. If one of those was applied, the unit is planned again first, and that plan is compared with the review.
With no flag, it asks before a review that destroys, and before the final plans of the units that waited. If it cannot
ask, it stops there, and the same command goes on.

It exits 0 when all is applied, 2 when something awaits review, and 1 after a failure.

Example:
  unitguard apply --as-reviewed`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "as-reviewed", Usage: "go on as long as each new plan does what its preview showed"},
			&cli.StringFlag{Name: "approved", Usage: "like --as-reviewed, but only if the review has that `ID`"},
			&cli.BoolFlag{Name: "yes", Usage: "apply every further round unseen, whatever it does"},
		},
		Action: apply,
	}
}

func apply(_ context.Context, c *cli.Command) (err error) {
	dir, err := oneFolder(c, c.Args().Slice())
	if err != nil {
		return err
	}
	approval, err := approvalIn(c)
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	if record, err := folder.Read(dir); err == nil { // Open reports a failure
		if err := runner.CheckFolder(record); err != nil {
			return err
		}
	}
	f, record, err := folder.Open(dir)
	if err != nil {
		return err
	}
	run := runner.New(ctx, f, newDisplay())
	defer func() { err = closing(err, run, f) }()
	loop := &review.Loop{Record: record, Runner: run, Store: f}
	edited, err := loop.Apply(approval, newPerson(ctx, approval))
	switch {
	case errors.Is(err, review.ErrOtherID):
		fmt.Printf("This is review %s, and %s was approved. %s %s prints it.\n",
			cmp.Or(loop.Record.ID, "(it has no id)"), approval.ID, pages.Progress(loop.Record), commandLine("show", dir))
		if cause := pages.NewEachTime(loop.Record); cause != "" {
			fmt.Println(cause)
		}
		return errPending
	case errors.Is(err, review.ErrDeclined):
		fmt.Println(pages.Progress(loop.Record))
		return errPending
	case errors.Is(err, review.ErrAwaitsReview):
		next := "run " + commandLine("apply --approved "+loop.Record.ID, dir)
		if approval.Consent == decide.OnlyShown {
			next = "run the same command again"
		}
		fmt.Printf("This round awaits review: %s prints it. To apply it, %s.\n", commandLine("show", dir), next)
		return errPending
	case err != nil:
		return fmt.Errorf("%w\n%s %s", err, pages.Progress(loop.Record), howToGoOn(loop.Record, err, dir))
	}
	return finish(loop.Record, edited)
}

// howToGoOn names the bases by their commits, since a branch may have moved past the change by now.
func howToGoOn(r *folder.Review, err error, dir string) string {
	if !review.NeedsNewPlan(r, err) {
		return "To go on, run the same command again."
	}
	command := "plan"
	for _, base := range r.Bases {
		command += fmt.Sprintf(" --since %.12s", base)
	}
	if r.All {
		command += " --all"
	}
	if r.Teardown {
		command += " --destroy"
	}
	flags := ""
	if len(r.Args) > 0 || r.Since != "" && len(r.Bases) == 0 { // they may hold a secret
		flags = " and the other flags that you gave before"
	}
	return fmt.Sprintf("To go on, plan again with %s%s, and apply that review.", commandLine(command, dir), flags)
}

func approvalIn(c *cli.Command) (decide.Approval, error) {
	approval := decide.Approval{ID: strings.TrimSpace(c.String("approved"))}
	isReviewed := c.Bool("as-reviewed") || c.IsSet("approved")
	switch {
	case c.IsSet("approved") && approval.ID == "":
		return approval, usage(c, "give --approved the id of the review that was approved")
	case c.Bool("yes") && isReviewed:
		return approval, usage(c, "--yes approves everything, so it cannot stand beside another approval")
	case c.Bool("yes"):
		approval.Consent = decide.Anything
	case isReviewed:
		approval.Consent = decide.AsReviewed
	default:
		approval.CanAsk = term.IsTerminal(int(os.Stdin.Fd()))
	}
	return approval, nil
}

func finish(r *folder.Review, edited []string) error {
	if len(edited) > 0 {
		return errors.New("the reviewed plans are applied, but files have changed since they were made (" +
			words.Some(edited) + "); plan again")
	}
	if behind := pages.LeftBehind(r); len(behind) > 0 {
		fmt.Println("The units of this review are applied, and others are left behind:")
		fmt.Println("  " + strings.Join(behind, "\n  "))
		return nil
	}
	fmt.Println(cmp.Or(pages.Encryption(r), "All is applied."))
	return nil
}
