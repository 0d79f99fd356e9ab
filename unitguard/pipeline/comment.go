package main

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"unitguard/internal/review/folder"
)

// showing says that a commit of the pull request had a review with that id.
type showing struct {
	Commit, ID string
	// Since is GitHub's own time for the edit that first showed the id. It is zero until the next edit.
	Since time.Time `json:",omitzero"`
}

// maxShowings is how many fit a comment beside the page.
const maxShowings = 32

// The first two lines of a comment are for this program. The divider parts how the job has ended from the page.
const (
	showingsStart, showingsEnd = "<!-- shown ", " -->"
	divider                    = "\n\n<!-- review -->\n"
)

// ownComment is the one that an environment keeps on a pull request. Its id is 0 while there is none.
type ownComment struct {
	id            int64
	showings      []showing
	outcome, page string
}

func (j *job) marker() string { return "<!-- unitguard " + j.environment + " -->\n" }

func (j *job) heading() string { return "## " + j.environment + "\n\n" }

func (j *job) readComment(ctx context.Context, pull int) (own ownComment, err error) {
	comments, err := commentsOn(ctx, pull)
	for _, c := range comments {
		if text, isOwn := strings.CutPrefix(c.Body, j.marker()); isOwn && c.isByWorkflow() {
			own = j.parseComment(c, strings.ReplaceAll(text, "\r\n", "\n"))
		}
	}
	return own, err
}

func (j *job) parseComment(c comment, text string) ownComment {
	own := ownComment{id: c.ID}
	line, _, _ := strings.Cut(text, "\n")
	list := strings.TrimSuffix(strings.TrimPrefix(line, showingsStart), showingsEnd)
	_ = json.Unmarshal([]byte(list), &own.showings) // an earlier release kept none
	for i := range own.showings {
		if own.showings[i].Since.IsZero() {
			own.showings[i].Since = c.UpdatedAt
		}
	}
	_, own.page, _ = strings.Cut(text, j.heading())
	if _, page, isDivided := strings.Cut(own.page, divider); isDivided {
		own.page = page
	}
	return own
}

func (j *job) writeComment(ctx context.Context, pull int, own ownComment) error {
	list, _ := json.Marshal(own.showings[max(0, len(own.showings)-maxShowings):]) // it escapes each >
	body := j.marker() + showingsStart + string(list) + showingsEnd + "\n" + j.heading() + own.outcome + divider + own.page
	return putComment(ctx, pull, own.id, body)
}

// show notes that the commit has that id. One that the comment shows already keeps its time.
func (c *ownComment) show(commit, id string) {
	next := showing{Commit: commit, ID: id}
	if last := len(c.showings) - 1; last >= 0 && c.showings[last].ID == id {
		next.Since = c.showings[last].Since
		if c.showings[last].Commit == commit {
			return
		}
	}
	c.showings = append(c.showings, next)
}

// idAt returns the one that the commit had at that time, or "".
func (c ownComment) idAt(commit string, when time.Time) string {
	for _, s := range slices.Backward(c.showings) {
		if s.Commit == commit && s.Since.Before(when) {
			return s.ID
		}
	}
	return ""
}

func (j *job) comment(ctx context.Context) error {
	switch j.trigger {
	case proposed:
		return j.commentOnPlan(ctx)
	case nightly:
		return nil
	}
	return j.commentOnApply(ctx)
}

func isReached(record *folder.Review) bool {
	return len(record.Units)+len(record.Notices)+len(record.Warnings) > 0
}

func (j *job) commentOnPlan(ctx context.Context) error {
	own, err := j.readComment(ctx, j.pull)
	record := j.record()
	if err != nil || own.id == 0 && !j.hasFailed && !isReached(record) {
		return err
	}
	own.page = j.page()
	if j.hasFailed {
		own.outcome = "**The plan or the policy has failed.** See [the run](" + j.url + ").\n\n" + j.cause()
	} else {
		own.show(j.head, record.ID)
	}
	return j.writeComment(ctx, j.pull, own)
}

// commentOnApply keeps each page as its reviewers saw it. It starts a comment only to say that an apply awaits them.
func (j *job) commentOnApply(ctx context.Context) error {
	h, err := readHistory(ctx, j.environment)
	if err != nil || !j.isOnDefaultBranch {
		return err
	}
	if !j.hasFailed && len(h.entries) > 0 {
		h.entries = h.entries[1:] // this job has written that
	}
	pulls, err := j.mergedSince(ctx, h.lastApplied())
	for _, pull := range pulls {
		if err != nil {
			break
		}
		var own ownComment
		own, err = j.readComment(ctx, pull.Number)
		needsOne := j.hasFailed && pull.MergeCommit == j.commit && isReached(j.record())
		if err == nil && (own.id != 0 || needsOne) {
			own.outcome = j.outcome(ctx)
			err = j.writeComment(ctx, pull.Number, own)
		}
	}
	return err
}
