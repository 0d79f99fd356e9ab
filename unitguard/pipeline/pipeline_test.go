package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"unitguard/internal/fixture"
	"unitguard/internal/git"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/pages"
	"unitguard/internal/terragrunt"
)

func TestWhatTheNextReviewCovers(t *testing.T) {
	attempt := func(commit string, units ...string) entry {
		return entry{result: attempted, commit: commit, lines: units}
	}
	success, tried := entry{result: applied, commit: "a"}, attempt("b", "app")
	for want, entries := range map[string][]entry{
		"{[] [] true}":              nil,
		"{[a] [] false}":            {success, attempt("a"), {result: applied, commit: "old"}},
		"{[a b] [app] false}":       {tried, success},
		"{[a b] [dns app] false}":   {attempt("b", "dns"), tried, success},
		"{[a b c] [app] true}":      {attempt("c"), tried, success},
		"{[a b] [app b] false}":     {{result: saved, commit: "b"}, {result: unsaved, commit: "b", lines: []string{"x"}}, attempt("b", "app", "b"), success},
		"{[b] [app] true}":          {tried},
		"{[a] [the drifted] false}": {attempt("a", "the drifted"), success},
	} {
		fixture.Equal(t, "the scope", fmt.Sprint(history{entries: entries}.scope()), want)
	}
}

// twoCommits enters a repository that is its own remote.
func twoCommits(t *testing.T) (first, second string) {
	dir := fixture.Dir(t, fixture.Files{"file": ""})
	fixture.Git(t, dir, "init -qb main", "commit -qm first --allow-empty", "commit -qm second --allow-empty",
		"remote add origin .")
	t.Chdir(dir)
	commits, err := git.List(t.Context(), ".", "log", "-z", "--format=%H")
	fixture.Must(t, err)
	return commits[1], commits[0]
}

func TestATeamsOwnBranchIsNoRecord(t *testing.T) {
	for branch, want := range map[string]string{
		"deployments/x": "", "deployments": "", "deployments-prod": "is not this workflow's record",
	} {
		twoCommits(t)
		fixture.Git(t, ".", "push -q origin main:refs/heads/"+branch)
		h, err := readHistory(t.Context(), "prod")
		fixture.Equal(t, branch, h.tip, "")
		fixture.Equal(t, fmt.Sprint(branch, " gives ", err), err != nil && strings.Contains(err.Error(), want), want != "")
	}
}

func TestOnlyRepairGoesOnFromACommitThatIsGone(t *testing.T) {
	_, second := twoCommits(t)
	h := history{branch: "deployments-prod"}
	fixture.Must(t, h.add(t.Context(), entry{result: applied, commit: strings.Repeat("a", 40)}))
	j := &job{environment: "prod", workflowRun: workflowRun{commit: second, temporary: t.TempDir()}}
	_, err := j.resume(t.Context())
	fixture.Fails(t, "a push", err, "choose repair")
	j.repairs = true
	flags, err := j.resume(t.Context())
	fixture.Must(t, err)
	fixture.Equal(t, "the flags", fmt.Sprint(flags), "[--all]")
}

func TestWhoseTurnItIs(t *testing.T) {
	first, second := twoCommits(t)
	record := func(branch string, e entry) {
		h, err := readHistory(t.Context(), "staging")
		h.branch = branch
		fixture.Must(t, cmp.Or(err, h.add(t.Context(), e)))
	}
	run := workflowRun{isOnDefaultBranch: true}
	gate := func(environment, after, commit string) error {
		j := &job{environment: environment, after: after, workflowRun: run}
		j.commit = commit
		return j.gate(t.Context())
	}

	fixture.Fails(t, "no record", gate("prod", "staging", first), "staging has not applied")
	record("deployments", entry{result: applied, commit: first})
	fixture.Must(t, gate("prod", "staging", first))
	record("deployments-staging", entry{result: attempted, commit: second, lines: []string{"a unit", "app"}})
	fixture.Fails(t, "an attempt", gate("prod", "staging", second), "staging has not applied")
	fixture.Fails(t, "a late run", gate("staging", "", first), "gone on to the later commit")
	fixture.Must(t, cmp.Or(gate("staging", "", second), gate("prod", "staging", first)))

	h, err := readHistory(t.Context(), "staging")
	fixture.Must(t, err)
	fixture.Equal(t, "the units", strings.Join(h.scope().unfinished, ","), "a unit,app")
	run.mayBeOutOfOrder = true
	fixture.Must(t, gate("prod", "staging", second))
	run.isOnDefaultBranch = false
	fixture.Fails(t, "another branch", gate("staging", "", second), "not for the default branch")
}

