package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"unitguard/internal/gather"
	"unitguard/internal/rules"
)

// check is the hook: it gathers, decides and reports.
func check(args []string) (err error) {
	if len(args) < 2 {
		return errors.New("`unitguard check` runs as a Terragrunt hook: include unitguard.hcl")
	}
	unit := args[0]
	undecided := func(err error) error { return fmt.Errorf("%s: cannot check this run: %w", unit, err) }
	hook, err := gather.Start(unit, args[1], args[2:])
	if err != nil {
		return undecided(err)
	}
	defer func() { err = errors.Join(err, hook.Close()) }()

	// What is wrong with the run itself would make any further look misleading.
	if refusal := rules.RunRefusal(hook.Facts); refusal != "" {
		return fmt.Errorf("%s: %s", unit, refusal)
	}
	if err := hook.Leftovers(); err != nil {
		return undecided(err)
	}
	if err := repair(unit, hook.Facts.Leftovers); err != nil {
		return undecided(err)
	}
	if err := hook.Rest(); err != nil {
		return undecided(err)
	}
	for _, warning := range rules.Warnings(hook.Facts) {
		say("%s: warning: %s", unit, warning)
	}
	if refusal := rules.Refusal(hook.Facts); refusal != "" {
		return fmt.Errorf("%s: %s", unit, refusal)
	}
	if err := hook.Remember(); err != nil {
		return undecided(err)
	}
	return nil
}

// repair makes the cache what an empty one would have become.
func repair(unit string, leftovers []rules.Leftover) (err error) {
	remove, rewrite := rules.Repairs(leftovers)
	for _, file := range remove {
		say("%s: removing %s, which an earlier run left in the cache", unit, filepath.Base(file.Path))
		err = errors.Join(err, os.Remove(file.Path))
	}
	for _, file := range rewrite {
		say("%s: renewing %s, which an earlier run left in the cache", unit, filepath.Base(file.Path))
		// It may be a link into Terragrunt's shared store of downloads.
		err = errors.Join(err, os.Remove(file.Path), os.WriteFile(file.Path, []byte(file.Should), 0o600))
	}
	return err
}
