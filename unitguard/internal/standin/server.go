package standin

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"path/filepath"
	"sync"
)

// Call is one start of the engine that Terragrunt, or one of its hooks, asks for.
type Call struct {
	Dir       string
	Args, Env []string
	// Hear may be set to get each line of standard output that Terragrunt sees, as it is printed.
	Hear func(line string)
	// Set and Unset may be given the settings that a command gets besides Env, and the variables that it does not.
	Set, Unset []string

	server  *Server
	orders  *json.Encoder
	replies *json.Decoder
}

// Server answers the stand-ins of one run of Terragrunt.
type Server struct {
	// Program is the value for --tf-path.
	Program string

	ctx      context.Context
	listener net.Listener
	handlers sync.WaitGroup
	// running is held for reading while an engine runs.
	running sync.RWMutex
}

// Listen makes a stand-in with the engine's name. Calls are handled side by side.
// When ctx ends, each engine that runs gets one interrupt, and no other starts.
func Listen(ctx context.Context, name string, handle func(*Call) Result) (*Server, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "ug")
	if err != nil {
		return nil, err
	}
	s := &Server{Program: filepath.Join(dir, name), ctx: ctx}
	err = os.Symlink(self, s.Program)
	if err == nil {
		s.listener, err = net.Listen("unix", filepath.Join(dir, socketName))
	}
	if err != nil {
		return nil, errors.Join(errors.New("cannot listen in the temporary folder; give TMPDIR a short path"),
			err, os.RemoveAll(dir))
	}
	s.handlers.Go(func() {
		for {
			connection, err := s.listener.Accept()
			if err != nil {
				return
			}
			s.handlers.Go(func() { s.serve(connection, handle) })
		}
	})
	return s, nil
}

// serve has nobody to tell of a broken connection: Terragrunt reports a stand-in that has died.
func (s *Server) serve(connection net.Conn, handle func(*Call) Result) {
	defer func() { _ = connection.Close() }()
	call := &Call{server: s, orders: json.NewEncoder(connection), replies: json.NewDecoder(connection)}
	var asked request
	if call.replies.Decode(&asked) == nil {
		call.Dir, call.Args, call.Env = asked.Dir, asked.Args, asked.Env
		result := handle(call)
		_ = call.orders.Encode(order{Exit: &result})
	}
}

// AwaitEngines returns when no engine runs.
func (s *Server) AwaitEngines() {
	s.running.Lock()
	defer s.running.Unlock()
}

// Close waits for the calls that are being handled.
func (s *Server) Close() error {
	err := s.listener.Close()
	s.handlers.Wait()
	return errors.Join(err, os.RemoveAll(filepath.Dir(s.Program)))
}

// Run has the stand-in run a command, and returns what that printed. Terragrunt sees the text too, unless silent.
func (c *Call) Run(silent bool, command ...string) (result Result) {
	c.server.running.RLock()
	defer c.server.running.RUnlock()
	if c.server.ctx.Err() != nil {
		return Refusal("interrupted")
	}
	err := c.orders.Encode(order{Command: command, Silent: silent, Set: c.Set, Unset: c.Unset})
	sent := make(chan error, 1)
	stop := context.AfterFunc(c.server.ctx, func() { sent <- c.orders.Encode(order{Interrupt: true}) })
	if err == nil {
		result, err = c.await()
	}
	if !stop() {
		<-sent
	}
	if err != nil {
		return Result{Code: 1, Stderr: []byte("Error: the engine's process was lost: " + err.Error())}
	}
	return result
}

func (c *Call) await() (Result, error) {
	for {
		var next reply
		if err := c.replies.Decode(&next); err != nil {
			return Result{}, err
		}
		if next.Result != nil {
			return *next.Result, nil
		}
		if c.Hear != nil {
			c.Hear(next.Line)
		}
	}
}
