package e2e

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// A cap on lines alone would reward long ones.
func TestCoreIsReadInOneSitting(t *testing.T) {
	const maxLines, maxColumns = 540, 120
	const provider = "providers/terraform-provider-clusterconn/"
	lines := 0
	for path, text := range glob(t, "root.hcl", "provider-mirror.tfrc", "Makefile", "infrastructure/*/*/*.hcl",
		"modules/*/*.tf", provider+"*.go", provider+"internal/*/*.go") {
		if strings.HasSuffix(path, "_test.go") || strings.Contains(path, "/.") {
			continue
		}
		for line := range strings.Lines(text) {
			if lines++; utf8.RuneCountInString(strings.TrimSuffix(line, "\n")) > maxColumns {
				t.Errorf("%s has a line of more than %d columns: %s", path, maxColumns, line)
			}
		}
	}
	if lines > maxLines {
		t.Errorf("the core has %d lines, not at most %d", lines, maxLines)
	}
}

func TestRootHasTheSameHookAsUnitguardHCL(t *testing.T) {
	// Only root.hcl knows that the program may be in .tools/.
	hook := regexp.MustCompile(`(?s)(before_hook "unitguard".*concat\(\n).*?\n(.*)`)
	var hooks []string
	for _, text := range glob(t, "root.hcl", "unitguard/unitguard.hcl") {
		parts := hook.FindStringSubmatch(text)
		hooks = append(hooks, parts[1]+parts[2])
	}
	if hooks[0] != hooks[1] {
		t.Errorf("they differ:\n%s\n%s", hooks[0], hooks[1])
	}
}
