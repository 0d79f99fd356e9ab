package review

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// model is a unit whose every output is made from its own setting and from the outputs that it reads.
type model struct {
	planned
	reads map[int][]string
}

var outputNames = []string{"a", "b"}

func randomGraph(random *rand.Rand) []model {
	graph := make([]model, 1+random.IntN(8))
	for i := range graph {
		m := model{planned{path: fmt.Sprint("u", i), upstream: map[string]func(string) bool{}}, map[int][]string{}}
		for upstream := range i {
			if random.IntN(3) == 0 {
				reads := outputNames[:random.IntN(3)]
				m.reads[upstream] = reads
				m.upstream[graph[upstream].path] = func(output string) bool { return slices.Contains(reads, output) }
			}
		}
		m.outputs, m.changes = outputNames, &Changes{}
		if random.IntN(3) == 0 {
			m.changes = &Changes{Add: 1, Outputs: outputNames[random.IntN(3):]}
		}
		graph[i] = m
	}
	return graph
}

// No plan is called final if a simulated apply alters what it was made from, and none waits without a cause.
func TestClassifyOnRandomGraphs(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(5, 6)), map[Status]int{}
	for range 2000 {
		graph := randomGraph(random)
		var round []planned
		for _, m := range graph {
			round = append(round, m.planned)
		}
		units := classify(round, false)

		altered := make([][]string, len(graph))
		for i, m := range graph {
			var causes []string
			behindWaiting := false
			for upstream, reads := range m.reads {
				behindWaiting = behindWaiting || units[upstream].Status == Waiting
				for _, output := range reads {
					if slices.Contains(altered[upstream], output) {
						causes = append(causes, graph[upstream].path+"."+output)
					}
				}
			}
			want := map[bool]Status{true: Unchanged, false: Ready}[m.changes.none()]
			if altered[i] = m.changes.Outputs; len(causes) > 0 {
				altered[i] = outputNames
			}
			if len(causes) > 0 || behindWaiting {
				want = Waiting
			}
			unnamed := slices.ContainsFunc(causes, func(cause string) bool { return !slices.Contains(units[i].WaitsFor, cause) })
			if seen[want]++; units[i].Status != want || unnamed || (want == Waiting) != (len(units[i].WaitsFor) > 0) {
				t.Fatalf("%s should be %s, for %v: %+v", m.path, want, causes, units)
			}
		}
		for _, unit := range classify(round, true) {
			if unit.Status == Waiting {
				t.Fatalf("%s waits in a teardown", unit.Path)
			}
		}
	}
	if len(seen) != 3 {
		t.Errorf("the graphs gave only %v", seen)
	}
}

func TestClassifyWithoutAPlan(t *testing.T) {
	after := map[string]func(string) bool{"up": func(string) bool { return false }}
	idle, busy := planned{path: "up", changes: &Changes{}}, planned{path: "up", changes: &Changes{Add: 1}}
	for name, c := range map[string]struct {
		upstream, unit planned
		want           string
	}{
		"nothing will cure it":   {idle, planned{upstream: after}, "failed []"},
		"its upstream may":       {busy, planned{upstream: after}, "waiting [up]"},
		"its module is invalid":  {busy, planned{upstream: after, broken: true}, "failed []"},
		"its upstream failed":    {planned{path: "up"}, planned{upstream: after, changes: busy.changes}, "waiting [up]"},
		"it is made from a mock": {idle, planned{changes: idle.changes, missing: []string{"far.x"}}, "waiting [far.x]"},
	} {
		unit := classify([]planned{c.upstream, c.unit}, false)[1]
		if got := fmt.Sprintf("%s %v", unit.Status, unit.WaitsFor); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
