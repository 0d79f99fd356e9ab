package removals

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"unitguard/internal/changes"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
	"unitguard/internal/unitconfig"
)

// StateLeftAt looks for a deployed state of the unit that was in the folder source. It returns the last commit that
// has that unit, or "" if there is no such state. Only the unit's own files say where its state is, so git must have
// them.
func StateLeftAt(ctx context.Context, invocation terragrunt.Invocation, root, source string) (string, error) {
	if root == "" {
		return "", errors.New("this is no git repository, so the old unit's files cannot be read")
	}
	// A generated unit is in git only as its stack file.
	written := source
	top, _, isGenerated := strings.Cut(source, "/"+unitconfig.StackDir+"/")
	if isGenerated {
		written = filepath.Join(top, unitconfig.StackFile)
	}
	commits, isWhole, err := changes.CommitsWith(ctx, root, written)
	if err != nil {
		return "", err
	}
	if _, missing := os.Stat(written); missing != nil { // what it was before its last day does not matter
		commits = commits[:min(len(commits), 1)]
	}
	invocation.Dir = top
	for _, commit := range commits {
		status, existed, err := statusAt(ctx, invocation, root, commit, source)
		switch {
		case err != nil:
			return "", err
		case status == state.Deployed:
			return commit, nil
		case existed:
			return "", nil
		}
	}
	if !isWhole {
		return "", errors.New("this shallow clone lacks the old unit's files; run `git fetch --unshallow`")
	}
	return "", nil
}

func statusAt(
	ctx context.Context, invocation terragrunt.Invocation, root, commit, source string,
) (status state.Status, existed bool, err error) {
	copied, err := changes.Peek(ctx, root, commit)
	if err != nil {
		return status, false, err
	}
	base, err := changes.OpenBase(ctx, invocation, root, copied)
	if err != nil {
		return status, false, err
	}
	defer func() { err = errors.Join(err, copied.Remove()) }()
	u := base.Unit(copied.Root + strings.TrimPrefix(source, root))
	if !u.Exists() {
		return status, false, nil
	}
	found, err := base.State(u)
	if _, cause := found.Contents(); err == nil && cause != nil {
		err = fmt.Errorf("at commit %.12s, %w", commit, cause)
	}
	return found.Status(), true, err
}
