package round

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/decide"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
)

// wiring is all that a unit sends to a plan or an apply, with the marks of the outputs that it is made from.
type wiring struct {
	unit      *estate.Unit
	reader    *dataflow.Reader
	allPassed []dataflow.Passed
	declares  func(variable string) bool
}

// wiring reads the unit with every output that its dependencies have now or will have. It runs nothing.
func (r *round) wiring(u *estate.Unit) *wiring {
	return r.wiringWith(u, func(upstream *estate.Unit) map[string]cty.Value {
		forecast := r.forecast(upstream)
		values := forecast.Final()
		for _, name := range forecast.Names() {
			if _, stays := values[name]; !stays {
				values[name] = cty.DynamicVal
			}
		}
		return values
	})
}

// wiringWith takes the outputs of each dependency that has a plan from planned.
func (r *round) wiringWith(u *estate.Unit, planned func(upstream *estate.Unit) map[string]cty.Value) *wiring {
	w := &wiring{unit: u, reader: u.Reader.Other(u.Dir), declares: r.declares(u)}
	w.reader.Answers = maps.Clone(u.Reader.Answers)
	if j := r.jobs[u]; j != nil {
		w.reader.WorkDir = j.Engine.Dir
	}
	for _, d := range u.Config.Dependencies {
		upstream := u.Estate.Unit(d.Dir)
		switch present, isRead := r.present[upstream]; {
		case r.forecast(upstream).Outlook == decide.Foreseen:
			w.reader.AssumeValues(d.Dir, planned(upstream))
		case isRead && !r.isUnplanned(upstream):
			w.reader.Assume(d.Dir, present)
		}
	}
	config, err := unitconfig.Read(u.Dir, w.reader.Context)
	if err != nil {
		config = u.Config
	}
	w.read(config)
	return w
}

func (w *wiring) read(config *unitconfig.Unit) {
	w.allPassed = slices.Concat(
		dataflow.PassedBy(config, "plan", dataflow.AnyVariable),
		dataflow.PassedBy(config, "apply", dataflow.AnyVariable),
	)
	slices.SortStableFunc(w.allPassed, func(a, b dataflow.Passed) int { return strings.Compare(a.Name, b.Name) })
}

// settle runs what the picked inputs need. What fails stays unknown.
func (w *wiring) settle(pick dataflow.Pick) {
	if config, err := w.reader.Settle(pick); err == nil {
		w.read(config)
	}
}

// declared returns the passed values that reach the engine.
func (w *wiring) declared() []dataflow.Passed {
	return slices.DeleteFunc(slices.Clone(w.allPassed), func(passed dataflow.Passed) bool {
		return passed.Variable != "" && !w.declares(passed.Variable)
	})
}

// declares takes a module that it cannot see to have every variable.
func (r *round) declares(u *estate.Unit) func(string) bool {
	if j := r.jobs[u]; j != nil && j.Module.Variables != nil {
		return declaredIn(j.Module)
	}
	if !isModuleShown(u) {
		return dataflow.AnyVariable
	}
	return declaredIn(choose.LocalModule(u))
}

// isModuleShown reports whether all of the unit's variables are declared in files on this disk.
func isModuleShown(u *estate.Unit) bool {
	_, err := os.Stat(u.Config.Module())
	files, open := u.Config.Generated()
	mayDeclare := func(file unitconfig.Generated) bool {
		text, _ := trace.Text(file.Contents)
		return engine.IsModuleFile(file.Path) && (!file.Contents.IsKnown() || strings.Contains(text, "variable"))
	}
	switch {
	case err != nil, len(u.Estate.Terragrunt.Flags("source", "source-map")) > 0: // its source is elsewhere
		return false
	case len(open) > 0, hasOwnHook(u, "before_hook", "after_hook"): // any file may be written into it
		return false
	}
	return !slices.ContainsFunc(files, mayDeclare)
}

func declaredIn(module engine.Module) func(string) bool {
	return func(name string) bool {
		_, isDeclared := module.Variables[name]
		return isDeclared
	}
}

// hasOwnHook does not count the guard's.
func hasOwnHook(u *estate.Unit, kinds ...string) bool {
	return slices.ContainsFunc(
		u.Config.All(kinds...),
		func(hook unitconfig.Block) bool { return hook.Name != "unitguard" },
	)
}

// uses reports whether the output may reach the engine. With evenUndeclared, an input that the module ignores
// counts too: Terragrunt still needs the output to exist.
func (w *wiring) uses(upstream *estate.Unit, name string, evenUndeclared bool) bool {
	is := func(other *estate.Unit, output string) bool {
		return other == upstream && (output == name || output == "")
	}
	return w.unit.Err != nil || slices.ContainsFunc(w.allPassed, func(passed dataflow.Passed) bool {
		_, marks := passed.Value.UnmarkDeep()
		return (evenUndeclared || passed.Variable == "" || w.declares(passed.Variable)) && w.from(marks, is)
	})
}

// from reports whether the marks may stand for an output that passes the test. Its name is "" if it is not known.
func (w *wiring) from(marks cty.ValueMarks, test func(upstream *estate.Unit, name string) bool) bool {
	for mark := range marks {
		switch mark := mark.(type) {
		case unitconfig.Output:
			if test(w.unit.Estate.Unit(mark.Dir), mark.Name) {
				return true
			}
		case unitconfig.Mock:
			if !mark.Unread && test(w.unit.Estate.Unit(mark.Dir), mark.Name) {
				return true
			}
		case trace.Failure:
			if mark.File && slices.ContainsFunc(w.unit.Upstream(), func(u *estate.Unit) bool { return test(u, "") }) {
				return true
			}
		}
	}
	return false
}

// secret returns what reaches the engine, with a mark on all that is made from a secret output or a decrypted file.
func (w *wiring) secret(isSecret func(upstream *estate.Unit, name string) bool) (allPassed []dataflow.Passed) {
	for _, passed := range w.declared() {
		passed.Value = dataflow.Remark(passed.Value, dataflow.Secret{}, func(marked cty.Value) bool {
			return dataflow.IsDecrypted(marked) || w.from(marked.Marks(), isSecret)
		})
		allPassed = append(allPassed, passed)
	}
	return allPassed
}
