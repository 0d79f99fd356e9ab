package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"e2e/internal/checkout"
)

type result struct {
	seconds   []float64
	peakBytes int
}

func (r result) median() float64 {
	sorted := slices.Sorted(slices.Values(r.seconds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// alternate runs the contenders in turn, so that a slow minute slows them all.
// Sampling memory takes time of its own, so it gets a first round that is not timed.
func alternate(repository string, contenders []contender, rounds int) ([]result, error) {
	results := make([]result, len(contenders))
	for round := range rounds + 1 {
		for i, c := range contenders {
			seconds, peakBytes, err := c.run(repository, round == 0)
			switch {
			case err != nil:
				return nil, fmt.Errorf("%s: %w", c.name, err)
			case round == 0:
				results[i].peakBytes = peakBytes
			default:
				results[i].seconds = append(results[i].seconds, seconds)
			}
		}
	}
	return results, nil
}

func (c contender) run(repository string, sampleMemory bool) (seconds float64, peakBytes int, err error) {
	temporary, err := os.MkdirTemp("", "bench")
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(temporary)) }()
	root, err := filepath.EvalSymlinks(temporary)
	if err == nil {
		err = errors.Join(checkout.Copy(repository, root), checkout.ShareTools(repository, root))
	}
	if err == nil && c.lay != nil {
		err = c.lay(root)
	}
	if err == nil {
		_, err = shell(root, c.before, false)
	}
	if err != nil {
		return 0, 0, err
	}
	start := time.Now()
	if peakBytes, err = shell(root, c.timed, sampleMemory); err != nil {
		return 0, 0, err
	}
	return time.Since(start).Seconds(), peakBytes, c.check(root)
}

// usersSetting matches what could reach the user's own state, or move a contender off its defaults.
var usersSetting = regexp.MustCompile(`^(TF_|TG_|TERRAGRUNT_|AWS_|SHARED_STATE_URL=|GOGC=|GOMEMLIMIT=|MAKE|MFLAGS=)`)

func shell(dir, script string, sampleMemory bool) (peakBytes int, err error) {
	var output strings.Builder
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &output, &output
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), func(setting string) bool {
		return usersSetting.MatchString(setting) && !strings.HasPrefix(setting, "TG_TF_PATH=")
	}), "TF_CLI_CONFIG_FILE="+os.DevNull, "CHECKPOINT_DISABLE=1")
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for sampleMemory && len(done) == 0 && err == nil {
		var now int
		now, err = treeMemory(cmd.Process.Pid)
		peakBytes = max(peakBytes, now)
		time.Sleep(20 * time.Millisecond)
	}
	if err = errors.Join(err, <-done); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, &output)
	}
	return peakBytes, nil
}

// treeMemory sums resident memory, so pages that processes share count once for each.
func treeMemory(root int) (int, error) {
	table, err := exec.Command("ps", "-A", "-o", "pid=,ppid=,rss=").Output()
	children, bytes := map[int][]int{}, map[int]int{}
	for line := range strings.Lines(string(table)) {
		var pid, parent, kibibytes int
		if _, err := fmt.Sscan(line, &pid, &parent, &kibibytes); err != nil {
			return 0, err
		}
		children[parent], bytes[pid] = append(children[parent], pid), kibibytes*1024
	}
	total := 0
	for queue := []int{root}; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		total += bytes[queue[0]]
	}
	return total, err
}
