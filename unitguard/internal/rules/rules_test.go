package rules

import (
	"strings"
	"testing"

	"unitguard/internal/engine"
)

// A row changes the facts of an honest apply. An empty want means that the run may go on.
type row struct {
	name   string
	change func(*Facts)
	want   string
}

func honest() Facts {
	f := Facts{
		Run:       Run{Unit: "live/app", Dir: "/p/live/app", RealDir: "/p/live/app", WorkDir: "/p/live/app/cache"},
		Module:    engine.Module{Files: []string{"main.tf", "provider.tf"}, Addresses: []string{"helm_release.app"}},
		Generated: map[string]string{"provider.tf": "host = 1"},
		HasSource: true,
		Backend:   engine.Backend{Type: "local", Config: map[string]any{"path": "/p/.state/app"}},
		Settings:  map[string][]Setting{"host": {set(Inputs, "hunter2")}},
	}
	f.UserEnv, f.Module.Variables = engine.Env{}, map[string]engine.Variable{"host": {}}
	f.run("apply")
	return f
}

func (f *Facts) run(line string) {
	f.OwnArgs = engine.ParseArgs(strings.Fields(line))
	f.Command, f.Args = f.OwnArgs.Words[0], f.OwnArgs
}

func set(source, value string) Setting {
	return Setting{Place: Place{Source: source, Variable: "host"}, Value: value, Arrived: value}
}

// check goes through the whole list of rules, so it also fails for a rule that is not on it.
func check(t *testing.T, start func(*Facts), rows ...row) {
	t.Helper()
	for _, r := range rows {
		f := honest()
		start(&f)
		r.change(&f)
		got := RunRefusal(f) + Refusal(f)
		if !strings.Contains(got, r.want) || r.want == "" && got != "" || strings.Contains(got, "hunter2") {
			t.Errorf("%s: got %q, want %q", r.name, got, r.want)
		}
	}
}

func asIs(*Facts) {}

func running(line string) func(*Facts) { return func(f *Facts) { f.run(line) } }

func TestAnHonestRunGoesOn(t *testing.T) {
	check(t, asIs, row{"apply", asIs, ""}, row{"plan", running("plan -out=p"), ""}, row{"destroy", running("destroy"), ""})
	if warnings := Warnings(honest()); len(warnings) > 0 {
		t.Error(warnings)
	}
}
