package pages

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"unitguard/internal/review/folder"
)

// Summary returns summary.md, which holds addresses and no attribute.
func Summary(r *folder.Review) string {
	r = r.ForAnyone()
	type row struct {
		*folder.Unit
		start, losses, others []string
	}
	var rows []row
	units, folded := listed(r)
	for _, u := range units {
		start := slices.Concat(markdown.headline(u), markdown.workspace(u), remarks(u))
		if u.Reason != "" {
			start = append(start, "because "+Code(u.Reason))
		}
		rows = append(rows, row{u, start, markdown.losses(shown(u)), markdown.others(shown(u))})
	}
	notes := append(markdown.notes(r, Preformatted), markdown.unplannable(r, Preformatted)...)

	var maxOthers, maxHarmless, maxNotes, maxLosses, maxRows int
	return fit(func() string {
		var lines []string
		harmless := 0
		for _, row := range rows {
			if len(row.losses) == 0 {
				harmless++
			}
			if len(lines) < maxRows && (len(row.losses) > 0 || harmless <= maxHarmless) {
				cell := slices.Concat(row.start, first(row.losses, maxLosses, "%d more to destroy, replace or forget are cut"),
					first(row.others, maxOthers, "%d more addresses are cut"))
				lines = append(
					lines,
					fmt.Sprintf("| %s | %s | %s |", Code(row.Path), row.Status.Published(), strings.Join(cell, "<br>")),
				)
			}
		}
		parts := []string{"### " + title(r), markdown.identity(r)}
		parts = append(parts, first(markdown.blocks(withoutRepeats(r.Notices)), maxLosses, "%d more warnings are cut.")...)
		parts = append(parts, markdown.newEachTime(r), markdown.scope(r))
		if len(lines) > 0 {
			parts = append(parts, "| Unit | Status | Plan |\n|---|---|---|\n"+strings.Join(lines, "\n"))
		}
		if len(lines) < len(rows) {
			parts = append(parts, fmt.Sprintf("%d more units are cut. summary.json has them all.", len(rows)-len(lines)))
		}
		if folded > 0 {
			parts = append(parts, markdown.unchanged(r, maxHarmless))
		}
		return paragraphs(append(parts, first(notes, maxNotes, "%d more failures and warnings are cut.")...)...) + "\n"
	}, &maxOthers, &maxHarmless, &maxNotes, &maxLosses, &maxRows)
}

// listed returns the units that get a row in a table, and counts the others.
func listed(r *folder.Review) (units []*folder.Unit, folded int) {
	units = slices.DeleteFunc(slices.Clone(r.Units), isQuiet)
	if len(r.Units)-len(units) <= manyUnchanged {
		return r.Units, 0
	}
	return units, len(r.Units) - len(units)
}

// Table is the summary for a terminal.
func Table(r *folder.Review) string {
	var cells, text strings.Builder
	table := tabwriter.NewWriter(&cells, 0, 0, 3, ' ', 0)
	units, folded := listed(r)
	for i, u := range units {
		if i == 0 {
			_, _ = fmt.Fprintln(table, "unit\tstatus\tplan")
		}
		lines := []string{Counts(shown(u))}
		if !u.Is(folder.Applied) {
			lines = slices.Concat(terminal.headline(u), terminal.losses(shown(u)), remarks(u))
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", u.Path, status(u), strings.Join(lines, "\n\t\t"))
	}
	_ = table.Flush()
	for line := range strings.Lines(cells.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	if folded > 0 {
		fmt.Fprintf(&text, "%d units are unchanged.\n", folded)
	}
	parts := slices.Concat(
		withoutRepeats(r.Notices),
		[]string{strings.TrimSpace(text.String()), terminal.scope(r), terminal.newEachTime(r)},
		terminal.notes(r, terminal.block),
	)
	return paragraphs(parts...) + "\n"
}
