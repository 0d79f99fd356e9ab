package review

import (
	"html"
	"strings"
	"testing"
)

func TestTextStaysTextInMarkdown(t *testing.T) {
	const address = "random_id.x[\"a|b` <img> *c* _d_ [e](f) @g \\\n\"]"
	r := Review{Units: []Unit{
		{Path: "app", Status: Ready, Changes: &Changes{Destroy: 1, Destroys: []string{address}}},
		{Path: "db", Status: Failed, Error: "</pre><script>"},
	}}
	text := r.markdown()
	_, cell, _ := strings.Cut(text, "destroys <code>")
	cell, _, _ = strings.Cut(cell, "</code>")
	if html.UnescapeString(cell) != address || strings.ContainsAny(cell, "|`<*[@\\\n") || strings.Contains(cell, "_d_") {
		t.Errorf("the address is written as %s", cell)
	}
	if !strings.HasPrefix(cell, "random_id.x") || strings.Contains(text, "<script>") {
		t.Error(text)
	}
}

func TestErrorsShowNoSecret(t *testing.T) {
	r := Review{secrets: []string{"open sesame", "no"}}
	got := r.explain(`error occurred:

* Failed to execute "tofu plan -var=password=hunter2" in ./app
  Error: Bad token

    on provider.tf line 2:
     2:   token = "hunter2"
      ├────────────────
      │ var.token is "hunter2"

  The server does not know open
  sesame.

  exit status 1`)
	if want := "Error: Bad token\non provider.tf line 2:\nThe server does not know (sensitive)."; got != want {
		t.Errorf("got %q", got)
	}
}
