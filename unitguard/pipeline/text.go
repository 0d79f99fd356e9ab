package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"unitguard/internal/review/folder"
	"unitguard/internal/review/pages"
	"unitguard/internal/review/words"
	"unitguard/internal/unitrun"
)

// maxCause is how many bytes of an error fit a comment beside the page.
const maxCause = 2000

// forLaptop finds a sentence that names a command to type, or a log that only the runner has.
var forLaptop = regexp.MustCompile("[^.\n`]*`(unitguard|terragrunt) [^`]*`[^.\n]*\\.?| ?The full log is \\S+")

func (j *job) failures() string { return filepath.Join(j.temporary, "unitguard-failures") }

// noteFailure keeps a step's error for the comment and the summary.
func (j *job) noteFailure(err error) {
	text := strings.TrimSpace(forLaptop.ReplaceAllString(j.forReaders(err.Error()), ""))
	fmt.Fprintln(os.Stderr, "unitguard-pipeline:", text)
	_ = appendLine(j.failures(), text) // the log has it in any case
}

// forReaders takes the caller's secrets and the runner's paths out of a text.
func (j *job) forReaders(text string) string {
	checkout, _ := os.Getwd() // the step was started there
	text = unitrun.WithoutCheckout(j.secrets.Hide(text), checkout+"/")
	return strings.ReplaceAll(text, j.temporary+"/", "")
}

// cause says why the job has failed, or is "".
func (j *job) cause() string {
	text, _ := os.ReadFile(j.failures()) // there is none before a failure
	switch {
	case len(text) > 0:
		escaped := pages.Preformatted(strings.TrimSpace(string(text)))
		for cut := maxCause; len(escaped) > maxCause; cut /= 2 {
			escaped = pages.Preformatted(fmt.Sprintf("%.*s …", cut, text))
		}
		return escaped
	case j.hasFailed:
		return "The job was cancelled, or it could not log in to the cloud."
	}
	return ""
}

// page is "" if the job has not come so far. Anyone can read the comments and the logs of a public repository.
func (j *job) page() string {
	name := "summary.md"
	if j.isPrivate {
		name = "review.md"
	}
	text, _ := os.ReadFile(filepath.Join(j.review(), name))
	return j.forReaders(string(text))
}

// record is empty if the job has not come so far.
func (j *job) record() *folder.Review {
	if record, err := folder.Read(j.review()); err == nil {
		return record
	}
	return &folder.Review{}
}

// outcome says how an apply has ended.
func (j *job) outcome(ctx context.Context) string {
	var done []string
	for _, path := range j.record().With(folder.Applied) {
		done = append(done, pages.Code(path))
	}
	text := "**Applied.**"
	if j.hasFailed {
		text = "**Stopped.**"
	}
	if len(done) > 0 {
		text += " These units were applied: " + words.Some(done) + "."
	} else if !j.hasFailed {
		text += " No unit had anything to do."
	}
	if isEarly, _ := j.isAheadOfTurn(ctx); isEarly && j.mayBeOutOfOrder { // the gate has reported an error
		text += fmt.Sprintf(" This run was started out of order, and %s has not applied this commit.", j.after)
	}
	return text + " See [the run](" + j.url + ").\n\n" + j.cause()
}

func (j *job) summary(ctx context.Context) error {
	top := j.cause()
	if j.trigger == merged || j.trigger == byHand {
		top = j.outcome(ctx)
	}
	return addToSummary("## " + j.environment + "\n\n" + top + "\n\n" + j.page())
}
