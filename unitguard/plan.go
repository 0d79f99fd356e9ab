package main

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/urfave/cli/v3"

	"unitguard/internal/review"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/pages"
	"unitguard/internal/review/runner"
)

// planCommand takes what follows the first "--".
func planCommand(passedOn []string) *cli.Command {
	return &cli.Command{
		Name: "plan", Usage: "Plan the units below the current folder, and write a review",
		UsageText: "unitguard plan [FLAGS] [DIR] [-- TERRAGRUNT FLAGS [-- ENGINE FLAGS]]",
		Description: `The review goes into DIR, or into .plan. It says which plans are final, and previews the others.
DIR/review.md is the page for a reviewer. Nothing is applied.

Example:
  unitguard plan --since main -- --parallelism 4`,
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "since", Usage: "plan only what changed or was removed since the merge base with `REF`"},
			&cli.BoolFlag{Name: "all", Usage: "with --since, plan every other unit too"},
			&cli.BoolFlag{Name: "destroy", Usage: "plan a teardown, which is applied in reverse order"},
			&cli.BoolFlag{Name: "detailed-exitcode", Usage: "exit 2 if there is anything to apply"},
			&cli.StringFlag{Name: "out", Usage: "another way to give `DIR`"},
		},
		DisableSliceFlagSeparator: true, // a branch's name may hold a comma
		Action:                    func(_ context.Context, c *cli.Command) error { return plan(c, passedOn) },
	}
}

func plan(c *cli.Command, passedOn []string) (err error) {
	dirs := c.Args().Slice()
	if c.IsSet("out") {
		dirs = append(dirs, c.String("out"))
	}
	dir, err := oneFolder(c, dirs)
	if err != nil {
		return err
	}
	ctx, stop := interruptible()
	defer stop()
	if err := runner.CheckUsage(ctx, passedOn, c.StringSlice("since"), c.Bool("destroy")); err != nil {
		return err
	}
	f, record, err := folder.Create(dir)
	if err != nil {
		return err
	}
	run := runner.New(ctx, f, newDisplay())
	defer func() { err = closing(err, run, f) }()
	loop := &review.Loop{Record: record, Runner: run, Store: f}
	options := review.Options{
		Since:    c.StringSlice("since"),
		All:      c.Bool("all"),
		Teardown: c.Bool("destroy"),
		Args:     passedOn,
	}
	if err := loop.Plan(options); err != nil {
		return err
	}
	if err := errors.Join(printPage(pages.Table(loop.Record)), review.Failures(loop.Record)); err != nil {
		return err
	}
	if len(loop.Record.Pending()) == 0 {
		advise("There is nothing to apply.")
		return nil
	}
	advise("Every change is in %s. Read it with %s, and apply it with %s.",
		filepath.Join(dir, "review.md"), commandLine("show", dir), commandLine("apply --as-reviewed", dir))
	if c.Bool("detailed-exitcode") {
		return errPending
	}
	return nil
}

// oneFolder refuses an empty name, which a script gives when its variable is not set.
func oneFolder(c *cli.Command, given []string) (string, error) {
	switch {
	case len(given) == 0:
		return defaultFolder, nil
	case len(given) > 1:
		return "", usage(c, "give one folder for the review, not "+strings.Join(given, " and "))
	case given[0] == "":
		return "", usage(c, "the name of the review's folder is empty")
	}
	return given[0], nil
}

// closing lets a failure to clean up count for more than a pending round.
func closing(err error, run runner.Runner, f *folder.Folder) error {
	closeErr := errors.Join(run.Close(), f.Close())
	if closeErr != nil && errors.Is(err, errPending) {
		return closeErr
	}
	return errors.Join(err, closeErr)
}
