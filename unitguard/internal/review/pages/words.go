package pages

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/fingerprint"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/words"
)

// Counts says in one line what a plan does.
func Counts(c *effect.Changes) string {
	switch {
	case c.None():
		return "no change"
	case c.Add+c.Change+c.Destroy+c.Other+len(c.Invokes) == 0:
		return "only outputs change"
	}
	text := fmt.Sprintf("%d to add, %d to change, %d to destroy", c.Add, c.Change, c.Destroy)
	others := [][]string{c.Imports, c.Moves, c.Forgets, c.Refreshes}
	for i, verb := range []string{"import", "move", "forget", "refresh"} {
		if len(others[i]) > 0 {
			text += fmt.Sprintf(", %d to %s", len(others[i]), verb)
		}
	}
	if c.Other > 0 && len(slices.Concat(others...)) == 0 { // a review of format 1 has only the count
		text += fmt.Sprintf(", %d to move, import or forget", c.Other)
	}
	if len(c.Invokes) > 0 {
		text += ", " + count(len(c.Invokes), "action") + " to run"
	}
	return text
}

// shown returns the unit's plan or its preview, and an empty one if it has neither.
func shown(u *folder.Unit) *effect.Changes { return cmp.Or(u.Changes, u.Preview, &effect.Changes{}) }

func (s style) verbs(verb string, addresses []string) (lines []string) {
	for _, address := range addresses {
		lines = append(lines, verb+" "+s.name(address))
	}
	return lines
}

// losses lists what leaves the unit's state.
func (s style) losses(c *effect.Changes) []string {
	return slices.Concat(s.verbs("destroys", c.Destroys), s.verbs("replaces", c.Replaces), s.verbs("forgets", c.Forgets))
}

func (s style) others(c *effect.Changes) []string {
	return slices.Concat(s.verbs("changes", c.Updates), s.verbs("moves", c.Moves), s.verbs("imports", c.Imports),
		s.verbs("refreshes", c.Refreshes), s.verbs("runs", c.Invokes))
}

// headline returns the first lines about a unit.
func (s style) headline(u *folder.Unit) []string {
	switch {
	case u.Is(folder.Applied):
		return []string{"applied: " + Counts(shown(u))}
	case u.Is(folder.Waiting):
		return slices.Concat([]string{s.waitsFor(u)}, s.previewLines(u), s.protected(u))
	case u.Status == folder.Ready:
		return []string{Counts(u.Changes)}
	case hasDropped(u):
		return []string{"no change, although its preview had some"}
	}
	return nil
}

// hasDropped reports whether the unit's final plan is empty, and its preview was not.
func hasDropped(u *folder.Unit) bool { return u.Is(folder.Unchanged) && len(u.Surprises) > 0 }

// scope says how many units --since left out.
func (s style) scope(r *folder.Review) string {
	if r.Since == "" || r.Error != "" {
		return ""
	}
	chosen, others := "These units follow from", fmt.Sprintf(" %d units were not planned.", len(r.Unplanned))
	if len(r.Units) == 0 {
		chosen = "No unit is touched by"
	}
	switch len(r.Unplanned) {
	case 0:
		others = ""
	case 1:
		others = " 1 unit was not planned."
	}
	return fmt.Sprintf("%s the changes since %s.%s", chosen, s.name(r.Since), others)
}

// Totals is the first line of a page, and then all that is lost.
func Totals(r *folder.Review) string {
	return paragraphs(totals(r), strings.Join(terminal.allLosses(r), "\n")) + "\n"
}

// NewEachTime says why the review's id is another with each plan, or is "".
func NewEachTime(r *folder.Review) string { return terminal.newEachTime(r) }

func (s style) newEachTime(r *folder.Review) string {
	var attributes []string
	for _, path := range r.Pending() {
		for _, attribute := range r.Unit(path).NewEachTime {
			attributes = append(attributes, attribute+" in "+path)
		}
	}
	if len(attributes) == 0 {
		return ""
	}
	return "Each new plan of this change gets another id, because these are made from plantimestamp(), or from " +
		"timestamp(), uuid() or bcrypt() in a unit's inputs: " + s.names(attributes) + ". Apply this very review, or " +
		"call timestamp() in the module instead, which no plan shows."
}

