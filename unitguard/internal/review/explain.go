package review

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"unitguard/internal/rules"
)

var (
	logPrefix = regexp.MustCompile(`^[\d:.]+ [A-Z]+ +(\[.*?\] )?((tofu|terraform): )?`)
	// An engine quotes the source and the values around an error, and Terragrunt repeats the command line.
	quotation = regexp.MustCompile(`^(\d+: |│|├─|(\* )?Failed to execute "|Hook ".*" \(command: )`)
	wrapping  = regexp.MustCompile(`^(exit status \d+|(\d+ )?errors? occurred:|╷|╵|TIP .*|)$`)
	warning   = regexp.MustCompile(`(?m)unitguard: (.*: warning: .*)$`)
)

const (
	maxErrorLines = 20
	// Hiding shorter text would hide ordinary words, and show by the gaps what it was.
	minSecret = 4
)

// explain cuts a failure down to its cause.
func (r *Review) explain(text string) string {
	var lines []string
	for line := range strings.Lines(r.redact(text)) {
		line = strings.TrimSpace(strings.TrimPrefix(logPrefix.ReplaceAllString(line, ""), "│"))
		if !quotation.MatchString(line) && !wrapping.MatchString(line) && !warning.MatchString(line) &&
			!slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if first := slices.IndexFunc(lines, func(line string) bool {
		return strings.HasPrefix(line, "Error: ") || strings.HasPrefix(line, "unitguard: ")
	}); first >= 0 {
		lines = lines[first:]
	} else {
		lines = lines[max(0, len(lines)-maxErrorLines/4):]
	}
	return strings.Join(lines[:min(len(lines), maxErrorLines)], "\n")
}

// redact hides known secrets, also where the engine has wrapped one across lines, and drops control characters.
func (r *Review) redact(text string) string {
	secrets := slices.Clone(r.secrets)
	for name, value := range r.invocation().Env {
		if strings.HasPrefix(name, "TF_VAR_") && len(value) >= 2*minSecret {
			secrets = append(secrets, value)
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, secret := range slices.Compact(secrets) {
		if words := strings.Fields(regexp.QuoteMeta(secret)); len(strings.TrimSpace(secret)) >= minSecret {
			text = regexp.MustCompile(strings.Join(words, `(?:\s|\\n)+`)).ReplaceAllLiteralString(text, "(sensitive)")
		}
	}
	return strings.Map(func(c rune) rune {
		if c != '\n' && unicode.IsControl(c) {
			return ' '
		}
		return c
	}, text)
}

// learnSecrets reads the sensitive outputs of a unit that has no plan in this round.
func (r *Review) learnSecrets(path string) {
	printed, _ := r.askUnit(path, "output", "-json") // with no outputs it has passed on no secret
	var outputs map[string]struct {
		Sensitive bool
		Value     any
	}
	_, object, _ := strings.Cut(string(printed), "{")
	_ = json.NewDecoder(strings.NewReader("{" + object)).Decode(&outputs)
	for _, output := range outputs {
		if output.Sensitive {
			r.secrets = append(r.secrets, rules.Texts(output.Value)...)
		}
	}
}
