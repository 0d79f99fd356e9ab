package main

// All of GitHub's own names are in this file: its variables, its events, its commands and its REST API.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"unitguard/internal/engine"
)

const (
	// apiVersion is the last one that gives the commit with which a pull request was merged.
	apiVersion    = "2022-11-28"
	tokenVariable = "GITHUB_TOKEN"
	pageSize      = 100
)

var triggers = map[string]trigger{
	"pull_request":      proposed,
	"push":              merged,
	"workflow_dispatch": byHand,
	"schedule":          nightly,
}

func readRun() (workflowRun, error) {
	var event struct {
		PullRequest struct {
			Number int
			Head   struct{ SHA string }
		} `json:"pull_request"`
		Repository struct {
			Private       bool
			DefaultBranch string `json:"default_branch"`
		}
		Inputs struct { // a boolean is text here
			ID, Repair string
			OutOfOrder string `json:"out-of-order"`
		}
	}
	err := engine.ReadJSON(os.Getenv("GITHUB_EVENT_PATH"), &event)
	server, attempt := os.Getenv("GITHUB_SERVER_URL"), os.Getenv("GITHUB_RUN_ATTEMPT")
	return workflowRun{
		trigger: triggers[os.Getenv("GITHUB_EVENT_NAME")], commit: os.Getenv("GITHUB_SHA"),
		pull: event.PullRequest.Number, head: event.PullRequest.Head.SHA, baseBranch: os.Getenv("GITHUB_BASE_REF"),
		isPrivate: event.Repository.Private, isRepeated: attempt != "" && attempt != "1",
		isOnDefaultBranch: os.Getenv("GITHUB_REF") == "refs/heads/"+event.Repository.DefaultBranch,
		givenID:           strings.TrimSpace(event.Inputs.ID),
		repairs:           event.Inputs.Repair == "true", mayBeOutOfOrder: event.Inputs.OutOfOrder == "true",
		temporary: os.Getenv("RUNNER_TEMP"), server: server,
		url: server + "/" + os.Getenv("GITHUB_REPOSITORY") + "/actions/runs/" + os.Getenv("GITHUB_RUN_ID"),
	}, err
}

func addToSummary(text string) error { return appendLine(os.Getenv("GITHUB_STEP_SUMMARY"), text) }

// setOutput gives the later steps of the job a value to decide on.
func setOutput(name, value string) error {
	return appendLine(os.Getenv("GITHUB_OUTPUT"), name+"="+value)
}

// mask has the runner hide a value in the job's log from here on. It does not show this line.
func mask(value string) { fmt.Println("::add-mask::" + strings.ReplaceAll(value, "%", "%25")) }

type user struct{ Login, Type string }

func (u user) isBot() bool { return u.Type == "Bot" || strings.HasSuffix(u.Login, "[bot]") }

type comment struct {
	ID        int64
	Body      string
	User      user
	UpdatedAt time.Time `json:"updated_at"`
}

func (c comment) isByWorkflow() bool { return c.User.Login == "github-actions[bot]" }

type pullRequest struct {
	Number      int
	MergeCommit string    `json:"merge_commit_sha"`
	MergedAt    time.Time `json:"merged_at"`
}

type pullReview struct {
	State       string
	User        user
	Commit      string    `json:"commit_id"`
	SubmittedAt time.Time `json:"submitted_at"`
}

func (r pullReview) approves() bool { return r.State == "APPROVED" }

// withdraws counts a dismissed review too, which may have been a request for changes.
func (r pullReview) withdraws() bool { return r.State == "CHANGES_REQUESTED" || r.State == "DISMISSED" }

func pullsWith(ctx context.Context, commit string) ([]pullRequest, error) {
	return list[pullRequest](ctx, "commits/"+commit+"/pulls")
}

// reviewsOf has the oldest first.
func reviewsOf(ctx context.Context, pull int) ([]pullReview, error) {
	return list[pullReview](ctx, fmt.Sprintf("pulls/%d/reviews", pull))
}

func commentsOn(ctx context.Context, pull int) ([]comment, error) {
	return list[comment](ctx, fmt.Sprintf("issues/%d/comments", pull))
}

// putComment makes a new one for the id 0.
func putComment(ctx context.Context, pull int, id int64, body string) error {
	method, path := http.MethodPost, fmt.Sprintf("issues/%d/comments", pull)
	if id != 0 {
		method, path = http.MethodPatch, fmt.Sprintf("issues/comments/%d", id)
	}
	return call(ctx, method, path, map[string]string{"body": body}, &comment{})
}

// mayWrite is false for an account that is no user, such as Copilot's.
func mayWrite(ctx context.Context, u user) (bool, error) {
	var access struct{ Permission string }
	err := call(ctx, http.MethodGet, "collaborators/"+u.Login+"/permission", nil, &access)
	if errors.Is(err, errNotFound) {
		return false, nil
	}
	return access.Permission == "write" || access.Permission == "admin", err
}

var errNotFound = errors.New("404 Not Found")

// call asks about a path below the repository.
func call(ctx context.Context, method, path string, body, answer any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return err
	}
	url := os.Getenv("GITHUB_API_URL") + "/repos/" + os.Getenv("GITHUB_REPOSITORY") + "/" + path
	if body == nil {
		text = nil
	}
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(text))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv(tokenVariable))
	request.Header.Set("X-GitHub-Api-Version", apiVersion)
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	switch {
	case response.StatusCode == http.StatusNotFound:
		return fmt.Errorf("GitHub answered %s %s with %w", method, path, errNotFound)
	case response.StatusCode >= http.StatusMultipleChoices:
		return fmt.Errorf("GitHub answered %s %s with %s", method, path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

func list[T any](ctx context.Context, path string) (all []T, err error) {
	for number := 1; ; number++ {
		var page []T
		err := call(ctx, http.MethodGet, fmt.Sprintf("%s?per_page=%d&page=%d", path, pageSize, number), nil, &page)
		all = append(all, page...)
		if err != nil || len(page) < pageSize {
			return all, err
		}
	}
}
