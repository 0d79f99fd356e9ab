package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"unitguard/internal/engine"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/words"
)

// gate refuses a commit whose turn it is not.
func (j *job) gate(ctx context.Context) error {
	if !j.isOnDefaultBranch {
		return fmt.Errorf("%s is not applied, because this run is not for the default branch", j.environment)
	}
	own, err := readHistory(ctx, j.environment)
	if err != nil {
		return err
	}
	if len(own.entries) > 0 && own.entries[0].commit != j.commit && isAncestor(ctx, j.commit, own.entries[0].commit) {
		return fmt.Errorf("%s is not applied, because it has gone on to the later commit %.12s",
			j.environment, own.entries[0].commit)
	}
	isEarly, err := j.isAheadOfTurn(ctx)
	if isEarly && !j.mayBeOutOfOrder {
		return fmt.Errorf("%s is not applied, because %s has not applied commit %.12s. Once it has, run this job again. "+
			"If it cannot, run the workflow by hand for %[1]s, and choose out-of-order", j.environment, j.after, j.commit)
	}
	return err
}

// isAheadOfTurn reports whether the environment that comes first has yet to apply this commit.
func (j *job) isAheadOfTurn(ctx context.Context) (bool, error) {
	if j.after == "" {
		return false, nil
	}
	earlier, err := readHistory(ctx, j.after)
	return err == nil && !earlier.hasApplied(j.commit), err
}

func (j *job) plan(ctx context.Context) error {
	// The planning role cannot write a lock, and these plans are never applied.
	withoutLock := []string{"--", "--", "-lock=false"}
	args := []string{"plan", j.review()}
	switch j.trigger {
	case proposed:
		args = append(append(args, "--since", "origin/"+j.baseBranch), withoutLock...)
	case nightly:
		args = append(append(args, "--detailed-exitcode"), withoutLock...)
	default:
		flags, err := j.resume(ctx)
		if err != nil {
			return err
		}
		args = append(args, flags...)
	}
	switch err := j.unitguard(ctx, args...); {
	case errors.Is(err, errAwaitsReview):
		return fmt.Errorf("%s differs from its code", j.environment)
	case err != nil:
		return fmt.Errorf("%s could not be planned: %w", j.environment, err)
	}
	return nil
}

// resume returns the flags for all that is not applied yet. It also gives the review's folder what it would know if
// the earlier attempts had run on this machine, so that no other unit, with its drift, need be planned.
func (j *job) resume(ctx context.Context) (flags []string, err error) {
	h, err := readHistory(ctx, j.environment)
	if err != nil {
		return nil, err
	}
	s := h.scope()
	for _, base := range s.bases {
		if isAncestor(ctx, base, j.commit) {
			flags = append(flags, "--since", base)
		} else if !j.repairs {
			return nil, fmt.Errorf("%s is not applied, because the branch %s names commit %.12s, which is gone from the "+
				"history. Run the workflow by hand for %[1]s, and choose repair. That cannot see a unit which was removed since",
				j.environment, h.branch, base)
		}
	}
	if s.isAll || j.repairs {
		flags = append(flags, "--all")
	}
	f, record, err := folder.Create(j.review())
	if err != nil {
		return nil, err
	}
	record.Unfinished = words.Set(s.unfinished)
	return flags, errors.Join(f.Save(record), f.Close())
}

// policy refuses a plan that it cannot show to the command. A unit with no preview stops the apply anyway.
func (j *job) policy(ctx context.Context) error {
	command := os.Getenv("PIPELINE_POLICY")
	record, err := folder.Read(j.review())
	if command == "" || err != nil {
		return err
	}
	var files []string
	for _, u := range record.Units {
		if u.PlanJSON != "" {
			files = append(files, filepath.Join(j.review(), u.PlanJSON))
		} else if u.Is(folder.Ready) || u.Preview != nil {
			return errors.New("the policy cannot check an encrypted plan")
		}
	}
	if len(files) == 0 {
		return nil
	}
	cmd := exec.CommandContext(ctx, "bash", append([]string{"-eo", "pipefail", "-c", command, "policy"}, files...)...)
	var said strings.Builder
	cmd.Stdout = io.MultiWriter(os.Stdout, &said)
	cmd.Stderr, cmd.Env = cmd.Stdout, j.secrets.environment()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf(
			"the policy has refused this review of %s: %w",
			j.environment,
			j.failure(err.Error()+"\n"+said.String()),
		)
	}
	return nil
}

