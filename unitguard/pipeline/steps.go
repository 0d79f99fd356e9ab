package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"unitguard/internal/git"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/words"
)

// gate refuses a commit whose turn it is not.
func (j *job) gate(ctx context.Context) error {
	if branch := j.payload.Repository.DefaultBranch; os.Getenv("GITHUB_REF") != "refs/heads/"+branch {
		return fmt.Errorf("%s is not applied, because this run is not for the default branch", j.environment)
	}
	own, err := readHistory(ctx, j.environment)
	if err != nil {
		return err
	}
	if len(own.entries) > 0 && own.entries[0].commit != j.commit {
		last := own.entries[0].commit
		if _, err := git.Run(ctx, ".", "merge-base", "--is-ancestor", j.commit, last); err == nil {
			return fmt.Errorf("%s is not applied, because it has gone on to the later commit %.12s", j.environment, last)
		}
	}
	if j.after == "" {
		return nil
	}
	earlier, err := readHistory(ctx, j.after)
	if err == nil && !earlier.hasApplied(j.commit) {
		return fmt.Errorf("%s is not applied, because %s has not applied commit %.12s. Once it has, run this job again",
			j.environment, j.after, j.commit)
	}
	return err
}

func (j *job) plan(ctx context.Context) error {
	// The planning role cannot write a lock, and these plans are never applied.
	withoutLock := []string{"--", "--", "-lock=false"}
	args := []string{"plan", j.review}
	switch j.event {
	case "pull_request":
		args = append(append(args, "--since", "origin/"+os.Getenv("GITHUB_BASE_REF")), withoutLock...)
	case "schedule":
		args = append(append(args, "--detailed-exitcode"), withoutLock...)
	default:
		flags, err := j.resume(ctx)
		if err != nil {
			return err
		}
		args = append(args, flags...)
	}
	switch err := j.unitguard(ctx, args...); {
	case awaitsReview(err):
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
		flags = append(flags, "--since", base)
	}
	if s.isAll || j.payload.Inputs.Repair == "true" {
		flags = append(flags, "--all")
	}
	f, record, err := folder.Create(j.review)
	if err != nil {
		return nil, err
	}
	record.Unfinished = words.Set(s.unfinished)
	return flags, errors.Join(f.Save(record), f.Close())
}

// policy refuses a plan that it cannot show to the command. A unit with no preview stops the apply anyway.
func (j *job) policy(ctx context.Context) error {
	command := os.Getenv("PIPELINE_POLICY")
	record, err := folder.Read(j.review)
	if command == "" || err != nil {
		return err
	}
	var files []string
	for _, u := range record.Units {
		if u.PlanJSON != "" {
			files = append(files, filepath.Join(j.review, u.PlanJSON))
		} else if u.Is(folder.Ready) || u.Preview != nil {
			return errors.New("the policy cannot check an encrypted plan")
		}
	}
	if len(files) == 0 {
		return nil
	}
	cmd := exec.CommandContext(ctx, "bash", append([]string{"-eo", "pipefail", "-c", command, "policy"}, files...)...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("the policy has refused this review of %s: %w", j.environment, err)
	}
	return nil
}

func (j *job) apply(ctx context.Context) error {
	record, recordErr := folder.Read(j.review)
	h, err := readHistory(ctx, j.environment)
	if err := errors.Join(recordErr, err); err != nil {
		return err
	}
	var approved approval
	if len(record.Pending()) > 0 {
		approved, err = j.approval(ctx)
		if err == nil && approved.id != record.ID {
			err = fmt.Errorf("%s is not applied, because %s. %s", j.environment, approved.whyNot, j.howToApprove(record))
		}
	}
	if units := mayStayUndone(record); err == nil && len(units) > 0 {
		err = h.add(ctx, entry{attempted, j.commit, units})
	}
	if err != nil {
		return err
	}
	err = j.unitguard(ctx, "apply", "--approved", cmp.Or(approved.id, "none"), j.review)
	if stopped, readErr := folder.Read(j.review); awaitsReview(err) && readErr == nil {
		return fmt.Errorf("%s has stopped at plans that nobody has approved. %s", j.environment, j.howToApprove(stopped))
	}
	if err != nil {
		return fmt.Errorf("%s is not applied in full: %w", j.environment, err)
	}
	return h.add(ctx, entry{result: applied, commit: j.commit})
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
	repair := ""
	if j.payload.Inputs.Repair == "true" {
		repair = ", and choose repair again"
	}
	return fmt.Sprintf("If you accept the review in this run's summary, run the workflow by hand for %s with the id %s%s",
		j.environment, record.ID, repair)
}

func (j *job) summary(context.Context) error {
	return addToSummary("## " + j.environment + "\n\n" + j.page())
}

// page is "" if the job has not come so far. Anyone can read the comments and the logs of a public repository.
func (j *job) page() string {
	name := "summary.md"
	if j.payload.Repository.Private {
		name = "review.md"
	}
	text, _ := os.ReadFile(filepath.Join(j.review, name))
	return string(text)
}

// unitguard passes an interrupt on, and waits for the engines to save their state.
func (j *job) unitguard(ctx context.Context, args ...string) error {
	cmd := exec.CommandContext(ctx, "unitguard", args...)
	cmd.Dir, cmd.Cancel = j.folder, func() error { return cmd.Process.Signal(os.Interrupt) }
	if j.payload.Repository.Private {
		cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	} else {
		fmt.Println("This log is public, so it leaves out what unitguard prints. See the run's summary.")
	}
	return cmd.Run()
}

func awaitsReview(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == 2
}