func TestAPolicyPassesNoPlanThatItHasNotSeen(t *testing.T) {
	j := &job{workflowRun: workflowRun{temporary: t.TempDir()}}
	t.Setenv("PIPELINE_POLICY", "true")
	f, record, err := folder.Create(j.review())
	fixture.Must(t, err)
	record.Units = []*folder.Unit{
		{Summary: folder.Summary{Path: "app", Status: folder.Waiting, Preview: &effect.Changes{}}},
	}
	fixture.Must(t, cmp.Or(f.Save(record), f.Close()))
	fixture.Fails(t, "with no JSON", j.policy(t.Context()), "encrypted")
}

func TestACallersVariablesAreReadAndHidden(t *testing.T) {
	t.Setenv(tokenVariable, "the job's own")
	t.Setenv("GIT_CONFIG_COUNT", "1")
	s, err := readSecrets("# why\r\nTOKEN=a<b=é c\r\n\r\n N = 1\n", "made-up-token\n", "https://git.invalid")
	fixture.Must(t, err)
	env := terragrunt.EnvOf(s.environment())
	fixture.Equal(t, "the values", env["TOKEN"]+env["N"]+env[tokenVariable], "a<b=é c1")
	fixture.Equal(
		t,
		"git's settings",
		env["GIT_CONFIG_KEY_1"]+env["GIT_CONFIG_COUNT"],
		"http.https://git.invalid/.extraHeader4",
	)
	for _, text := range []string{pages.Code(env["TOKEN"]), pages.Preformatted(env["TOKEN"]), env["GIT_CONFIG_VALUE_1"]} {
		fixture.Equal(t, text, s.Finds(text), true)
	}
	_, err = readSecrets("A=1\nmade-up-token", "", "")
	fixture.Equal(
		t,
		"a bad line",
		fmt.Sprint(err),
		"line 2 of the secret with this job's variables is not of the form NAME=VALUE",
	)
}

func TestACauseNamesNoPathAndNoCommand(t *testing.T) {
	j := &job{workflowRun: workflowRun{temporary: t.TempDir()}, secrets: &callerSecrets{}}
	checkout, err := os.Getwd()
	fixture.Must(t, err)
	j.noteFailure(fmt.Errorf("app failed. The full log is %s/terragrunt.log\n<b> in %s/app/main.tf\n"+
		"Nothing was applied. "+
		"To go on, plan again with `unitguard plan --since a.b %[1]s`, and apply that.", j.review(), checkout))
	fixture.Equal(t, "the cause", j.cause(), "<pre>app failed.\n&lt;b&gt; in app/main.tf\nNothing was applied.</pre>")
	j.noteFailure(errors.New(strings.Repeat("<", 9000)))
	fixture.Equal(t, "a long one fits", len(j.cause()) <= maxCause, true)
}

func TestOnlyTheJobsOwnLockIsBroken(t *testing.T) {
	const printed = "Lock Info:\n  ID:        abc\n  Created:   2030-01-01 00:02:00.5 +0000 UTC\n"
	fixture.Equal(t, "one that it held", lockFrom(printed, minute(3)), "abc")
	fixture.Equal(t, "one that was taken since", lockFrom(printed, minute(1)), "")
}
