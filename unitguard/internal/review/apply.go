package review

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
)

// Apply applies the ready plans one by one, in the review's order, and stops at the first that fails.
func (r *Review) Apply() error {
	if failed := r.With(Failed); len(failed) > 0 {
		return fmt.Errorf("%s failed, so nothing was applied; mend it and plan again", failed[0])
	}
	if r.HasStacks && len(r.With(Ready)) > 0 { // this may be another checkout
		flags := r.invocation().Flags("feature", "experiment", "experiment-mode", "source-map", "no-cas")
		if _, err := r.ask(append([]string{"stack", "generate"}, flags...)...); err != nil {
			return err
		}
	}
	for _, path := range r.With(Ready) {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("there is no unit %s here; apply from the folder that was planned", path)
		}
		if digest, err := r.digest(path); err != nil || digest != r.Digests[path] {
			return fmt.Errorf("the plan for %s is missing, or is not the one that was shown; plan again", path)
		}
	}
	for i := range r.Units {
		if r.Units[i].Status == Ready {
			if err := errors.Join(r.applyUnit(&r.Units[i]), r.save()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Review) applyUnit(unit *Unit) error {
	fmt.Fprintf(os.Stderr, "Applying %s: %s\n", unit.Path, unit.Changes.counts())
	progress := func() string { return "applying " + unit.Path }
	log, err := r.run(progress, r.unitCommand(unit.Path, "apply", "-input=false", r.planFile(unit.Path))...)
	if err == nil {
		unit.Status, unit.Applied = Unchanged, true
		return os.Remove(r.planFile(unit.Path))
	}
	if unit.Status, unit.Error = Failed, "interrupted"; errors.Is(err, errInterrupted) {
		return errInterrupted
	}
	components, _ := r.find() // only to hide more
	if i := slices.IndexFunc(components, func(c component) bool { return c.Path == unit.Path }); i >= 0 {
		for _, upstream := range upstreamOf(components[i], components) {
			r.learnSecrets(upstream)
		}
	}
	unit.Error = cmp.Or(r.explain(log), err.Error())
	if refusal, refused := strings.CutPrefix(unit.Error, "unitguard: "); refused { // the engine did not start
		unit.Status, unit.Error = Ready, ""
		refusal, _, _ = strings.Cut(refusal, "\n")
		return errors.New(refusal)
	}
	return fmt.Errorf("%s failed; plan again to pick up what is left. The full log is %s\n%s",
		unit.Path, r.path(logFile), unit.Error)
}
