package review

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/engine"
)

// outcome is one entry of Terragrunt's run report.
type outcome struct{ Name, Result, Cause string }

const noUnit = "there is no unit to plan: check the current folder, and any filter"

// Plan plans the units that wait, or all of them in a new review, and saves the result.
func (r *Review) Plan() (err error) {
	if given := r.invocation().Flags("working-dir", "out-dir", "json-out-dir", "report-file"); len(given) > 0 {
		return fmt.Errorf("%s cannot be passed on: unitguard plans the current folder into --out", given[0])
	}
	scratch := r.path(scratchDir)
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()

	// Finding the order takes as long as a small plan, so it runs beside the plans.
	early := make(chan []component, 1)
	go func() {
		components, _ := r.find() // asked again below
		early <- components
	}()
	outcomes, log, err := r.planAll()
	components := <-early
	if err != nil {
		return err
	}
	isStack := func(c component) bool { return c.Type == "stack" }
	if len(components) == 0 || slices.ContainsFunc(components, isStack) { // its units have just been generated
		if components, err = r.find(); err != nil {
			return err
		}
	}
	r.HasStacks = r.HasStacks || slices.ContainsFunc(components, isStack)

	units := slices.DeleteFunc(components, isStack)
	results, err := r.byPath(units, outcomes)
	if err != nil {
		return err
	}
	r.Warnings = r.leaveOut(units, results)
	if len(results) == 0 {
		return errors.New(strings.Join(append([]string{noUnit}, r.Warnings...), "\n"))
	}
	round, err := r.gather(r.withHiddenEdges(units, results), results, log)
	if err != nil {
		return err
	}
	if err := r.record(round); err != nil {
		return err
	}
	for _, match := range warning.FindAllStringSubmatch(log, -1) {
		r.Warnings = append(r.Warnings, r.redact(match[1]))
	}
	slices.Sort(r.Warnings)
	r.Warnings = slices.Compact(r.Warnings)
	return r.save()
}

// filters adds the units that wait to what the user chose. Any other unit that gets planned is ignored.
func (r *Review) filters() (flags []string) {
	if own := r.invocation().Env["TG_FILTER"]; own != "" && len(r.Units) == 0 {
		flags = append(flags, "--filter="+own)
	}
	for _, path := range r.With(Waiting) {
		flags = append(flags, "--filter={./"+path+"}")
	}
	return flags
}

func (r *Review) planAll() (outcomes []outcome, log string, err error) {
	own, engineArgs := r.Args, []string{}
	if end := slices.Index(own, "--"); end >= 0 {
		own, engineArgs = own[:end], own[end+1:]
	}
	if r.Teardown {
		engineArgs = append([]string{"-destroy"}, engineArgs...)
	} else if engine.ParseArgs(engineArgs).On("destroy") {
		return nil, "", errors.New("use --destroy, so that the plans are applied in reverse")
	}
	report, plans := r.path(scratchDir, "report.json"), r.path(scratchDir, "json")
	progress := func() string {
		count := 0
		_ = filepath.WalkDir(plans, func(path string, _ fs.DirEntry, _ error) error {
			count += strings.Count(filepath.Base(path), "tfplan.json")
			return nil
		})
		return fmt.Sprintf("planning: %d done", count)
	}
	log, err = r.run(progress, slices.Concat([]string{
		"run", "--all", "--queue-ignore-errors", "--out-dir=" + r.path(scratchDir, plansDir), "--json-out-dir=" + plans,
		"--report-file=" + report, "--report-format=json",
	}, own, r.filters(), []string{"--", "plan"}, engineArgs)...)
	if errors.Is(err, errInterrupted) {
		return nil, "", errInterrupted
	}
	if err := engine.ReadJSON(report, &outcomes); err != nil {
		return nil, "", err
	}
	switch {
	case len(outcomes) > 0:
		return outcomes, log, nil
	case err != nil:
		return nil, "", fmt.Errorf("terragrunt could not plan: %s", cmp.Or(r.explain(log), err.Error()))
	}
	return nil, "", errors.New(noUnit)
}

// record puts a round's results in place of what the review said of those units before.
func (r *Review) record(round []planned) error {
	isNew := len(r.Units) == 0
	for i, unit := range classify(round, r.Teardown) {
		r.Outputs[unit.Path] = round[i].outputs
		if unit.Status == Ready {
			if err := r.keep(unit.Path); err != nil {
				return err
			}
			for _, addresses := range [][]string{unit.Changes.Destroys, unit.Changes.Replaces} {
				for i := range addresses {
					if name, key, hasKey := strings.Cut(addresses[i], "["); hasKey {
						addresses[i] = name + "[" + r.redact(key)
					}
				}
			}
		}
		if isNew {
			r.Units = append(r.Units, unit)
		} else {
			r.Units[slices.IndexFunc(r.Units, func(u Unit) bool { return u.Path == unit.Path })] = unit
		}
	}
	if isNew && r.Teardown {
		slices.Reverse(r.Units)
	}
	return nil
}
