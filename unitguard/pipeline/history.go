package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"unitguard/internal/git"
)

// An environment's history is a branch of empty commits, since GitHub may refuse the job's token a tag.
// Each subject is a result and a commit, followed by "before ENVIRONMENT" for a run that was out of order.
type history struct {
	branch, tip string
	// entries has the newest first.
	entries []entry
}

type entry struct {
	result, commit, before string
	// lines lists the units that an attempt may leave undone, and is nil if that may be any. For an unsaved state, it
	// says what may exist.
	lines []string
}

const attempted, applied, unsaved, saved = "attempted", "applied", "unsaved", "saved"

var subject = regexp.MustCompile(`^(attempted|applied|unsaved|saved) ([0-9a-f]{40,})(?: before (\S+))?$`)

// readHistory starts from the branch deployments, which is for all environments, while there is none for this one.
func readHistory(ctx context.Context, environment string) (history, error) {
	h := history{branch: "deployments-" + environment}
	for _, branch := range []string{h.branch, "deployments"} {
		tip, missing := git.Run(ctx, ".", "rev-parse", "--verify", "--quiet", "refs/remotes/origin/"+branch)
		if missing != nil {
			continue
		}
		messages, err := git.List(ctx, ".", "log", "-z", "--format=%B", tip)
		switch entries := parseEntries(messages); {
		case err != nil:
			return h, err
		case entries != nil:
			h.tip, h.entries = tip, entries
			return h, nil
		case branch == h.branch:
			return h, fmt.Errorf("the branch %s is not this workflow's record. Give it another name", branch)
		}
	}
	return h, ctx.Err()
}

// parseEntries returns nil if any message is another's.
func parseEntries(messages []string) (entries []entry) {
	for _, message := range messages {
		first, body, hasBody := strings.Cut(strings.TrimSuffix(message, "\n"), "\n\n")
		match := subject.FindStringSubmatch(first)
		if match == nil {
			return nil
		}
		e := entry{result: match[1], commit: match[2], before: match[3]}
		if hasBody {
			e.lines = strings.Split(body, "\n")
		}
		entries = append(entries, e)
	}
	return entries
}

// lastApplied is "" if there is no such commit.
func (h history) lastApplied() string {
	if i := slices.IndexFunc(h.entries, func(e entry) bool { return e.result == applied }); i >= 0 {
		return h.entries[i].commit
	}
	return ""
}

// unsaved says what may exist in no state. Any later entry means that it was saved, or that a person has gone on.
func (h history) unsaved() []string {
	if len(h.entries) > 0 && h.entries[0].result == unsaved {
		return h.entries[0].lines
	}
	return nil
}

// isAncestor is false for a commit that git does not know.
func isAncestor(ctx context.Context, earlier, later string) bool {
	_, err := git.Run(ctx, ".", "merge-base", "--is-ancestor", earlier, later)
	return err == nil
}

func (h history) hasApplied(commit string) bool {
	return slices.ContainsFunc(h.entries, func(e entry) bool { return e.result == applied && e.commit == commit })
}

// scope is what the next review must cover.
type scope struct {
	// bases has the oldest first.
	bases, unfinished []string
	isAll             bool
}

// scope reads back to the last success. An attempt after that may have applied any part of its commit, so that commit
// is a base too.
func (h history) scope() (s scope) {
	for _, e := range h.entries {
		if !slices.Contains(s.bases, e.commit) {
			s.bases = slices.Insert(s.bases, 0, e.commit)
		}
		switch e.result {
		case applied:
			return s
		case attempted:
			s.unfinished, s.isAll = append(s.unfinished, e.lines...), s.isAll || e.lines == nil
		}
	}
	s.isAll = true
	return s
}

func (h *history) add(ctx context.Context, e entry) error {
	tree, err := git.Run(ctx, ".", "mktree")
	if err != nil {
		return err
	}
	first := strings.TrimSuffix(e.result+" "+e.commit+" before "+e.before, " before ")
	message := strings.TrimSuffix(first+"\n\n"+strings.Join(e.lines, "\n"), "\n\n")
	args := []string{"-c", "user.name=unitguard", "-c", "user.email=", "commit-tree", tree, "-m", message}
	if h.tip != "" {
		args = append(args, "-p", h.tip)
	}
	h.tip, err = git.Run(ctx, ".", args...)
	if err == nil {
		_, err = git.Run(ctx, ".", "push", "--quiet", "origin", h.tip+":refs/heads/"+h.branch)
	}
	return err
}
