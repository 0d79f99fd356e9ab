package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// A scenario that fails would fail this test too, so it runs in a process of its own.
func TestMistakesInAScenarioFailIt(t *testing.T) {
	if file := os.Getenv("SCENARIO"); file != "" {
		testscript.Run(t, params("tofu", file))
		return
	}
	for line, want := range map[string]string{
		"! deployed infrastructure/typo": "there is no unit",
		"! edit root.hcl locals locals":  "cannot be negated",
	} {
		file := filepath.Join(t.TempDir(), "mistake.txtar")
		if err := os.WriteFile(file, []byte(line+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(cmd.Environ(), "SCENARIO="+file)
		if printed, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(printed), want) {
			t.Errorf("%s gave %v:\n%s", line, err, printed)
		}
	}
}
