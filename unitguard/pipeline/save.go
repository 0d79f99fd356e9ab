package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"time"

	"unitguard/internal/engine"
	"unitguard/internal/review/folder"
)

// unsavedIn has a line for each unit whose engine could not write its state, as when the job's login has expired.
func unsavedIn(record *folder.Review) (lines []string) {
	for _, u := range record.Units {
		if u.Unsaved.File != "" {
			lines = append(lines, u.Path+": "+cmp.Or(strings.Join(u.Expected.Creates(), ", "), "changes to its objects"))
		}
	}
	return lines
}

func mayExist(lines []string) string {
	return "These may exist, and be in no state:\n  " + strings.Join(lines, "\n  ") + "\nImport or delete them first"
}

// save runs after a new login. Until it has succeeded, the environment's history says that a state is lost.
func (j *job) save(ctx context.Context) error {
	record := j.record()
	h, err := readHistory(ctx, j.environment)
	for _, u := range record.Units {
		if u.Unsaved.File != "" {
			err = errors.Join(err, j.push(ctx, u))
		}
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, mayExist(unsavedIn(record)))
	}
	j.noteFailure(errors.New("the state was saved after a new login, so nothing is lost. To go on, run this job again"))
	return h.add(ctx, entry{result: saved, commit: j.commit})
}

// push leaves it to the engine to refuse a state that is older than the stored one.
func (j *job) push(ctx context.Context, u *folder.Unit) error {
	terragrunt := func(args ...string) (string, error) {
		cmd := exec.CommandContext(ctx, "terragrunt", append([]string{"run", "--"}, args...)...)
		cmd.Dir, cmd.Env = u.Unsaved.Dir, j.secrets.environment()
		printed, err := cmd.CombinedOutput()
		return engine.Uncoloured(string(printed)), err
	}
	info, err := os.Stat(u.Unsaved.File)
	if err != nil {
		return err
	}
	printed, err := terragrunt("state", "push", u.Unsaved.File)
	if lock := lockFrom(printed, info.ModTime()); err != nil && lock != "" {
		_, _ = terragrunt("force-unlock", "-force", lock) // the next push reports a lock that has stayed
		printed, err = terragrunt("state", "push", u.Unsaved.File)
	}
	if err == nil {
		return nil
	}
	if j.isPrivate {
		fmt.Println(j.secrets.Hide(printed))
	}
	return fmt.Errorf("the state of %s could not be saved after a new login either", u.Path)
}

var lockInfo = regexp.MustCompile(`(?s)Lock Info:.*?ID: +(\S+).*?Created: +(\S+ \S+) \+0000`)

// lockFrom returns the id of the lock that an error describes, if it was taken before the engine left its state.
// That engine held the lock then, so this one is its own, which it could not release.
func lockFrom(printed string, left time.Time) string {
	match := lockInfo.FindStringSubmatch(printed)
	if match == nil {
		return ""
	}
	if taken, err := time.Parse(time.DateTime, match[2]); err != nil || taken.After(left) {
		return ""
	}
	return match[1]
}
