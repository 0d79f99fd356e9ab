// Package rules decides. Each rule is a pure function of the facts, in a file named for what it prevents.
// No message holds a value.
package rules

import (
	"maps"
	"slices"
	"strings"
)

// A rule returns what is wrong and what to do about it, or "".
type rule func(Facts) string

// RunRefusal returns a reason to stop that needs only Facts.Run, or "".
func RunRefusal(f Facts) string { return first(f, misreadPath, unorderedUnits, bypassedMirror) }

// Refusal returns the first other reason to stop the command, or "". Causes come before what follows from them.
func Refusal(f Facts) string {
	return first(f,
		leftoverArguments, throwawayState, ignoredErroredState, stateLeftBehind, droppedUnit, unexplainedFile,
		emptyModule, foreignState, upstreamDestroyedFirst, stalePlan, appliedMock, overriddenInput, garbledInput,
	)
}

func first(f Facts, rules ...rule) string {
	for _, check := range rules {
		if reason := check(f); reason != "" {
			return reason
		}
	}
	return ""
}

// Warnings returns what the user should know, although the command may go on.
func Warnings(f Facts) []string { return append(lostUpstream(f), Orphans(f)...) }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

func list(names []string) string { return strings.Join(names, ", ") }

func winner(settings []Setting) Setting {
	if len(settings) == 0 {
		return Setting{}
	}
	return settings[len(settings)-1]
}
