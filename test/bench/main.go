// Command bench measures what the ordering costs. docs/performance.md has the method.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
)

var (
	rounds      = flag.Int("rounds", 3, "timed rounds of each shape")
	shortRounds = flag.Int("short-rounds", 25, "timed rounds of the cases that take seconds")
	maxUnits    = flag.Int("max-units", 40, "leave out larger shapes; the largest has 200 units")
	only        = flag.String("only", "", "run only the cases whose title has this text")
)

type race struct {
	title      string
	rounds     int
	contenders []contender
}

func races(plainBuild string) []race {
	plain := func(c contender) contender { return asPlain(c, plainBuild).named("plain rendering") }
	cold, deployed := oneStack(false), oneStack(true)
	all := []race{
		{"Cold apply of one stack", *shortRounds, []contender{
			plain(cold), cold, unguarded(cold).named("without the guard"), byHand("by hand", false, true),
		}},
		{"No-change apply", *shortRounds, []contender{plain(deployed), deployed, byHand("by hand, no init", true, false)}},
		{"Nothing to do", *shortRounds, []contender{makeMirror}},
	}
	for _, size := range []struct{ units, rounds int }{{4, *shortRounds}, {40, *rounds}} {
		all = append(all, race{fmt.Sprintf("Plan of %d units", size.units), size.rounds, []contender{
			planning("terragrunt", "terragrunt run --all --out-dir ../p --json-out-dir ../j -- plan", size.units),
			planning("unitguard", "unitguard plan --out ../p", size.units),
		}})
	}
	for _, units := range []int{4, 40, 200} {
		ours := pairs(units).named(cold.name)
		all = append(all, race{fmt.Sprintf("%d units in pairs", units), *rounds, []contender{plain(ours), ours}})
	}
	return append(all,
		race{"One foo feeding bars", *rounds, []contender{fan(3), fan(30)}},
		race{"A chain", *rounds, []contender{chain(3), chain(30)}},
	)
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	if min(*rounds, *shortRounds) < 1 {
		return errors.New("there must be at least one round")
	}
	repository, err := filepath.Abs("..")
	if err != nil {
		return err
	}
	plainBuild, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(plainBuild)) }()
	if err := buildPlain(repository, plainBuild); err != nil {
		return err
	}

	engine := cmp.Or(os.Getenv("TG_TF_PATH"), "tofu")
	fmt.Printf("%s/%s, %d cores, engine %s\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), engine)
	for _, race := range races(plainBuild) {
		contenders := slices.DeleteFunc(race.contenders, func(c contender) bool { return c.units > *maxUnits })
		if len(contenders) == 0 || !strings.Contains(race.title, *only) {
			continue
		}
		results, err := alternate(repository, contenders, race.rounds)
		if err != nil {
			return err
		}
		report(race.title, contenders, results)
	}
	return nil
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
