// Package pages writes a review for people: as Markdown for a pull request, and as text for a terminal.
package pages

import (
	"fmt"
	"html"
	"math"
	"sort"
	"strings"

	"unitguard/internal/lazy"
)

// MaxLength fits a comment on GitHub, with room for what the pipeline adds. It is counted in bytes.
const MaxLength = 65536 - 8192

const unlimited = math.MaxInt

// style says how text from a plan or a path is kept as text.
type style struct {
	name    func(text string) string
	block   func(text string) string
	strong  func(text string) string
	section func(title, body string) string
}

var markdown = style{
	name:   Code,
	block:  fenced,
	strong: func(text string) string { return "**" + text + "**" },
	section: func(title, body string) string {
		return "<details><summary>" + title + "</summary>\n\n" + body + "\n\n</details>"
	},
}

var terminal = style{
	name:    func(text string) string { return text },
	block:   func(text string) string { return text },
	strong:  func(text string) string { return text },
	section: func(title, body string) string { return "=== " + title + "\n\n" + body },
}

var (
	// An underscore inside a word means nothing to Markdown.
	markup    = lazy.Regexp(`[^\pL\pN ./_-]|\b_+|_+\b`)
	backticks = lazy.Regexp("`{3,}")
)

// Code keeps text as text in a table's cell, where a backtick or a bar would end a code span.
func Code(text string) string {
	return "<code>" + markup().ReplaceAllStringFunc(text, func(found string) (entities string) {
		for _, c := range found {
			entities += fmt.Sprintf("&#%d;", c)
		}
		return entities
	}) + "</code>"
}

func fenced(text string) string {
	fence := "```"
	for _, run := range backticks().FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "text\n" + text + "\n" + fence
}

// Preformatted keeps the lines of a text, and lets none of it be markup.
func Preformatted(text string) string { return "<pre>" + html.EscapeString(text) + "</pre>" }

func (s style) names(texts []string) string {
	const most = 20
	var names []string
	for _, text := range texts[:min(len(texts), most)] {
		names = append(names, s.name(text))
	}
	if len(texts) > most {
		names = append(names, fmt.Sprintf("and %d more", len(texts)-most))
	}
	return strings.Join(names, ", ")
}

func (s style) blocks(texts []string) (blocks []string) {
	for _, text := range texts {
		blocks = append(blocks, s.block(text))
	}
	return blocks
}

// fit lowers each limit in turn, as little as it can, until the page is short enough.
func fit(render func() string, limits ...*int) string {
	for _, limit := range limits {
		*limit = unlimited
	}
	page := render()
	for _, limit := range limits {
		if len(page) > MaxLength {
			*limit = sort.Search(MaxLength, func(n int) bool {
				*limit = n + 1
				return len(render()) > MaxLength
			})
			page = render()
		}
	}
	return page
}

// first returns no more than limit items, and then says how many are cut.
func first(items []string, limit int, cut string) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf(cut, len(items)-limit))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func paragraphs(parts ...string) string {
	var text []string
	for _, part := range parts {
		if part != "" {
			text = append(text, part)
		}
	}
	return strings.Join(text, "\n\n")
}
