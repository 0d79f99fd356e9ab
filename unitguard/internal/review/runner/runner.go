// Package runner runs Terragrunt for a review, and returns what it observes. Its parts use each other in this order:
// apply applies a round, round plans one, unitplan answers the stand-in for one unit, and session starts Terragrunt.
package runner

import (
	"context"
	"errors"
	"fmt"

	"unitguard/internal/changes"
	"unitguard/internal/engine"
	"unitguard/internal/progress"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/apply"
	"unitguard/internal/review/runner/round"
	"unitguard/internal/review/runner/session"
)

// Runner works in the current folder.
type Runner struct{ *session.Session }

// New starts nothing yet.
func New(ctx context.Context, f *folder.Folder, display *progress.Display) Runner {
	return Runner{session.New(ctx, f, display)}
}

// CheckUsage refuses what was typed wrongly, before any file is changed. args are those for Terragrunt.
func CheckUsage(ctx context.Context, args, since []string, isTeardown bool) error {
	invocation, err := session.Invocation(args)
	if err != nil {
		return err
	}
	typed := engine.ParseArgs(invocation.PassedOn())
	switch given := invocation.Flags("working-dir", "out-dir", "json-out-dir", "report-file"); {
	case typed.On("destroy"):
		return errors.New("use --destroy, so that the plans are applied in reverse")
	case typed.Value("out") != "" || len(typed.Words) > 0:
		return errors.New("give the engine only flags, and no -out: unitguard saves the plans in its own folder")
	case isTeardown && len(since) > 0:
		return errors.New("--destroy cannot be used with --since, which destroys what a change removes")
	case len(given) > 0:
		return fmt.Errorf("%s cannot be passed on: unitguard plans the current folder into the review's folder", given[0])
	}
	for _, ref := range since {
		if _, err := changes.Commit(ctx, invocation.Dir, ref); err != nil {
			return err
		}
	}
	if _, err := invocation.Filters(); err != nil {
		return err
	}
	return invocation.CheckFlags(ctx)
}

// CheckFolder refuses a review that was planned in another folder than the current one.
func CheckFolder(record *folder.Review) error {
	invocation, err := session.Invocation(nil)
	if here := session.FolderName(invocation.Dir); err == nil && record.Folder != "" && record.Folder != here {
		return fmt.Errorf("this review was planned in %s, and this is %s; apply it from the folder that was planned",
			describeFolder(record.Folder), describeFolder(here))
	}
	return err
}

func describeFolder(name string) string {
	if name == "." {
		return "the repository's top folder"
	}
	return name
}

// First plans the units that the user asked for, and the removed ones.
func (r Runner) First(record *folder.Review, since []string, all bool) (decide.FirstRound, error) {
	if err := r.Enter(record); err != nil {
		return decide.FirstRound{}, err
	}
	return round.First(r.Session, record, since, all)
}

// Plan plans units of the review again.
func (r Runner) Plan(record *folder.Review, paths []string) (decide.Round, error) {
	return round.Later(r.Session, record, paths)
}

// CheckTeardown refuses to destroy a unit under a deployed dependent.
func (r Runner) CheckTeardown(record *folder.Review) error {
	return apply.CheckTeardown(r.Session, record)
}

// Check does all that can be done before the first apply to find a unit that is no longer what was reviewed.
func (r Runner) Check(record *folder.Review) (decide.Checked, error) {
	if err := r.Enter(record); err != nil { // this may be another checkout
		return decide.Checked{}, err
	}
	return apply.Check(r.Session, record)
}

// MoveState brings a unit its state from the old place.
func (r Runner) MoveState(record *folder.Review, path string) error {
	return apply.MoveState(r.Session, record, path)
}

// Apply applies as many of the saved plans as one run of Terragrunt can order.
func (r Runner) Apply(record *folder.Review, paths []string, note func(decide.Observation) error) error {
	return apply.Run(r.Session, record, paths, note)
}

// MayDecrypt reports whether an error of Terragrunt's may quote a value that it has decrypted.
func (r Runner) MayDecrypt() bool { return round.MayDecrypt(r.Session) }
