package pages

import (
	"fmt"
	"slices"
	"strings"

	"unitguard/internal/review/folder"
)

// limits is in the order of cutting. diff counts bytes for each unit, and the others count items.
type limits struct{ diff, sections, notes, losses int }

// Review returns review.md.
func Review(r *folder.Review) string {
	var l limits
	page := markdown.page(r)
	return fit(func() string { return page(l) }, &l.diff, &l.sections, &l.notes, &l.losses)
}

// Show returns the same for a terminal, uncut.
func Show(r *folder.Review) string {
	return terminal.page(r)(limits{unlimited, unlimited, unlimited, unlimited})
}

// ShowUnit returns one unit's part of it.
func ShowUnit(u *folder.Unit) string {
	text := terminal.unit(u, unlimited)
	if hasFailed(u) {
		text = paragraphs(strings.TrimSpace(text), failure(u))
	}
	return strings.TrimSpace(text) + "\n"
}

// manyUnchanged is the number of unchanged units above which a page only counts them.
const manyUnchanged = 10

func (s style) allLosses(r *folder.Review) (losses []string) {
	for _, u := range r.Units {
		note := map[string]string{"waiting": " (preview)", "applied": " (applied)"}[status(u)]
		for _, loss := range s.losses(shown(u)) {
			losses = append(losses, "- "+s.name(u.Path)+" "+loss+note)
		}
	}
	return losses
}

// isQuiet reports whether there is nothing to say of a unit but that it is unchanged.
func isQuiet(u *folder.Unit) bool {
	return u.Is(folder.Unchanged) && len(remarks(u)) == 0 && !hasDropped(u)
}

// unchanged names those units, and folds many of them away under their count.
func (s style) unchanged(r *folder.Review, limit int) string {
	var names []string
	for _, u := range r.Units {
		switch {
		case isQuiet(u) && u.Reason != "":
			names = append(names, s.name(u.Path)+" ("+s.name(u.Reason)+")")
		case isQuiet(u):
			names = append(names, s.name(u.Path))
		}
	}
	text := strings.Join(first(names, limit, "and %d more"), ", ") + "."
	switch {
	case len(names) > manyUnchanged:
		return s.section(fmt.Sprintf("%d units are unchanged", len(names)), text)
	case len(names) > 0:
		return "Unchanged: " + text
	}
	return ""
}

func (s style) page(r *folder.Review) func(limits) string {
	changed := slices.DeleteFunc(slices.Clone(r.Units), func(u *folder.Unit) bool {
		return isQuiet(u) || hasFailed(u) && u.Diff == "" && u.Reason == ""
	})
	losses, notes, notices := s.allLosses(r), s.notes(r, s.block), s.blocks(withoutRepeats(r.Notices))
	top := []string{s.strong(totals(r)), s.identity(r)}
	explanations := []string{s.newEachTime(r), s.previews(r), s.plannedAgain(r), s.scope(r)}

	return func(l limits) string {
		parts := slices.Concat(top, first(notices, l.losses, "%d more warnings are cut."))
		if len(losses) > 0 {
			parts = append(parts, "Destroyed, replaced or forgotten:",
				strings.Join(first(losses, l.losses, "- %d more are cut."), "\n"))
		}
		if l.diff != unlimited {
			parts = append(parts, "This page is too long for a comment, so parts of it are cut. `unitguard show` prints all.")
		}
		parts = slices.Concat(parts, explanations, first(notes, l.notes, "%d more failures and warnings are cut."))
		for _, u := range changed[:min(len(changed), l.sections)] {
			parts = append(parts, s.unit(u, l.diff))
		}
		if len(changed) > l.sections {
			parts = append(parts, fmt.Sprintf("The sections of %d more units are cut.", len(changed)-l.sections))
		}
		names := unlimited
		if l.diff != unlimited { // their names are worth less than any diff
			names = 20
		}
		return paragraphs(append(parts, s.unchanged(r, names))...) + "\n"
	}
}

func (s style) unit(u *folder.Unit, limit int) string {
	title := s.name(u.Path) + ": " + status(u)
	switch lines := s.headline(u); {
	case u.Is(folder.Applied):
		title = fmt.Sprintf("%s: applied in round %d, %s", s.name(u.Path), max(u.Round, 1), Counts(shown(u)))
	case u.Status == folder.Waiting:
		title += " " + strings.Join(lines, "; ")
	case len(lines) > 0:
		title += ", " + lines[0]
	}

	title = strings.Join(slices.Concat([]string{title}, s.workspace(u), remarks(u)), ", ")
	var body []string
	if u.Reason != "" {
		body = append(body, "It is here because "+s.name(u.Reason)+".")
	}
	if len(u.Surprises) > 0 && u.Is(folder.Ready, folder.Unchanged) {
		body = append(body, "This plan differs from what was reviewed:", s.cut(strings.Join(u.Surprises, "\n"), limit))
	}
	if u.Is(folder.Ready) && u.Approval == folder.AsPreviewed {
		body = append(body, "This plan does what its preview showed.")
	}
	switch {
	case u.Status != folder.Waiting:
	case u.Preview == nil:
		body = append(body, "There is no preview, because it cannot be planned yet:", s.cut(u.Error, limit))
	default:
		body = append(body, s.substitutes(u)...)
	}
	for _, warning := range u.Warnings {
		body = append(body, s.cut(warning, limit))
	}
	if u.Drift != "" {
		body = append(body, "Objects have changed outside the engine:", s.cut(u.Drift, limit))
	}
	if u.Drift != "" && u.Diff != "" {
		body = append(body, "The plan is:")
	}
	return s.section(title, paragraphs(append(body, s.cut(u.Diff, limit))...))
}

// cut returns the whole lines that fit the limit, as a block.
func (s style) cut(text string, limit int) string {
	if len(text) <= limit && text != "" {
		return s.block(text)
	} else if text == "" {
		return ""
	}
	end := strings.LastIndexByte(text[:limit], '\n')
	note := fmt.Sprintf("Cut here: %s more.", count(strings.Count(text[end+1:], "\n")+1, "line"))
	return paragraphs(s.cut(text[:max(end, 0)], limit), note)
}
