package main

import (
	"context"
	"slices"
	"strings"

	"unitguard/internal/git"
)

// whyNotApproved returns "" for an id that may be applied.
func (j *job) whyNotApproved(ctx context.Context, id string, h history) (string, error) {
	// A run that is repeated has the id that was given before the state was lost.
	isNewDecision := j.trigger == byHand && !j.isRepeated
	switch lost := h.unsaved(); {
	case len(lost) > 0 && (!isNewDecision || j.givenID != id):
		return "an earlier run could not save a state. " + mayExist(lost), nil
	case j.trigger == byHand && j.givenID == id:
		return "", nil
	case j.trigger == byHand:
		return "this run was not given its id", nil
	}
	pulls, err := j.mergedSince(ctx, h.lastApplied())
	why := "no pull request has merged this commit"
	for _, pull := range slices.Backward(pulls) { // the newest gives the reason
		if err == nil && why != "" {
			why, err = j.whyNotIn(ctx, pull, id)
		}
	}
	return why, err
}

// mergedSince lists the pull requests up to this commit, with the newest first. Without a last commit that leads here,
// it takes only this commit's.
func (j *job) mergedSince(ctx context.Context, last string) (all []pullRequest, err error) {
	commits := j.commit
	if isAncestor(ctx, last, j.commit) || isAncestor(ctx, j.commit, last) { // a late run has none
		commits, err = git.Run(ctx, ".", "rev-list", "--first-parent", last+".."+j.commit)
	}
	for commit := range strings.FieldsSeq(commits) {
		pulls, err := pullsWith(ctx, commit)
		if err != nil {
			return nil, err
		}
		for _, pull := range pulls {
			if !pull.MergedAt.IsZero() && pull.MergeCommit == commit {
				all = append(all, pull)
			}
		}
	}
	return all, err
}

func (j *job) whyNotIn(ctx context.Context, pull pullRequest, id string) (string, error) {
	own, err := j.readComment(ctx, pull.Number)
	if err != nil || !slices.ContainsFunc(own.showings, func(s showing) bool { return s.ID == id }) {
		return "no pull request has shown this review", err
	}
	approvals, err := approvalsOf(ctx, pull)
	switch {
	case len(approvals) == 0:
		return "nobody who may write approves the pull request", err
	case slices.ContainsFunc(approvals, func(r pullReview) bool { return own.idAt(r.Commit, r.SubmittedAt) == id }):
		return "", err
	}
	return "the pull request was approved before it showed this review, or at a commit with another", err
}

// approvalsOf counts only people who may write, since anyone can approve a pull request that they can see.
func approvalsOf(ctx context.Context, pull pullRequest) (standing []pullReview, err error) {
	reviews, err := reviewsOf(ctx, pull.Number)
	for i, review := range reviews {
		withdraws := func(later pullReview) bool { return later.User.Login == review.User.Login && later.withdraws() }
		if !review.approves() || review.User.isBot() || review.SubmittedAt.After(pull.MergedAt) {
			continue
		}
		isWriter, err := mayWrite(ctx, review.User)
		if err != nil {
			return nil, err
		}
		if isWriter && !slices.ContainsFunc(reviews[i:], withdraws) {
			standing = append(standing, review)
		}
	}
	return standing, err
}
