// Command bench measures what the guard and the review cost. docs/performance.md has the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
)

var (
	rounds = flag.Int("rounds", 3, "timed rounds of each case")
	only   = flag.String("only", "", "run only the cases whose title has this text")
	memory = flag.Bool("memory", true, "measure peak memory, in a round of its own")
)

// A race's contenders take turns on one deployed estate.
type race struct {
	title      string
	estate     estate
	contenders []contender
}

// A contender's scripts run in the estate's folder of units. Only timed is measured, and after checks its work.
type contender struct{ name, before, timed, after string }

func races() []race {
	grouped, hundred := estate{20, inGroups, "http"}, estate{100, inGroups, "http"}
	return []race{
		{"Guard: apply, local state", estate{20, inGroups, "local"}, guardCost()},
		{"Guard: apply", grouped, guardCost()},
		{"Guard: apply, fresh clone", grouped, inFreshClone(guardCost())},
		{"Plan: nothing changes, fresh clone", grouped, inFreshClone(plans("", 0))},
		{"Plan: all changes, fresh clone", grouped, inFreshClone(plans(newRelease, 20))},
		{"Apply: 20 slow units", estate{20, alone, "http"}, slowApplies()},
		{"Apply: a hub and 19 slow dependents", estate{20, aroundHub, "http"}, slowApplies()},
		{"Apply: a chain of 10, local state", estate{10, inChain, "local"}, chainApplies()},
		{"Apply: a chain of 10", estate{10, inChain, "http"}, chainApplies()},
		{"Apply: a chain of 10, fresh clone", estate{10, inChain, "http"}, inFreshClone(chainApplies())},
		{"Since: one unit of 100, fresh clone", hundred, inFreshClone(sinceOne())},
	}
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if *rounds < 1 {
		return errors.New("there must be at least one round")
	}
	fmt.Printf("%s/%s, %d cores\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, race := range races() {
		if !strings.Contains(race.title, *only) {
			continue
		}
		results, err := race.alternate()
		if err != nil {
			return fmt.Errorf("%s: %w", race.title, err)
		}
		race.report(results)
	}
	return nil
}

// report prints medians, and their ratios to the first contender's.
func (r race) report(results []result) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintf(table, "\n%-38s\twall\tspread\tratio\tCPU\tratio\trun_cmd\tpeak memory\n", r.title)
	for i, got := range results {
		wall, cpu, peak := median(got.wall), median(got.cpu), "-"
		if *memory {
			peak = fmt.Sprintf("%d MB", got.peakBytes/1e6)
		}
		_, _ = fmt.Fprintf(table, "%s\t%.2f s\t%.2f to %.2f\t%.3fx\t%.2f s\t%.3fx\t%d\t%s\n", r.contenders[i].name,
			wall, slices.Min(got.wall), slices.Max(got.wall), wall/median(results[0].wall),
			cpu, cpu/median(results[0].cpu), got.runCmds, peak)
	}
	_ = table.Flush()
}
