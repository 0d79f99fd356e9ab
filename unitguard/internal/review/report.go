package review

import (
	"fmt"
	"html"
	"regexp"
	"strings"
	"text/tabwriter"
)

func (c Changes) counts() string {
	text := fmt.Sprintf("%d to add, %d to change, %d to destroy", c.Add, c.Change, c.Destroy)
	if c.Other > 0 {
		text += fmt.Sprintf(", %d to move, import or forget", c.Other)
	}
	if c.Add+c.Change+c.Destroy+c.Other == 0 {
		return "only outputs change"
	}
	return text
}

// details returns a unit's lines. Every name from a plan or a path goes through quote.
func (u Unit) details(quote func(string) string) []string {
	switch {
	case u.Applied:
		return []string{"applied"}
	case u.Status == Waiting:
		var names []string
		for _, name := range u.WaitsFor {
			names = append(names, quote(name))
		}
		return []string{"for " + strings.Join(names, ", ")}
	case u.Status != Ready:
		return []string{""}
	}
	lines := []string{u.Changes.counts()}
	for _, address := range u.Changes.Replaces {
		lines = append(lines, "replaces "+quote(address))
	}
	for _, address := range u.Changes.Destroys {
		lines = append(lines, "destroys "+quote(address))
	}
	return lines
}

// Table is the summary for a terminal.
func (r *Review) Table() string {
	var cells, text strings.Builder
	table := tabwriter.NewWriter(&cells, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "unit\tstatus\tplan")
	for _, unit := range r.Units {
		details := unit.details(func(name string) string { return name })
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", unit.Path, unit.Status, strings.Join(details, "\n\t\t"))
	}
	_ = table.Flush()
	for line := range strings.Lines(cells.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	for _, unit := range r.Units {
		if unit.Status == Failed {
			fmt.Fprintf(&text, "\n%s failed:\n  %s\n", unit.Path, strings.ReplaceAll(unit.Error, "\n", "\n  "))
		}
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(&text, "\n%s\n", warning)
	}
	return text.String()
}

func (r *Review) markdown() string {
	var text strings.Builder
	title := "Plan"
	if r.Teardown {
		title = "Teardown"
	}
	fmt.Fprintf(&text, "### %s\n\n| Unit | Status | Plan |\n|---|---|---|\n", title)
	for _, unit := range r.Units {
		fmt.Fprintf(&text, "| %s | %s | %s |\n", code(unit.Path), unit.Status, strings.Join(unit.details(code), "<br>"))
	}
	for _, unit := range r.Units {
		if unit.Error == "" {
			continue
		}
		what := "failed"
		if unit.Status == Waiting {
			what = "cannot be planned yet"
		}
		fmt.Fprintf(&text, "\n%s %s:\n\n<pre>%s</pre>\n", code(unit.Path), what, html.EscapeString(unit.Error))
	}
	for _, warning := range r.Warnings {
		fmt.Fprintf(&text, "\n<pre>%s</pre>\n", html.EscapeString(warning))
	}
	return text.String()
}

// An underscore inside a word means nothing to Markdown.
var markup = regexp.MustCompile(`[^\pL\pN ./_-]|\b_+|_+\b`)

// code keeps text as text in a table's cell, where a backtick or a bar would end a code span.
func code(text string) string {
	return "<code>" + markup.ReplaceAllStringFunc(text, func(found string) (entities string) {
		for _, c := range found {
			entities += fmt.Sprintf("&#%d;", c)
		}
		return entities
	}) + "</code>"
}
