// Package apply checks that a round is still what was reviewed, and applies it.
package apply

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"unitguard/internal/cache"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/fingerprint"
	"unitguard/internal/progress"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/pages"
	"unitguard/internal/review/runner/round"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/review/runner/unitplan"
	"unitguard/internal/standin"
	"unitguard/internal/terragrunt"
)

const notApplied = "the saved plan was not applied"

// application is one `run --all -- apply`.
type application struct {
	session *session.Session
	record  *folder.Review
	units   []*estate.Unit
	note    func(decide.Observation) error

	mu sync.Mutex
	// results has an entry for each unit whose engine was started, and refusals for each that we stopped.
	results  map[*estate.Unit]standin.Result
	refusals map[*estate.Unit]error
	// repeats counts how often an errors block has asked again after a unit's engine failed.
	repeats map[*estate.Unit]int
}

// Run applies as many of the saved plans as one run of Terragrunt can order.
func Run(s *session.Session, record *folder.Review, paths []string, note func(decide.Observation) error) error {
	found, err := s.Find(record, paths)
	if err != nil {
		return err
	}
	units, err := session.NextBatch(onDisk(found), nil)
	if err != nil {
		return err
	}
	if err := stage(s, record, units); err != nil {
		return err
	}
	a := &application{
		session: s, record: record, units: units, note: note,
		results: map[*estate.Unit]standin.Result{}, refusals: map[*estate.Unit]error{},
		repeats: map[*estate.Unit]int{},
	}
	typed := engine.ParseArgs(s.EngineArgs)
	command := append([]string{"apply"}, typed.Only("lock", "lock-timeout", "parallelism")...)
	if record.RepeatsVariables {
		command = append(command, typed.Only("var", "var-file")...)
	}
	report, err := s.Run(session.RunAll{
		Doing: "applying", Record: record, Units: units, Handle: a.apply, Hear: a.hear,
		Flags: []string{"--fail-fast", "--out-dir=" + s.Folder.OutDir()}, Command: command,
	})
	for _, u := range units {
		delete(s.Outputs, u)
	}
	return a.conclude(report, err)
}

func onDisk(chosen []choose.Unit) (units []*estate.Unit) {
	for _, u := range chosen {
		units = append(units, u.Unit)
	}
	return units
}

// stage puts the saved plans where Terragrunt looks for them.
func stage(s *session.Session, record *folder.Review, units []*estate.Unit) error {
	plans := s.Folder.Plans(record.Hidden)
	for _, u := range units {
		err := cmp.Or(plans.Stage(u.Path, record.Digests[u.Path]), session.CheckCarried(u, record.Unit(u.Path), plans))
		if err != nil {
			return decide.Stale{Cause: err}
		}
	}
	return nil
}

func (a *application) apply(c *session.Call) standin.Result {
	a.mu.Lock()
	earlier, isRetry := a.results[c.Unit]
	a.mu.Unlock()
	switch {
	case isRetry && earlier.Code == 0: // an errors block repeats the command after a hook has failed
		return standin.Result{}
	case isRetry && !session.IsLocked(earlier):
		return a.retry(c.Unit, earlier)
	}
	args, err := applyArgs(c, a.session.Folder.Staged(c.Unit.Path))
	renewed, prepareErr := a.prepare(c)
	if !a.start(c, cmp.Or(err, prepareErr)) {
		return standin.Refusal(notApplied)
	}
	result := c.RunWithout(renewed, args...)

	end := decide.Ended{Path: c.Unit.Path, Status: folder.ApplyFailed}
	if result.Code != 0 {
		unitplan.LearnInputs(c)
		if file, _ := cache.ErroredState(c.Unit.Dir, c.Engine.Dir); file != "" { // the engine's error names it too
			end.Unsaved = folder.Unsaved{File: file, Dir: c.Unit.Dir}
		}
	}
	switch {
	case result.Code == 0:
		end.Status = folder.Applied
	case session.IsLocked(result):
		end.Status = folder.Ready
	}
	err = a.note(end)
	a.mu.Lock()
	defer a.mu.Unlock()
	a.results[c.Unit] = result
	if err != nil {
		a.refusals[c.Unit] = err
	}
	return session.Ended(result)
}

// retry ends this run for the unit, since a saved plan cannot be applied twice. Each run of Terragrunt counts its
// attempts anew, so it is first shown the failure once for each earlier attempt. It then keeps to max_attempts itself,
// and waits one more sleep_interval_sec before each retry.
func (a *application) retry(u *estate.Unit, failure standin.Result) standin.Result {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.repeats[u]++
	if !a.isRetried(u) {
		return standin.Result{Code: failure.Code, Stderr: failure.Stderr}
	}
	return standin.Refusal("the unit is planned again before it is retried")
}

func (a *application) isRetried(u *estate.Unit) bool {
	return a.repeats[u] > a.record.Unit(u.Path).Retries
}

// hear prints each resource as it starts and as it ends.
func (a *application) hear(u *estate.Unit, event progress.Event) {
	if a.record.Unit(u.Path).IsSensitive {
		event.Address = effect.WithoutKeys(event.Address)
	}
	a.session.Say("  %s: %s: %s", u.Path, event.Address, event.Text)
}

