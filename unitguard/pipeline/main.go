// Command unitguard-pipeline is what the reusable workflow decides. Each argument is one of its steps, and all else
// comes from the job's environment. docs/pipeline.md is its manual.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"
)

var steps = map[string]func(*job, context.Context) error{
	"gate": (*job).gate, "plan": (*job).plan, "policy": (*job).policy, "apply": (*job).apply,
	"save": (*job).save, "comment": (*job).comment, "summary": (*job).summary,
}

// trigger is what has started a run.
type trigger int

const (
	merged trigger = iota
	proposed
	byHand
	nightly
)

// workflowRun is what all jobs of a run share.
type workflowRun struct {
	trigger trigger
	commit  string
	// pull, head and baseBranch describe a pull request that is planned. commit is then a trial merge of it.
	pull             int
	head, baseBranch string
	// isRepeated means that someone has started the same run again, with the inputs that it had.
	isPrivate, isOnDefaultBranch, isRepeated bool
	// These are the inputs of a run by hand.
	givenID                  string
	repairs, mayBeOutOfOrder bool
	// temporary is a folder that lasts as long as the job.
	temporary, server, url string
}

// job is one environment in one run of the workflow.
type job struct {
	workflowRun
	environment, after, folder string
	// hasFailed is for a step that also runs after a failure.
	hasFailed bool
	secrets   *callerSecrets
}

func (j *job) review() string { return filepath.Join(j.temporary, "review") }

func main() {
	if len(os.Args) != 2 || steps[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: unitguard-pipeline gate|plan|policy|apply|save|comment|summary")
		os.Exit(1)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	j, err := newJob()
	if err == nil {
		err = steps[os.Args[1]](j, ctx)
	}
	stop()
	if err != nil {
		j.noteFailure(err)
		os.Exit(1)
	}
}

// newJob returns one even with an error, so that this can be noted.
func newJob() (*job, error) {
	run, runErr := readRun()
	secrets, err := readSecrets(os.Getenv("PIPELINE_VARIABLES"), os.Getenv("PIPELINE_GIT_TOKEN"), run.server)
	j := &job{
		workflowRun: run, secrets: secrets, hasFailed: os.Getenv("PIPELINE_STATUS") != "success",
		environment: os.Getenv("PIPELINE_ENVIRONMENT"), after: os.Getenv("PIPELINE_AFTER"),
		folder: os.Getenv("PIPELINE_FOLDER"),
	}
	// The names go into a branch's name and a comment's marker.
	name := regexp.MustCompile(`^\w+(-\w+)*$`)
	if !name.MatchString(j.environment) || j.after != "" && !name.MatchString(j.after) {
		return j, errors.New("an environment's name may hold only letters, digits, underscores and single dashes")
	}
	return j, errors.Join(runErr, err)
}

func appendLine(path, text string) error {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text + "\n")
	return errors.Join(err, file.Close())
}
