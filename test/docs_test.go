package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")

// doc runs a page's shell blocks, as written, in one shell from the current folder.
func cmdDoc(ts *testscript.TestScript, args []string) {
	wantArgs(ts, args, 1, "doc PAGE")
	page, script := ts.ReadFile(filepath.Join(repository, args[0])), ""
	for _, block := range shellBlock.FindAllStringSubmatch(page, -1) {
		script += block[1]
	}
	if script == "" {
		ts.Fatalf("%s has no shell block", args[0])
	}
	// Nobody answers a prompt.
	ts.Check(ts.Exec("env", "-u", "TG_NON_INTERACTIVE", "bash", "-e", "-o", "pipefail", "-c", script))
}

func glob(t *testing.T, patterns ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	for _, pattern := range patterns {
		paths, err := fs.Glob(os.DirFS(repository), pattern)
		if err != nil || len(paths) == 0 {
			t.Fatalf("nothing matches %s (%v)", pattern, err)
		}
		for _, path := range paths {
			data, err := os.ReadFile(filepath.Join(repository, path))
			if err != nil {
				t.Fatal(err)
			}
			files[path] = string(data)
		}
	}
	return files
}

func demoPages(t *testing.T) map[string]string {
	return glob(t, "*.md", "docs/*.md", "examples/*/README.md", "test/README.md")
}

func pages(t *testing.T) map[string]string {
	all := demoPages(t)
	if exists(repository + "/unitguard") {
		maps.Copy(all, glob(t, "unitguard/README.md", "unitguard/docs/*.md"))
	}
	return all
}

func TestTheManualIsShort(t *testing.T) {
	if words := len(strings.Fields(strings.Join(slices.Collect(maps.Values(pages(t))), " "))); words >= 8000 {
		t.Errorf("it has %d words", words)
	}
}

func TestEveryShellBlockIsRun(t *testing.T) {
	// The first file, whichever it is, may open with its doc line.
	scenarios := "\n" + strings.Join(slices.Collect(maps.Values(glob(t, "test/testdata/*/*.txtar"))), "\n")
	for page, text := range demoPages(t) {
		if shellBlock.MatchString(text) && !strings.Contains(scenarios, "\ndoc "+page+"\n") {
			t.Errorf("no scenario has the line: doc %s", page)
		}
	}
}

// zsh takes a pasted comment for arguments.
func TestNoShellBlockHasAComment(t *testing.T) {
	document, comment := regexp.MustCompile(`(?ms)<<'EOF'$.*?^EOF$`), regexp.MustCompile(`(?m)(^|\s)#.*`)
	for page, text := range pages(t) {
		for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
			if found := comment.FindString(document.ReplaceAllString(block[1], "")); found != "" {
				t.Errorf("%s has a comment in a shell block: %s", page, found)
			}
		}
	}
}

var (
	link       = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlugs = regexp.MustCompile(`[^\w -]`)
	fenced     = regexp.MustCompile("(?ms)^```.*?^```$")
)

func TestLinksLeadToFilesAndHeadings(t *testing.T) {
	all := pages(t)
	for page, text := range all {
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			anchors := []string{""}
			for _, title := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(all[target], ""), -1) {
				anchors = append(anchors, strings.ReplaceAll(notInSlugs.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			if !exists(filepath.Join(repository, target)) || !slices.Contains(anchors, anchor) {
				t.Errorf("%s has a dead link: %s", page, match[0])
			}
		}
	}
}
