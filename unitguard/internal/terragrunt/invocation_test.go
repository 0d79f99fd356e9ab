package terragrunt

import (
	"fmt"
	"strings"
	"testing"

	"unitguard/internal/engine"
)

func TestInvocation(t *testing.T) {
	for line, want := range map[string]string{
		"run --all --feature a=b --filter x -- apply --feature c": "true [--feature=a=b]",
		"stack run apply --experiment=x":                          "true [--experiment=x]",
		"apply --all=false --working-dir stack":                   "false []",
		"run --graph -- destroy":                                  "true []",
	} {
		i := Invocation{Args: strings.Fields(line)}
		if got := fmt.Sprint(i.RunsMany(), " ", i.UnitFlags()); got != want {
			t.Errorf("%s: got %s", line, got)
		}
	}
	if i := (Invocation{Env: engine.Env{"TG_ALL": "1"}}); !i.RunsMany() || i.UnitEnv()["TG_ALL"] != "" {
		t.Error("TG_ALL must count for this run, and for no further one")
	}
}
