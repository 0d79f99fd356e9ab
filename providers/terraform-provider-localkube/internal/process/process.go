// Package process starts servers that outlive their caller, and later finds
// and stops them without ever mistaking another process for one of them.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	ps "github.com/shirou/gopsutil/v4/process"
)

const pollInterval = 10 * time.Millisecond

// Server is one program of one cluster. It runs in Dir, and keeps its pid and log there.
type Server struct {
	Program string
	Dir     string
	// Mark is a random text in one of the arguments. A pid can be reused; the mark cannot.
	Mark string
	// Env is all that the server gets besides PATH.
	Env []string
}

// Files names what Start writes in Dir.
func (s Server) Files() []string { return []string{s.PIDFile(), s.logFile()} }

// PIDFile is where Start keeps the pid.
func (s Server) PIDFile() string { return filepath.Join(s.Dir, s.Program+".pid") }

func (s Server) logFile() string { return filepath.Join(s.Dir, s.Program+".log") }

// Start runs the program from PATH in its own session, with none of the
// caller's pipes and none of its settings.
func (s Server) Start(args ...string) error {
	log, err := os.OpenFile(s.logFile(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	cmd := exec.Command(s.Program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Dir, log, log
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, s.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	if err := os.WriteFile(s.PIDFile(), []byte(strconv.Itoa(cmd.Process.Pid)), 0o600); err != nil {
		return errors.Join(err, cmd.Process.Kill())
	}
	// The arguments appear a moment after the process, and Stop needs them.
	for s.PID() == 0 && len(exited) == 0 {
		time.Sleep(pollInterval)
	}
	return nil
}

// PID returns the pid of the running server, or 0.
func (s Server) PID() int32 {
	text, _ := os.ReadFile(s.PIDFile())
	pid, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 32)
	if err != nil || !s.owns(int32(pid)) {
		return 0
	}
	return int32(pid)
}

func (s Server) owns(pid int32) bool {
	if pid <= 0 || s.Mark == "" {
		return false
	}
	process := ps.Process{Pid: pid}
	args, err := process.CmdlineSlice()
	if err != nil || !slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, s.Mark) }) {
		return false
	}
	// A copy of the folder has the same mark, but the server runs in the original.
	cwd, _ := process.Cwd()
	theirs, err := os.Stat(cwd)
	if err != nil {
		return true // the folder was deleted under it
	}
	ours, err := os.Stat(s.Dir)
	return err == nil && os.SameFile(theirs, ours)
}

// Stop kills the process if it is this server, and waits until its port and
// files are free. etcd is crash-safe, and the API server holds no data.
func (s Server) Stop(pid int32) error {
	if !s.owns(pid) {
		return nil
	}
	if err := syscall.Kill(int(pid), syscall.SIGKILL); err != nil && !errors.Is(err, syscall.ESRCH) {
		return fmt.Errorf("stopping %s: %w", s.Program, err)
	}
	for deadline := time.Now().Add(30 * time.Second); !gone(pid); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			return fmt.Errorf("%s (pid %d) was killed but has not exited", s.Program, pid)
		}
	}
	return nil
}

// gone accepts a zombie whose threads have ended: in a container, nothing may ever reap it.
func gone(pid int32) bool {
	process := ps.Process{Pid: pid}
	status, err := process.Status()
	threads, _ := process.NumThreads()
	return err != nil || (slices.Contains(status, ps.Zombie) && threads <= 1)
}

// LogTail returns the end of the log, for an error message.
func (s Server) LogTail() string {
	text, _ := os.ReadFile(s.logFile())
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return fmt.Sprintf("End of the log of %s:\n  %s", s.Program, strings.Join(lines[max(0, len(lines)-8):], "\n  "))
}