func (j *job) apply(ctx context.Context) error {
	record, recordErr := folder.Read(j.review())
	h, historyErr := readHistory(ctx, j.environment)
	isEarly, err := j.isAheadOfTurn(ctx)
	if err := errors.Join(recordErr, historyErr, err); err != nil {
		return err
	}
	note := func(result string, lines []string) error {
		e := entry{result: result, commit: j.commit, lines: lines}
		if isEarly {
			e.before = j.after
		}
		return h.add(context.WithoutCancel(ctx), e)
	}
	if len(record.Pending()) > 0 || len(h.unsaved()) > 0 {
		why, err := j.whyNotApproved(ctx, record.ID, h)
		if err != nil {
			return err
		} else if why != "" {
			return fmt.Errorf("%s is not applied, because %s. %s", j.environment, why, j.howToApprove(record))
		}
	}
	if units := mayStayUndone(record); len(units) > 0 {
		if err := note(attempted, units); err != nil {
			return err
		}
	}
	err = j.unitguard(ctx, "apply", "--approved", record.ID, j.review())
	if lost := unsavedIn(j.record()); len(lost) > 0 {
		cause := fmt.Errorf("%s is not applied in full, because a state could not be written. The login may have expired",
			j.environment)
		return errors.Join(cause, note(unsaved, lost), setOutput("unsaved", "true"))
	}
	switch {
	case errors.Is(err, errAwaitsReview):
		return fmt.Errorf("%s has stopped at plans that nobody has approved. %s", j.environment, j.howToApprove(j.record()))
	case err != nil:
		return fmt.Errorf(
			"%s is not applied in full. To go on, remove the cause and run this job again. %w",
			j.environment,
			err,
		)
	}
	return note(applied, nil)
}

// mayStayUndone is written down before the apply, since a job that is killed writes nothing. The next plan adds all
// that is downstream.
func mayStayUndone(record *folder.Review) []string {
	units := record.Pending()
	for _, path := range record.Pending() {
		units = words.Set(units, record.Unit(path).Users)
	}
	return units
}

func (j *job) howToApprove(record *folder.Review) string {
	text := fmt.Sprintf("If you accept the review in this run's summary, run the workflow by hand for %s with the id %s",
		j.environment, record.ID)
	if j.repairs || j.mayBeOutOfOrder {
		text += ", and with the same choices"
	}
	return text
}

var errAwaitsReview = errors.New("something awaits review")

// unitguard passes an interrupt on, and waits for the engines to save their state.
func (j *job) unitguard(ctx context.Context, args ...string) error {
	var said strings.Builder
	cmd := exec.CommandContext(ctx, "unitguard", args...)
	cmd.Dir, cmd.Cancel = j.folder, func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Env, cmd.Stderr = j.secrets.environment(), &said
	if j.isPrivate {
		cmd.Stdout, cmd.Stderr = os.Stdout, io.MultiWriter(os.Stderr, &said)
	} else {
		fmt.Println("This log is public, so it leaves out what unitguard prints. See the run's summary.")
	}
	err := cmd.Run()
	if cmd.ProcessState.ExitCode() == 2 {
		return errAwaitsReview
	}
	if _, cause, hasCause := strings.Cut("\n"+said.String(), "\nunitguard: "); err != nil && hasCause {
		return j.failure(cause)
	}
	return err
}

// failure keeps only the first line where anyone can read it, since the others quote another program.
func (j *job) failure(said string) error {
	if !j.isPrivate {
		said, _, _ = strings.Cut(said, "\n")
	}
	return errors.New(engine.Uncoloured(said))
}
