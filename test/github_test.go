package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

type object = map[string]any

// gitHub stands in for the REST API of one repository. The scenario sees each comment in $WORK/comment-NUMBER-NAME.md.
type gitHub struct {
	work                     string
	now                      time.Time
	comments, reviews, pulls map[string][]object
}

func (g *gitHub) tick() time.Time {
	g.now = g.now.Add(time.Minute)
	return g.now
}

// github starts the stand-in, and makes $WORK/origin.git the remote of the current folder's repository.
func cmdGitHub(ts *testscript.TestScript, _ []string) {
	g := &gitHub{ts.Getenv("WORK"), time.Now(), map[string][]object{}, map[string][]object{}, map[string][]object{}}
	mux := http.NewServeMux()
	route := func(method, path string, answer func(key string, r *http.Request) any) {
		mux.HandleFunc(method+" /repos/team/live/"+path, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != "Bearer job-token" {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			_ = json.NewEncoder(w).Encode(answer(r.PathValue("key"), r))
		})
	}
	route("GET", "issues/{key}/comments", func(key string, _ *http.Request) any { return g.comments[key] })
	route("GET", "pulls/{key}/reviews", func(key string, _ *http.Request) any { return g.reviews[key] })
	route("GET", "commits/{key}/pulls", func(key string, _ *http.Request) any { return g.pulls[key] })
	route(
		"GET",
		"collaborators/{key}/permission",
		func(string, *http.Request) any { return object{"permission": "write"} },
	)
	var all []object
	route("POST", "issues/{key}/comments", func(key string, r *http.Request) any {
		comment := object{"id": len(all) + 1, "pull": key, "user": object{"login": "github-actions[bot]"}}
		all, g.comments[key] = append(all, comment), append(g.comments[key], comment)
		return g.write(comment, r)
	})
	route("PATCH", "issues/comments/{key}", func(key string, r *http.Request) any {
		var id int
		_, _ = fmt.Sscan(key, &id)
		return g.write(all[id-1], r)
	})
	server := httptest.NewServer(mux)
	ts.Defer(server.Close)
	ts.Setenv("GITHUB_API_URL", server.URL)
	*ts.Value("github").(**gitHub) = g
	shell(ts, `git init -q --bare -b main "$WORK/origin.git"; git remote add origin "$WORK/origin.git"
		git config user.name test; git config user.email test@example.com; git push -q origin main`)
}

func (g *gitHub) write(comment object, r *http.Request) object {
	_ = json.NewDecoder(r.Body).Decode(&comment)
	comment["updated_at"] = g.tick()
	body := comment["body"].(string)
	name := fmt.Sprintf("%s/comment-%s-%s.md", g.work, comment["pull"], strings.Fields(body)[2])
	_ = os.WriteFile(name, []byte(body), 0o600) // the scenario fails without it
	return comment
}

func gitHubOf(ts *testscript.TestScript) *gitHub { return *ts.Value("github").(**gitHub) }

func shell(ts *testscript.TestScript, script string, args ...string) string {
	ts.Check(ts.Exec("sh", append([]string{"-ec", script}, args...)...))
	return strings.TrimSpace(ts.ReadFile("stdout"))
}

func cmdApprove(ts *testscript.TestScript, args []string) {
	wantArgs(ts, args, 1, "approve NUMBER")
	g := gitHubOf(ts)
	review := object{
		"state": "APPROVED", "user": object{"login": "reviewer"}, "submitted_at": g.tick(),
		"commit_id": shell(ts, `git rev-parse "pull-$0"`, args[0]),
	}
	g.reviews[args[0]] = append(g.reviews[args[0]], review)
}

// merge merges the branch pull-NUMBER into main, and starts no workflow.
func cmdMerge(ts *testscript.TestScript, args []string) {
	wantArgs(ts, args, 1, "merge NUMBER")
	commit := shell(ts, `git checkout -q main; git merge -q --no-ff "pull-$0" >&2; git push -q origin main
		git rev-parse HEAD`, args[0])
	g := gitHubOf(ts)
	g.pulls[commit] = []object{{"number": json.Number(args[0]), "merge_commit_sha": commit, "merged_at": g.tick()}}
}
