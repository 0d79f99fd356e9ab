package terragrunt

import (
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"unitguard/internal/engine"
)

// Evaluation is a second evaluation of one unit. Nothing runs until it is asked for; Close ends it.
type Evaluation struct {
	Invocation  Invocation
	Dir, Engine string
	// Shared lets others evaluate at the same time, which is safe if no dependency's cache is written.
	Shared bool

	scratch string
	lock    *os.File
	config  *Config
	answers map[string]answer
}

// Config evaluates the unit with its dependencies' real outputs.
func (e *Evaluation) Config() (*Config, error) {
	if e.config != nil {
		return e.config, nil
	}
	config, log, err := e.render(false)
	if err != nil {
		return nil, err
	}
	if strings.Contains(log, "Failed to read outputs") { // render goes on with the mocks
		return nil, errors.New("the outputs of a dependency could not be read a second time")
	}
	entries, err := os.ReadDir(e.answersDir())
	e.answers = map[string]answer{}
	for _, entry := range entries {
		var kept answer
		err = errors.Join(err, engine.ReadJSON(filepath.Join(e.answersDir(), entry.Name()), &kept))
		e.answers[entry.Name()] = kept
	}
	if err == nil {
		e.config = config
	}
	return config, err
}

// Outputs returns the real outputs of the unit in dir, if Config saw them read.
func (e *Evaluation) Outputs(dir string) (outputs Outputs, seen bool) {
	for _, kept := range e.answers {
		if IsCacheOf(kept.Dir, dir) {
			return kept.values(), true
		}
	}
	return nil, false
}

// AllOutputs returns those of every unit that Config saw read.
func (e *Evaluation) AllOutputs() (all []Outputs) {
	for _, kept := range e.answers {
		all = append(all, kept.values())
	}
	return all
}

// IsCacheOf reports whether Terragrunt runs the unit's engine in that folder.
func IsCacheOf(cache, unit string) bool {
	return strings.HasPrefix(cache, filepath.Join(unit, ".terragrunt-cache")+"/") ||
		strings.Contains(cache, "/"+cacheName(unit)+"/")
}

func cacheName(unit string) string {
	sum := sha1.Sum([]byte(unit))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Suppose evaluates the unit as if the outputs that were read in each cache folder were different.
func (e *Evaluation) Suppose(change func(cache string, outputs Outputs) Outputs) (*Config, error) {
	if _, err := e.Config(); err != nil {
		return nil, err
	}
	for name, kept := range e.answers {
		changed, err := kept.with(change(kept.Dir, kept.values()))
		if err == nil {
			err = engine.WriteJSON(filepath.Join(e.answersDir(), name), changed)
		}
		if err != nil {
			return nil, err
		}
	}
	config, _, err := e.render(true)
	return config, err
}

func (e *Evaluation) answersDir() string { return filepath.Join(e.scratch, "answers") }

func (e *Evaluation) render(replay bool) (config *Config, log string, err error) {
	args := []string{"render", "--json", "--working-dir", e.Dir}
	if name := e.Invocation.Setting("config"); name != "" {
		args = append(args, "--config", filepath.Join(e.Dir, filepath.Base(name)))
	}
	printed, log, err := e.run(replay, append(args, e.Invocation.UnitFlags()...))
	if err == nil {
		config, err = parseConfig(printed, e.Dir)
	}
	return config, log, err
}

func (e *Evaluation) run(replay bool, args []string) (printed []byte, log string, err error) {
	self, err := os.Executable()
	if err == nil {
		err = e.open()
	}
	if err != nil {
		return nil, "", err
	}
	env := e.Invocation.UnitEnv()
	env[answersVariable], env[engineVariable] = e.answersDir(), e.Engine
	env["TG_NO_DEPENDENCY_FETCH_OUTPUT_FROM_STATE"] = "true"
	if replay {
		env[replayVariable] = "true"
	}
	var stderr strings.Builder
	args = slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--tf-path=") })
	cmd := exec.Command(e.Invocation.Program, append(args, "--tf-path="+self)...)
	cmd.Dir, cmd.Env, cmd.Stderr = e.Invocation.Dir, env.List(), &stderr
	if printed, err = cmd.Output(); err != nil {
		// Its log may hold values.
		return nil, "", fmt.Errorf("`terragrunt %s` failed (%w); run it in the unit's folder to see why", args[0], err)
	}
	// run_cmd may print before the result.
	printed = bytes.TrimSpace(printed)
	return printed[bytes.LastIndexByte(printed, '\n')+1:], stderr.String(), nil
}

// open takes the run's lock: reading a dependency writes its generated files again, under any other reader.
func (e *Evaluation) open() (err error) {
	if e.scratch != "" {
		return nil
	}
	if e.lock, err = os.Open(e.Invocation.Dir); err != nil {
		return err
	}
	mode := syscall.LOCK_EX
	if e.Shared {
		mode = syscall.LOCK_SH
	}
	if err := syscall.Flock(int(e.lock.Fd()), mode); err != nil {
		return fmt.Errorf("locking %s: %w", e.Invocation.Dir, err)
	}
	if e.scratch, err = os.MkdirTemp("", "unitguard"); err != nil {
		return err
	}
	return os.Mkdir(e.answersDir(), 0o700)
}

// Close removes the outputs that were kept.
func (e *Evaluation) Close() error {
	if e.scratch == "" {
		return nil
	}
	return errors.Join(os.RemoveAll(e.scratch), e.lock.Close())
}
