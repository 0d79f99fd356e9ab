package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"unitguard/internal/fixture"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/pages"
)

func minute(n int) time.Time { return time.Date(2030, 1, 1, 0, n, 0, 0, time.UTC) }

// pullStory is pull request 1 of a repository. Each thing that happens to it takes a minute.
type pullStory struct {
	*testing.T
	now      int
	comments []comment
	reviews  []pullReview
	// merges maps a commit to the pull request that made it.
	merges map[string][]pullRequest
}

func (s *pullStory) tick() time.Time {
	s.now++
	return minute(s.now)
}

func newStory(t *testing.T) *pullStory {
	s := &pullStory{T: t, merges: map[string][]pullRequest{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fixture.Equal(t, "the API's version", r.Header.Get("X-GitHub-Api-Version"), apiVersion)
		var answer any
		switch parts := strings.Split(r.URL.Path, "/")[4:]; {
		case r.Method != http.MethodGet:
			s.comments = []comment{{ID: 7, User: user{Login: "github-actions[bot]"}, UpdatedAt: s.tick()}}
			_ = json.NewDecoder(r.Body).Decode(&s.comments[0])
		case parts[1] == "Copilot":
			w.WriteHeader(http.StatusNotFound)
		case parts[0] == "collaborators":
			answer = map[string]string{"permission": map[bool]string{true: "read", false: "write"}[parts[1] == "reader"]}
		default:
			answer = map[string]any{"issues": s.comments, "pulls": s.reviews, "commits": s.merges[parts[1]]}[parts[0]]
		}
		_ = json.NewEncoder(w).Encode(answer)
	}))
	t.Cleanup(server.Close)
	t.Setenv("GITHUB_API_URL", server.URL)
	t.Setenv("GITHUB_REPOSITORY", "team/live")
	return s
}

// job has planned a review with that id, which has a unit unless the id is "empty".
func (s *pullStory) job(run workflowRun, id string) *job {
	run.temporary, run.pull, run.isOnDefaultBranch = s.TempDir(), 1, true
	j := &job{workflowRun: run, environment: "prod", secrets: &callerSecrets{}}
	f, record, err := folder.Create(j.review())
	fixture.Must(s, err)
	record.ID, record.Finished = id, true
	if id != "empty" {
		record.Units = []*folder.Unit{{Summary: folder.Summary{Path: "app", Status: folder.Applied}}}
	}
	fixture.Must(s, cmp.Or(f.Save(record), f.Publish(record, "", pages.Summary(record)), f.Close()))
	return j
}

// play takes steps that commas part: "plan COMMIT ID", "fail COMMIT ID", "STATE COMMIT [LOGIN]", "forge" and "merge".
func (s *pullStory) play(steps, mergeCommit string) {
	for step := range strings.SplitSeq(steps, ", ") {
		switch words := append(strings.Fields(step), "writer"); words[0] {
		case "plan", "fail":
			j := s.job(workflowRun{trigger: proposed, head: words[1]}, words[2])
			j.hasFailed = words[0] == "fail"
			fixture.Must(s, j.comment(s.Context()))
		case "forge":
			s.comments[0].User.Login = "writer"
		case "merge":
			s.merges[mergeCommit] = []pullRequest{{1, mergeCommit, s.tick()}}
		default:
			s.reviews = append(s.reviews, pullReview{words[0], user{Login: words[2]}, words[1], s.tick()})
		}
	}
}

func TestWhichIDIsApproved(t *testing.T) {
	_, commit := twoCommits(t)
	for story, want := range map[string]bool{
		"plan a X, APPROVED a, merge":                                  true,
		"plan a X, APPROVED a, plan b X, merge":                        true,
		"plan a X, APPROVED b, plan b X, merge":                        true,
		"plan a X, APPROVED a, plan b Y, merge":                        true,
		"plan a X, APPROVED a, fail a X, plan a X, merge":              true,
		"plan a X, APPROVED a, COMMENTED a, merge":                     true,
		"plan a X, CHANGES_REQUESTED a, APPROVED a, merge":             true,
		"plan a X, APPROVED a Copilot, APPROVED a, merge":              true,
		"plan a X, APPROVED a, CHANGES_REQUESTED a helper[bot], merge": true,
		"APPROVED a, plan a X, merge":                                  false,
		"plan a Y, plan b X, APPROVED a, merge":                        false,
		"plan a Y, APPROVED a, plan a X, merge":                        false,
		"plan a X, plan a Y, APPROVED a, merge":                        false,
		"fail a X, APPROVED a, merge":                                  false,
		"plan a X, APPROVED a, CHANGES_REQUESTED a, merge":             false,
		"plan a X, APPROVED a, DISMISSED a, merge":                     false,
		"plan a X, APPROVED a reader, merge":                           false,
		"plan a X, APPROVED a helper[bot], merge":                      false,
		"plan a X, merge, APPROVED a":                                  false,
		"plan a X, forge, APPROVED a, merge":                           false,
		"plan a X, APPROVED a":                                         false,
	} {
		s := newStory(t)
		s.play(story, commit)
		why, err := s.job(workflowRun{commit: commit}, "X").whyNotApproved(t.Context(), "X", history{})
		fixture.Must(t, err)
		fixture.Equal(t, story+": "+why, why == "", want)
	}
}

func TestOnlyAMergeSinceTheLastApplyCanSupplyTheID(t *testing.T) {
	first, second := twoCommits(t)
	fixture.Git(t, ".", "commit -qm third --allow-empty")
	s := newStory(t)
	s.play("plan a X, APPROVED a, merge", second)
	for last, want := range map[string]bool{first: true, second: false} {
		h := history{entries: []entry{{result: applied, commit: last}}}
		why, err := s.job(workflowRun{commit: "HEAD"}, "X").whyNotApproved(t.Context(), "X", h)
		fixture.Must(t, err)
		fixture.Equal(t, why, why == "", want)
	}
}

func TestALostStateNeedsANewRunByHand(t *testing.T) {
	_, commit := twoCommits(t)
	s := newStory(t)
	s.play("plan a X, APPROVED a, merge", commit)
	h := history{entries: []entry{{result: unsaved, commit: commit, lines: []string{"db: r.main"}}}}
	for run, want := range map[workflowRun]bool{
		{trigger: merged, commit: commit}:                 false,
		{trigger: byHand, givenID: "X", isRepeated: true}: false,
		{trigger: byHand}:                                 false,
		{trigger: byHand, givenID: "X"}:                   true,
	} {
		why, err := s.job(run, "X").whyNotApproved(t.Context(), "X", h)
		fixture.Must(t, err)
		fixture.Equal(t, fmt.Sprint(run, why), !strings.Contains(why, "db: r.main"), want)
	}
}

func TestACommentSaysWhatHasBecomeOfItsReview(t *testing.T) {
	_, commit := twoCommits(t)
	s := newStory(t)
	s.play("plan a empty", commit)
	fixture.Equal(t, "the comments of a change that does not reach it", len(s.comments), 0)
	s.play("plan b X, APPROVED b, merge", commit)
	for _, hasFailed := range []bool{true, false} {
		j := s.job(workflowRun{commit: commit}, "Y")
		j.hasFailed = hasFailed
		fixture.Must(t, j.comment(t.Context()))
		body := s.comments[0].Body
		fixture.Equal(t, body, strings.Contains(body, "**Stopped.**"), hasFailed)
		fixture.Equal(t, body, strings.Count(body, "This is review <code>X</code>"), 1)
		why, err := j.whyNotApproved(t.Context(), "X", history{})
		fixture.Equal(t, "its approval is kept", fmt.Sprint(why, err), "<nil>")
	}
}
