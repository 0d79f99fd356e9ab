package gather

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"

	"unitguard/internal/rules"
)

func (h *Hook) project() (project rules.Project) {
	// Outside a repository, or with no git, a mark is simply unknown.
	git := func(args ...string) string {
		cmd := exec.Command("git", args...)
		cmd.Dir = filepath.Dir(h.stateRoot())
		printed, err := cmd.Output()
		if err != nil {
			return ""
		}
		return strings.TrimSpace(string(printed))
	}
	marks := rules.Project{rules.ProjectName: h.engine.Env["UNITGUARD_PROJECT"]}
	folder := git("rev-parse", "--show-prefix")
	if git("rev-parse", "--is-shallow-repository") == "false" {
		if commit := git("rev-list", "--first-parent", "--max-parents=0", "HEAD"); commit != "" {
			marks[rules.FirstCommit] = commit + folder
		}
	}
	if repository := repositoryName(git("config", "remote.origin.url")); repository != "" {
		marks[rules.Origin] = repository + "/" + folder
	}
	for i, mark := range marks {
		if mark != "" {
			project[i] = fmt.Sprintf("%.6x", sha256.Sum256([]byte(mark)))
		}
	}
	return project
}

// repositoryName is the same over ssh and https, and "" for a folder on this machine.
func repositoryName(origin string) string {
	_, path, _ := strings.Cut(origin, ":")
	if parsed, err := url.Parse(origin); err == nil && strings.Contains(origin, "://") {
		if path = parsed.Path; parsed.Host == "" {
			return ""
		}
	}
	return strings.ToLower(strings.TrimSuffix(strings.Trim(path, "/"), ".git"))
}