func totals(r *folder.Review) string {
	var sum effect.Changes
	units, previews := map[string]int{}, ""
	for _, u := range r.Units {
		c := shown(u)
		sum.Add += c.Add
		sum.Change += c.Change
		sum.Destroy += c.Destroy
		sum.Other += c.Other
		sum.Outputs, sum.Refreshes = append(sum.Outputs, c.Outputs...), append(sum.Refreshes, c.Refreshes...)
		sum.Imports, sum.Moves = append(sum.Imports, c.Imports...), append(sum.Moves, c.Moves...)
		sum.Forgets, sum.Invokes = append(sum.Forgets, c.Forgets...), append(sum.Invokes, c.Invokes...)
		units[status(u)]++
		if u.Preview != nil && !u.Preview.None() {
			previews = ", previews included"
		}
	}
	var parts []string
	for _, name := range []string{"failed", "applied", "ready", "waiting", "unchanged"} {
		if units[name] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", units[name], name))
		}
	}
	switch {
	case len(parts) == 0 && r.Error != "":
		return title(r) + ": failed."
	case len(parts) == 0:
		return title(r) + ": nothing to do."
	case r.Error != "" || units["failed"] > 0:
		return fmt.Sprintf("%s: failed. Units: %s.", title(r), strings.Join(parts, ", "))
	}
	return fmt.Sprintf("%s: %s%s. Units: %s.", title(r), Counts(&sum), previews, strings.Join(parts, ", "))
}

// unplannable gives the error of each waiting unit that has no preview.
func (s style) unplannable(r *folder.Review, block func(string) string) []string {
	return s.byError(
		r,
		func(u *folder.Unit) bool { return u.Is(folder.Waiting) && u.Error != "" },
		"cannot be planned yet",
		block,
	)
}

// Progress says what an apply that has stopped has done so far.
func Progress(r *folder.Review) string {
	switch applied := r.With(folder.Applied); {
	case len(applied) > 0:
		return "These units are applied: " + terminal.names(applied) + "."
	case r.HasBegun():
		return "The review is not applied in full."
	}
	return "Nothing was applied."
}

func title(r *folder.Review) string {
	if r.Teardown {
		return "Teardown"
	}
	return "Plan"
}

func status(u *folder.Unit) string {
	if u.Is(folder.Applied) {
		return string(u.Status)
	}
	return string(u.Status.Published())
}

// remarks counts what the engine has said beside its changes.
func remarks(u *folder.Unit) (lines []string) {
	if len(u.Warnings) > 0 {
		lines = append(lines, count(len(u.Warnings), "warning"))
	}
	if u.Drift != "" {
		lines = append(lines, "objects have changed outside")
	}
	return lines
}

func hasFailed(u *folder.Unit) bool { return u.Status.Published() == folder.Failed }

func failure(u *folder.Unit) string {
	if u.Is(folder.Applying) {
		return "Its apply was started, and has not been seen to end."
	}
	return u.Error
}

// identity gives the review's id, and says what it was planned from.
func (s style) identity(r *folder.Review) string {
	if r.ID == "" {
		return ""
	}
	text := "This is review " + s.name(r.ID)
	if r.Folder != "" && r.Folder != "." && !filepath.IsAbs(r.Folder) {
		text += ", for " + s.name(r.Folder)
	}
	if r.Commit != "" {
		text += ", of commit " + s.name(fmt.Sprintf("%.12s", r.Commit))
	}
	if r.Uncommitted {
		text += " and uncommitted changes"
	}
	var engines []string
	for _, u := range r.Units {
		if engine := u.Fingerprint.Text(fingerprint.Engine); engine != "" {
			engines = append(engines, engine)
		}
	}
	if len(engines) > 0 {
		text += ", planned with " + s.names(words.Set(engines))
	}
	return text + "."
}

// workspace names one that is not the default.
func (s style) workspace(u *folder.Unit) []string {
	name := u.Fingerprint.Text(fingerprint.Workspace)
	if name == "" || name == "default" {
		return nil
	}
	return []string{"in the workspace " + s.name(name)}
}