// prepare checks that the plan is fresh, and gives the cache what the review carries. It returns the variables that
// have a new value in every run. The plan holds their values, and OpenTofu would refuse others.
func (a *application) prepare(c *session.Call) (renewed []string, err error) {
	if err := cmp.Or(c.Unpack(), c.HoldProviders()); err != nil {
		return nil, err
	}
	// Several plans have had their states read before the first was applied, and each engine reads its own again.
	now, err := checkFresh(c, len(a.units) == 1)
	for name, digest := range now.Parts[fingerprint.Input] {
		if digest == fingerprint.Open || c.Entry().Fingerprint.Parts[fingerprint.Input][name] == fingerprint.Open {
			renewed = append(renewed, "TF_VAR_"+name)
		}
	}
	return renewed, err
}

// start reports whether the engine may start, and has then saved that. None starts after another unit has failed.
func (a *application) start(c *session.Call, refusal error) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	isStopped := a.session.Ctx.Err() != nil || len(a.refusals) > 0
	for u, result := range a.results {
		isStopped = isStopped || u != c.Unit && result.Code != 0
	}
	if refusal == nil && isStopped {
		return false
	}
	if refusal == nil {
		refusal = a.note(decide.Started{Path: c.Unit.Path})
	}
	if _, isRetry := a.results[c.Unit]; refusal != nil && !isRetry {
		a.refusals[c.Unit] = refusal
	}
	if refusal == nil {
		a.session.Say("Applying %s: %s", c.Unit.Path, pages.Counts(a.record.Unit(c.Unit.Path).Changes))
	}
	return refusal == nil
}

// applyArgs applies only the reviewed plan, whatever file the unit's extra_arguments name.
// Terragrunt gives a saved plan no variable, and an encrypted one may need those for its key.
func applyArgs(c *session.Call, planFile string) ([]string, error) {
	parsed, args := engine.ParseArgs(c.Args), []string{"apply"}
	planner, err := c.Describe().Planner()
	args = append(args, engine.ParseArgs(planner.Vars).ToDecrypt(planFile)...)
	// A plan names its local state, which in another checkout is another file.
	if file := c.Describe().Location().File; file != "" && file != c.Entry().StateFile && parsed.Value("state") == "" {
		args = append(args, "-state="+file)
	}
	for i, word := range c.Args {
		isValue := slices.ContainsFunc(parsed.Flags, func(flag engine.Flag) bool { return flag.Index == i })
		if isValue || strings.HasPrefix(word, "-") {
			args = append(args, word)
		}
	}
	return append(args, planFile), err
}

// conclude believes the engine about what was applied, and Terragrunt only about why something was not.
func (a *application) conclude(report terragrunt.Report, runErr error) error {
	var failures, others []error
	retries := 0
	for _, u := range a.units {
		outcome := report.Units[u.Path]
		result, isStarted := a.results[u]
		switch {
		case a.refusals[u] != nil:
			failures = append(failures, a.refusals[u])
		case a.isRetried(u) && a.session.Ctx.Err() == nil:
			retries++
			a.session.Say("The apply of %s failed, and its errors block retries that:\n%s",
				u.Path, a.explain(u, string(result.Stderr)))
			failures = append(failures, a.note(decide.Retried{Path: u.Path}))
		case isStarted:
			failures = append(failures, a.concludeStarted(u, result, outcome))
		case runErr != nil:
		case strings.Contains(outcome.Cause, notApplied) || outcome.FollowsFailure():
			others = append(others, fmt.Errorf("%s was not applied, because another unit had failed", u.Path))
		case outcome.Failed() || report.Failed && outcome.Result == "":
			cause := strings.TrimPrefix(a.explain(u, cmp.Or(outcome.Cause, report.Mentions(u.Dir))), "unitguard: ")
			failures = append(failures, fmt.Errorf("%s was not applied: %s", u.Path, cause))
		default:
			failures = append(failures,
				fmt.Errorf("%s was not applied: an exclude or errors block made Terragrunt pass over it", u.Path))
		}
	}
	if retries > 0 { // the others have their turn in the next run
		others = nil
	}
	return cmp.Or(runErr, errors.Join(failures...), errors.Join(others...))
}

func (a *application) concludeStarted(u *estate.Unit, result standin.Result, outcome terragrunt.Outcome) error {
	isInterrupted := a.session.Ctx.Err() != nil
	switch {
	case result.Code == 0 && outcome.Failed() && !isInterrupted:
		return fmt.Errorf("%s is applied, and then a hook failed: %s", u.Path, a.explain(u, outcome.Cause))
	case result.Code == 0:
		return nil
	case session.IsLocked(result):
		return fmt.Errorf("%s was not applied, because its state is locked\n%s",
			u.Path, a.explain(u, string(result.Stderr)))
	case isInterrupted:
		return a.note(decide.Ended{Path: u.Path, Status: folder.ApplyFailed, Error: "interrupted"})
	}
	cause := a.explain(u, cmp.Or(string(result.Stderr), "the engine was killed"))
	failure := fmt.Errorf("%s failed. The full log is %s\n%s",
		u.Path, a.session.Folder.Path(folder.LogFile), cause)
	return errors.Join(failure, a.note(decide.Ended{Path: u.Path, Status: folder.ApplyFailed, Error: cause}))
}

func (a *application) explain(u *estate.Unit, cause string) string {
	return round.Explain(a.session, a.record, u, cause)
}
