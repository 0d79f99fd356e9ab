package decide

import (
	"fmt"
	"slices"

	"unitguard/internal/review/folder"
	"unitguard/internal/review/words"
)

// Draft is a round while it is being planned. It gives each unit the status that the record will give it, and so can
// say what the next unit's dependencies will be.
type Draft struct {
	record   *folder.Review
	attempts map[string]Attempt
}

// NewDraft starts a round of that review.
func NewDraft(record *folder.Review) *Draft {
	return &Draft{record: clone(record), attempts: map[string]Attempt{}}
}

// Put takes the place of any earlier attempt for the unit. It must have those of the unit's dependencies.
func (d *Draft) Put(a Attempt) {
	d.attempts[a.Path] = a
	put(d.record, classify(d.record, a))
}

// Drop takes a unit out of the round.
func (d *Draft) Drop(path string) {
	delete(d.attempts, path)
	d.record.Units = slices.DeleteFunc(d.record.Units, func(u *folder.Unit) bool { return u.Path == path })
}

// Forecast says what the unit's outputs will be once this round is applied.
func (d *Draft) Forecast(path string) Forecast {
	a, isInRound := d.attempts[path]
	switch u := d.record.Unit(path); {
	case !isInRound || destroys(d.record, u): // every dependency still stands when its dependents go
		return Forecast{Outlook: Stays}
	case u.Is(folder.Failed):
		return Forecast{Outlook: Fails}
	case a.Stage != Planned:
		return Forecast{Outlook: Open}
	}
	return a.Forecast
}

// Waits reports whether a plan that reads those outputs is only a preview.
func (d *Draft) Waits(uses map[string][]string) bool {
	direct, _ := waits(d.record, uses, true)
	return len(direct) > 0
}

// HasPendingAbove reports whether the unit will be planned again, after another is applied.
func (d *Draft) HasPendingAbove(path string) bool {
	return len(pendingAbove(d.record, d.record.Unit(path))) > 0
}

// Mock is a mock output that a plan was made from.
type Mock struct {
	Dependency string
	// IsUnread means that the dependency is disabled, or that its outputs are skipped.
	IsUnread bool
	// Exists means that the dependency has or will have the output, and IsKnown that its value can be told.
	Exists, IsKnown bool
	// ExtraKeys lists those that the mock has, and the real output lacks.
	ExtraKeys []string
}

// WhyKept says why the mock would be applied, or is "" for one that may yet give way to a real value.
func (d *Draft) WhyKept(mock Mock) string {
	_, isInRound := d.attempts[mock.Dependency]
	switch {
	case mock.IsUnread:
		return "that dependency is disabled or skipped. If that is meant, put `# unitguard:allow applied_mock` in the " +
			"unit's file"
	case d.Forecast(mock.Dependency).IsUnplanned(), mock.Exists && !mock.IsKnown:
		return ""
	case mock.Exists:
		return "deep_map_only adds keys that the real output lacks: " + words.Some(mock.ExtraKeys) +
			". Take them out of mock_outputs"
	case isInRound:
		return fmt.Sprintf("the plan of %s shows that it will have no such output", mock.Dependency)
	}
	return fmt.Sprintf("this review does not apply %s. Take that unit into the review, or apply it first", mock.Dependency)
}
