// Command bench measures what the ordering costs. docs/performance.md has the method.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"text/tabwriter"
)

func main() {
	rounds := flag.Int("rounds", 3, "timed rounds of each shape")
	shortRounds := flag.Int("short-rounds", 25, "timed rounds of the cases that take seconds")
	maxUnits := flag.Int("max-units", 200, "leave out larger shapes")
	flag.Parse()
	repository, err := filepath.Abs("..")
	if err != nil {
		log.Fatal(err)
	}
	if min(*rounds, *shortRounds) < 1 {
		log.Fatal("there must be at least one round")
	}
	within := func(contenders ...contender) []contender {
		return slices.DeleteFunc(contenders, func(c contender) bool { return c.units > *maxUnits })
	}

	fmt.Printf("%s/%s, %d cores, engine %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), cmp.Or(os.Getenv("TG_TF_PATH"), "tofu"))
	for _, race := range []struct {
		title      string
		rounds     int
		contenders []contender
	}{
		{"Cold apply of one stack", *shortRounds, []contender{byHand("by hand", false, true), oneStack(false)}},
		{"No-change apply", *shortRounds, []contender{byHand("by hand", true, true), byHand("by hand, no init", true, false), oneStack(true)}},
		{"Nothing to do", *shortRounds, []contender{makeMirror}},
		{"Independent pairs", *rounds, within(pairs(4), pairs(40), pairs(200))},
		{"One foo feeding bars", *rounds, within(fan(3), fan(30))},
		{"A chain", *rounds, within(chain(3), chain(30))},
	} {
		results, err := alternate(repository, race.contenders, race.rounds)
		if err != nil {
			log.Fatal(err)
		}
		report(race.title, race.contenders, results)
	}
}

func report(title string, contenders []contender, results []result) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintf(table, "\n%-24s\tmedian\tspread\tto first\tpeak memory\n", title)
	for i, r := range results {
		_, _ = fmt.Fprintf(table, "%s\t%.2f s\t%.2f to %.2f\t%.2fx\t%d MB\n", contenders[i].name,
			r.median(), slices.Min(r.seconds), slices.Max(r.seconds), r.median()/results[0].median(), r.peakBytes/1e6)
	}
	_ = table.Flush()
}
