// Package session starts Terragrunt with the stand-in in the engine's place, and keeps what it said.
package session

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"

	"unitguard/internal/changes"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/progress"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/secrets"
	"unitguard/internal/terragrunt"
	"unitguard/internal/unitconfig"
	"unitguard/internal/unitrun"
)

var errInterrupted = errors.New("interrupted")

// Session is one command's work in the current folder.
type Session struct {
	Ctx     context.Context
	Folder  *folder.Folder
	Secrets secrets.Set
	// Outputs has those that were read since each unit was last applied, so that no round reads a whole chain again.
	Outputs map[*estate.Unit]engine.Outputs

	// These are set by Enter. Below lists the units of the current folder, and Index tells what they read.
	Checkout *choose.Checkout
	Here     *estate.Estate
	Below    []*estate.Unit
	Index    *changes.Index
	// EngineArgs is what the user gave the engine, after a second "--".
	EngineArgs []string

	display  *progress.Display
	versions versions
	// inits maps a dependency's working folder to the result of its init.
	inits sync.Map
	root  string
	// isTooOld is asked only after a failure.
	isTooOld func() bool
	// files has each estate's, as the last run of Terragrunt has left them.
	files map[*estate.Estate]*changes.Files
}

// New starts nothing yet.
func New(ctx context.Context, f *folder.Folder, display *progress.Display) *Session {
	return &Session{
		Ctx: ctx, Folder: f, display: display,
		Outputs: map[*estate.Unit]engine.Outputs{}, files: map[*estate.Estate]*changes.Files{},
	}
}

// Close removes all that the session made outside the review's folder.
func (s *Session) Close() error {
	if s.Checkout == nil {
		return nil
	}
	return s.Checkout.Close()
}

// Invocation is that of Terragrunt in the current folder, with those arguments.
func Invocation(args []string) (terragrunt.Invocation, error) {
	dir, err := syscall.Getwd() // the physical path: through a symlink, Terragrunt does not order the units
	return terragrunt.Invocation{Program: "terragrunt", Args: args, Env: terragrunt.EnvOf(os.Environ()), Dir: dir}, err
}

// FolderName is the same for one folder in any checkout of a repository.
func FolderName(dir string) string {
	root := unitconfig.RepositoryRoot(dir)
	if root == "" {
		return dir
	}
	name, _ := filepath.Rel(root, dir) // one holds the other
	return name
}

// Enter reads the current folder with the review's flags, and with its variables where they are not set now.
func (s *Session) Enter(record *folder.Review) error {
	invocation, err := Invocation(record.Args)
	if err != nil {
		return err
	}
	for name, value := range record.Env {
		if _, isSet := invocation.Env[name]; !isSet {
			invocation.Env[name] = value
		}
	}
	invocation.Env[unitrun.ReviewVariable] = "1"
	s.Secrets.AddVariables(invocation.Env)
	s.isTooOld = sync.OnceValue(func() bool { return invocation.IsTooOld(s.Ctx) })
	s.EngineArgs = invocation.PassedOn()
	s.Checkout, err = choose.Open(s.Ctx, invocation, &s.Secrets)
	if err != nil {
		return err
	}
	s.Here = s.Checkout.Here
	s.Index, s.Below, err = s.Checkout.Index()
	s.root = s.Here.Root(s.Below)
	return err
}

// Root is the top of the unit's checkout, which for a removed unit is the copy of its base.
func (s *Session) Root(u *estate.Unit) string {
	if u.IsOfBase() {
		return u.Estate.Root(nil)
	}
	return s.root
}

// Files returns those of an estate's checkout. It is for one goroutine, between the runs of Terragrunt.
func (s *Session) Files(e *estate.Estate) *changes.Files {
	if s.files[e] == nil {
		index := s.Index
		if e != s.Here {
			index = changes.NewIndex(e.Root(nil), nil)
		}
		s.files[e] = index.Files(s.Ctx, s.Folder.Dir)
	}
	return s.files[e]
}

// Code has a digest for each file of code that a unit of the current folder reads, and for those other files.
func (s *Session) Code(others ...string) map[string]string {
	files := s.Files(s.Here)
	paths := files.CodeOf(s.Below)
	for _, name := range others {
		paths = append(paths, filepath.Join(s.Here.Dir, name))
	}
	return files.Digests(s.Here.Dir, paths, nil)
}

// Find looks for the units of a review on disk. A removed one is in the copy of its base.
func (s *Session) Find(record *folder.Review, paths []string) (units []choose.Unit, err error) {
	for _, path := range paths {
		entry := record.Unit(path)
		u, err := s.Checkout.Unit(path, entry.Base)
		if err != nil {
			return nil, err
		}
		u.Reason, u.HasBlock, u.Move = entry.Reason, entry.HasBlock, entry.Move
		units = append(units, u)
	}
	return units, nil
}

// Describe returns an error that can be shown, with Terragrunt's own words for a run that failed.
func (s *Session) Describe(err error) error {
	if s.Ctx.Err() != nil {
		return errInterrupted
	}
	if failure := new(terragrunt.Failure); errors.As(err, &failure) && errors.Is(failure.Err, exec.ErrNotFound) {
		return errors.New("there is no terragrunt on PATH; install Terragrunt 1.0 or later")
	}
	if s.isTooOld != nil && s.isTooOld() {
		return terragrunt.ErrTooOld
	}
	return errors.New(s.Secrets.Describe(err))
}

// Say prints a line of progress that stays.
func (s *Session) Say(format string, args ...any) { s.display.Say(fmt.Sprintf(format, args...)) }
