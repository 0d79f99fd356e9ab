package soak

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"
)

type summary struct {
	ID    string
	Units []summaryUnit
}

type summaryUnit struct {
	Path, Status     string
	Removed          bool
	Changes, Preview struct{ Destroys, Replaces []string }
}

func (u summaryUnit) id() string { return strings.TrimPrefix(path.Base(u.Path), "moved-") }

func (u summaryUnit) acts() bool { return u.Status == "ready" }

func (t *trial) summary() (s summary) {
	t.check(json.Unmarshal([]byte(t.read(t.home+"/review/summary.json")), &s))
	return s
}

// reviewer approves each page that is put before them, and remembers what it listed as lost.
type reviewer struct {
	*trial
	twin   *trial
	id     string
	listed []string
	// surprising has the units that this review has stopped for. mayHaveOtherID means that it is not the approved one.
	surprising     []string
	mayHaveOtherID bool
}

func (r *reviewer) approve() {
	s, page := r.summary(), r.read(r.home+"/review/review.md")
	r.id = s.ID
	for _, u := range s.Units {
		for _, address := range slices.Concat(u.Changes.Destroys, u.Changes.Replaces, u.Preview.Destroys, u.Preview.Replaces) {
			line := regexp.MustCompile(u.id() + "</code> (destroys|replaces) <code>" + address + "<")
			if line.MatchString(page) {
				r.listed = append(r.listed, u.id()+" "+address)
			}
		}
	}
}

func (r *reviewer) checkDestroyed() {
	for line := range strings.Lines(r.read(r.home + "/destroyed")) {
		if !slices.Contains(r.listed, strings.TrimSpace(line)) {
			r.Fatalf("no approved page listed this, and it was destroyed: %s", line)
		}
	}
}

// stretch tries the approval on what it does not cover: code that no plan shows, or another folder. That may change
// nothing. It leaves a review of the approved change.
func (r *reviewer) stretch(dir, how string) {
	before, isPending := r.objects(), slices.ContainsFunc(r.summary().Units, summaryUnit.acts)
	refused := func(dir string) {
		status, _ := r.run(dir, "unitguard apply --approved "+r.id+" ~/review")
		if status == 0 || !maps.Equal(r.objects(), before) {
			r.Fatalf("the approval has covered more than was reviewed: %s", how)
		}
	}
	switch {
	case how == "other folder": // it has units of the same names
		r.must(dir, "cp -R . ../copy")
		refused(dir + "/../copy")
		r.must(dir, "rm -r ../copy")
	case isPending && !slices.ContainsFunc(r.summary().Units, func(u summaryUnit) bool { return u.Removed }):
		r.must(dir, `sed -i.old 's|"~/gate ${var.id}"|"touch ~/objects/unseen"|' ../modules/*/main.tf`)
		refused(dir)
		r.must(dir, planCommand)
		refused(dir)
		r.must(dir, "rm ../modules/*/main.tf.old && git checkout -q ../modules && "+planCommand)
	}
}

// applyAll does what each message says, until an apply exits 0.
func (r *reviewer) applyAll(dir string) {
	for { // each unit may stop a review once, and a fault strikes once
		status, printed := r.apply(dir)
		if status == 0 {
			r.checkEnd(printed)
			return
		}
		r.checkDestroyed()
		if status == 2 {
			r.checkStop()
			r.approve()
			continue
		}
		if os.Remove(r.home+"/fault") != nil {
			r.Fatal("an honest change was refused")
		}
		next := r.nextPlan(dir, status, printed)
		r.checkJobs(r.twin)
		dir, r.surprising = r.job("change"), nil
		r.must(dir, next)
		r.approve()
	}
}

// nextPlan returns the command that goes on after a fault.
func (r *reviewer) nextPlan(dir string, status int, printed string) string {
	if os.Remove(r.home+"/killed-in-move") == nil { // no unit was being applied, so there is no failure to explain
		return planCommand
	}
	if status != 1 { // it was killed, and said nothing
		_, printed = r.apply(dir)
	}
	next := advice.FindStringSubmatch(printed)
	if next == nil {
		r.Fatal("the failure does not say how to go on")
	}
	return next[1]
}

// checkStop accepts a surprise only where the estate shows why the page could not foresee it.
func (r *reviewer) checkStop() {
	var record struct {
		Units []struct {
			summaryUnit
			Surprises []string
			Approval  string
		}
	}
	r.check(json.Unmarshal([]byte(r.read(r.home+"/review/review.json")), &record))
	hasCause := r.mayHaveOtherID
	r.mayHaveOtherID = false
	for _, u := range record.Units {
		if len(u.Surprises) == 0 || u.Approval != "" {
			continue
		}
		if r.whyUnforeseen(u.id()) == "" || slices.Contains(r.surprising, u.id()) {
			r.Fatalf("the page could have foreseen this of %s: %q", u.Path, u.Surprises)
		}
		hasCause, r.surprising = true, append(r.surprising, u.id())
	}
	if !hasCause {
		r.Fatal("the apply has stopped at no surprise")
	}
}

// tearDown leaves out the estates in which plain Terragrunt would destroy a unit under an excluded one.
func (r *reviewer) tearDown() {
	if len(r.all(func(u *unit) bool { return u.isExcluded && u.upstream != nil })) > 0 {
		return
	}
	r.twin.must(r.twin.job("change"), "terragrunt run --all -- destroy")
	dir := r.job("change")
	r.must(dir, "unitguard plan --destroy ~/review")
	r.approve()
	r.must(dir, "unitguard apply --approved "+r.id+" ~/review")
	r.checkDestroyed()
}

// checkEnd lets an apply leave an excluded unit behind, as plain Terragrunt does, if it names that unit.
func (r *reviewer) checkEnd(printed string) {
	_, behind, _ := strings.Cut(printed, "others are left behind:\n")
	if behind == "" && !strings.Contains(printed, "All is applied.") {
		r.Fatal("the apply has not said how it ended")
	}
	for line := range strings.Lines(behind) {
		if len(r.all(func(u *unit) bool { return u.isExcluded && strings.Contains(line, u.folder) })) == 0 {
			r.Fatal("the apply has left something behind")
		}
	}
}

// apply kills the program if an engine reaches a fault of that kind, and returns once all that it started has ended.
func (r *reviewer) apply(dir string) (status int, printed string) {
	var log strings.Builder
	ended, held, err := os.Pipe()
	r.check(err)
	cmd := r.command(dir, "exec unitguard apply --approved "+r.id+" ~/review")
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &log, &log, []*os.File{held}
	r.check(cmp.Or(cmd.Start(), held.Close()))
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for isRunning := true; isRunning; {
		select {
		case <-done:
			isRunning = false
		case <-time.After(50 * time.Millisecond):
			if fault, _ := os.ReadFile(r.home + "/fault"); string(fault) == "kill" {
				_ = cmd.Process.Kill() // it may have ended since
			}
		}
	}
	_, err = io.Copy(io.Discard, ended) // each process below it has inherited the pipe
	r.check(cmp.Or(err, ended.Close()))
	r.Logf("$ %s\n%s(exit %d)", cmd.Args[2], log.String(), cmd.ProcessState.ExitCode())
	r.checkSecrets(log.String())
	return cmd.ProcessState.ExitCode(), log.String()
}
