package rules

import "testing"

func TestStateLeftBehind(t *testing.T) {
	state := func(s State) func(*Facts) { return func(f *Facts) { f.State = &s } }
	check(t, asIs,
		row{"set", state(State{Store: "a", DeployedLocally: true}), "its state in .state/"},
		row{"unset", state(State{LastStore: "a"}), "its state in a,"},
		row{"changed", state(State{Store: "b", LastStore: "a"}), "its state in a,"},
		row{"the same", state(State{Store: "a", LastStore: "a"}), ""},
		row{"a new checkout", state(State{Store: "a"}), ""},
	)
	check(t, running("state push"), row{"the move itself", state(State{Store: "a", DeployedLocally: true}), ""})
}
