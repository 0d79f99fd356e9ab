// Package guard stops a run that would exit 0 with a wrong result. Each rule is in a file with its name.
// No message holds a value of the user's.
package guard

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"unitguard/internal/suggest"
)

// Severity says what a finding does to the run.
type Severity string

// The severities.
const (
	Refuses Severity = "refuses"
	Warns   Severity = "warns"
)

// Rule is one way in which a run can go wrong. Its check only reads.
type Rule struct {
	Name     string
	Severity Severity
	Commands []string
	// Reason and Remedy are for `unitguard rules`.
	Reason, Remedy string
	// Check returns an error for what it cannot tell. That counts as a finding.
	Check func(*Run) ([]Finding, error)
}

// Finding says what is wrong and what to do.
type Finding struct{ Problem, Remedy string }

func found(remedy, problem string, args ...any) []Finding {
	return []Finding{{fmt.Sprintf(problem, args...), remedy}}
}

var (
	// These commands evaluate the module.
	evaluating   = []string{"plan", "apply", "destroy", "refresh", "import"}
	everyCommand = append([]string{"init", "state"}, evaluating...)
)

// Rules lists every rule. Only the first refusal is shown, so a cause stands before what follows from it.
var Rules = []Rule{
	misreadPath, unorderedUnits, bypassedMirror, leftoverArguments, throwawayState,
	ignoredErroredState, stateLeftBehind, droppedUnit, leftoverFile, emptyModule, movedUnit,
	upstreamDestroyedFirst, stalePlan, unorderedDependency, appliedMock, overriddenInput, garbledInput,
	lostUpstream, forgottenOrphan,
}

// retired names the rules that are gone, and that a stored comment may still allow.
var retired = []string{"foreign_state", "unreadable_state"}

// Names lists those of the rules.
func Names() (names []string) {
	for _, rule := range Rules {
		names = append(names, rule.Name)
	}
	return names
}

// ErrRefused means that Check has printed why the command must not run.
var ErrRefused = errors.New("refused")

// Check repairs the cache, runs every rule, and then notes what later runs will need to know.
func Check(run *Run, output io.Writer) error {
	v := verdict{run: run, output: output}
	if !v.readWaivers() {
		return ErrRefused
	}
	// A step that writes is judged under the rule that it serves.
	writes := func(rule Rule, step func(*Run) error) []Rule {
		rule.Check = func(run *Run) ([]Finding, error) { return nil, step(run) }
		if run.WarnsOnly {
			return nil
		}
		rule.Commands = everyCommand
		return []Rule{rule}
	}
	// The cache is noted before a later rule can refuse, since Terragrunt has written its files by now.
	next := slices.Index(Names(), leftoverFile.Name) + 1
	steps := slices.Concat(writes(leftoverFile, v.repair), Rules[:next], writes(leftoverFile, rememberCache),
		Rules[next:], writes(stalePlan, rememberPlan))
	for _, step := range steps {
		if slices.Contains(step.Commands, run.Command) && v.stops(step) {
			return ErrRefused
		}
	}
	return nil
}

type verdict struct {
	run     *Run
	output  io.Writer
	allowed map[string]string
}

func (v verdict) say(warning bool, format string, args ...any) {
	if warning {
		format = "warning: " + format
	}
	_, _ = fmt.Fprintf(v.output, "unitguard: %s: %s\n", v.run.Name, fmt.Sprintf(format, args...))
}

// readWaivers reports whether the run may go on. If the unit cannot be read, each rule that needs it says so.
func (v *verdict) readWaivers() bool {
	_ = survive(func() (err error) {
		if unit, _ := v.run.Config.Unit(); unit != nil {
			v.allowed, err = unit.Waivers()
		}
		return err
	})
	valid := true
	for _, name := range slices.Sorted(maps.Keys(v.allowed)) {
		if !slices.Contains(Names(), name) && !slices.Contains(retired, name) {
			v.say(v.run.WarnsOnly, "%s allows %q, and there is no such rule.%s `unitguard rules` lists them.",
				v.allowed[name], name, suggest.Nearest(name, Names()))
			valid = false
		}
	}
	return valid || v.run.WarnsOnly
}

// survive makes a bug of the guard's an error like any other, which the user can waive. Its text may hold a value.
func survive(do func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("unitguard has met a bug of its own")
		}
	}()
	return do()
}

// stops runs a rule, prints what it found, and reports whether that ends the run.
func (v verdict) stops(rule Rule) bool {
	var findings []Finding
	err := survive(func() (err error) {
		findings, err = rule.Check(v.run)
		return err
	})
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		findings = append(findings, Finding{"cannot check this run: " + strings.TrimSuffix(cause, "."), "Fix that first."})
	}
	refuses := rule.Severity == Refuses && !v.run.WarnsOnly && v.allowed[rule.Name] == ""
	for _, finding := range findings {
		v.say(!refuses, "%s. %s [%s]", finding.Problem, finding.Remedy, rule.Name)
	}
	if refuses && len(findings) > 0 {
		v.say(false, "if you mean to do this, put this comment in the unit's file: # unitguard:allow %s", rule.Name)
	}
	return refuses && len(findings) > 0
}

func list(names []string) string { return strings.Join(names, ", ") }
