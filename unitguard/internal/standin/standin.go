// Package standin puts this program between Terragrunt and the engine, through --tf-path.
//
// Terragrunt still evaluates each unit and runs its hooks. Where it would start the engine, it starts a stand-in,
// which asks the process that started Terragrunt what to run and what to answer.
package standin

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// The socket is beside the link that Terragrunt starts.
const socketName = "unitguard.sock"

// Result is how a command ended.
type Result struct {
	Code           int
	Stdout, Stderr []byte
}

// Refusal is a result with which no engine was started.
func Refusal(message string) Result {
	return Result{Code: 1, Stderr: []byte("unitguard: " + message + "\n")}
}

// reply is a line that the command has printed, or its result.
type reply struct {
	Line   string  `json:",omitempty"`
	Result *Result `json:",omitempty"`
}

// lines sends each whole line on.
type lines struct {
	replies *json.Encoder
	rest    []byte
}

func (l *lines) Write(text []byte) (int, error) {
	l.rest = append(l.rest, text...)
	for {
		line, rest, isWhole := bytes.Cut(l.rest, []byte("\n"))
		if !isWhole {
			return len(text), nil
		}
		l.rest = rest
		_ = l.replies.Encode(reply{Line: string(line)}) // the engine goes on even if nobody listens
	}
}

type request struct {
	Dir       string
	Args, Env []string
}

// order is one of three things: a command to run, an interrupt for that command, or the stand-in's own result.
type order struct {
	Command    []string
	Silent     bool
	Set, Unset []string
	Interrupt  bool
	Exit       *Result
}

func socket() string { return filepath.Join(filepath.Dir(os.Args[0]), socketName) }

// Started reports whether this process was started as a stand-in.
func Started() bool {
	info, err := os.Stat(socket())
	return err == nil && info.Mode().Type() == os.ModeSocket && filepath.IsAbs(os.Args[0])
}

// Main is the stand-in's whole life. It returns the exit status.
func Main() (int, error) {
	dir, dirErr := syscall.Getwd()
	connection, err := net.Dial("unix", socket())
	err = errors.Join(dirErr, err)
	if err != nil {
		return 1, err
	}
	replies := json.NewEncoder(connection)
	if err := replies.Encode(request{dir, os.Args[1:], os.Environ()}); err != nil {
		return 1, err
	}
	// Only an order interrupts the engine: at a second interrupt it would quit without saving its state.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)

	orders := make(chan order)
	go func() {
		defer close(orders)
		for decoder := json.NewDecoder(connection); ; {
			var next order
			if decoder.Decode(&next) != nil {
				return
			}
			orders <- next
		}
	}()
	for next := range orders {
		if next.Exit != nil {
			_, outErr := os.Stdout.Write(next.Exit.Stdout)
			_, errErr := os.Stderr.Write(next.Exit.Stderr)
			return next.Exit.Code, errors.Join(outErr, errErr)
		}
		if next.Command != nil {
			result := execute(next, orders, &lines{replies: replies})
			if err := replies.Encode(reply{Result: &result}); err != nil {
				break
			}
		}
	}
	return 1, errors.New("the review that started this run has ended")
}

func execute(o order, orders <-chan order, listener io.Writer) Result {
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(o.Command[0], o.Command[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains(o.Unset, name)
	})
	cmd.Env = append(cmd.Env, o.Set...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, &stdout, &stderr
	if !o.Silent {
		cmd.Stdout, cmd.Stderr = io.MultiWriter(&stdout, listener, os.Stdout), io.MultiWriter(&stderr, os.Stderr)
	}
	// In a group of its own, an interrupt reaches a wrapper script and the engine behind it alike, as at a terminal.
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, 10*time.Second
	if err := cmd.Start(); err != nil {
		_, _ = fmt.Fprintln(cmd.Stderr, "Error:", err)
		return Result{Code: 1, Stderr: stderr.Bytes()}
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	for {
		select {
		case <-done:
			return Result{cmd.ProcessState.ExitCode(), stdout.Bytes(), stderr.Bytes()}
		case <-orders: // an interrupt, or the end of the review
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) // it may have just ended
			orders = nil
		}
	}
}
