package review

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"unitguard/internal/engine"
	"unitguard/internal/gather"
	"unitguard/internal/terragrunt"
)

var errInterrupted = errors.New("interrupted; plan again to pick up what is left")

const progressEvery = 5 * time.Second

func (r *Review) invocation() terragrunt.Invocation {
	dir, _ := os.Getwd() // New and Open have needed it already
	return terragrunt.Invocation{Program: "terragrunt", Args: r.Args, Env: engine.EnvOf(os.Environ()), Dir: dir}
}

// ask returns what a short command prints.
func (r *Review) ask(args ...string) ([]byte, error) {
	cmd := exec.Command("terragrunt", args...)
	cmd.Env = r.invocation().UnitEnv().List()
	printed, err := cmd.Output()
	if failure := (&exec.ExitError{}); errors.As(err, &failure) {
		err = fmt.Errorf("`terragrunt %s` failed: %s", args[0], r.explain(string(failure.Stderr)))
	}
	return printed, err
}

func (r *Review) askUnit(path string, args ...string) ([]byte, error) {
	return r.ask(r.unitCommand(path, args...)...)
}

func (r *Review) unitCommand(path string, args ...string) []string {
	command := append([]string{"run", "--working-dir=" + path, "--tf-forward-stdout"}, r.invocation().UnitFlags()...)
	return append(append(command, "--"), args...)
}

// run adds a long command's output to the log, and returns that part. The terminal gets only progress,
// since a plan's text may hold what another unit marks as sensitive.
func (r *Review) run(progress func() string, args ...string) (log string, err error) {
	file, err := os.OpenFile(r.path(logFile), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	start, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return "", err
	}

	env := r.invocation().UnitEnv()
	env[gather.ReviewVariable] = "1"
	cmd := exec.Command("terragrunt", args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = env.List(), file, file
	runErr := wait(cmd, progress)
	text, err := io.ReadAll(io.NewSectionReader(file, start, 1<<62))
	return string(text), errors.Join(runErr, err)
}

// wait passes each signal on as one interrupt: at a second one, an engine quits without saving its state.
// It reports the interrupt itself, because Terragrunt may exit 0 after one.
func wait(cmd *exec.Cmd, progress func() string) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	done, started, ticks := make(chan error, 1), time.Now(), time.Tick(progressEvery)
	go func() { done <- cmd.Wait() }()

	for interrupted := false; ; {
		select {
		case err := <-done:
			if interrupted {
				return errInterrupted
			}
			return err
		case <-signals:
			interrupted = true
			fmt.Fprintln(os.Stderr, "  waiting for the engine to stop")
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) // it may have just ended
		case <-ticks:
			fmt.Fprintf(os.Stderr, "  %s (%s)\n", progress(), time.Since(started).Round(time.Second))
		}
	}
}
