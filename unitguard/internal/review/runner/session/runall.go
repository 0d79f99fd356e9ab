package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/progress"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/secrets"
	"unitguard/internal/review/words"
	"unitguard/internal/standin"
	"unitguard/internal/terragrunt"
	"unitguard/internal/unitrun"
)

const progressEvery = 250 * time.Millisecond

// RunAll is one `run --all` for units of one estate.
type RunAll struct {
	// Doing is for the line of progress.
	Doing          string
	Record         *folder.Review
	Units          []*estate.Unit
	Flags, Command []string
	// Handle gets the command itself for each of the units.
	Handle func(*Call) standin.Result
	// Hear gets what their engines start and end. It may be nil.
	Hear func(*estate.Unit, progress.Event)
	// Outputs answers for a dependency, and Initialise runs a unit's init. Either may be nil.
	Outputs    func(*Call) standin.Result
	Initialise func(*Call) standin.Result
}

// Run sends all text to the log. The terminal gets only progress, since a plan's text may hold a secret.
func (s *Session) Run(all RunAll) (report terragrunt.Report, err error) {
	e := all.Units[0].Estate
	var invocation atomic.Pointer[terragrunt.Invocation]
	var activity progress.Activity
	server, err := standin.Listen(
		s.Ctx,
		filepath.Base(cmp.Or(programOf(all.Units[0]), "engine")),
		func(asked *standin.Call) standin.Result {
			c := s.newCall(all, *invocation.Load(), asked)
			if all.isFor(c) {
				activity.Start(c.Unit.Path)
				defer activity.Stop(c.Unit.Path)
				asked.Hear = func(line string) {
					event, isEvent := activity.Hear(c.Unit.Path, secrets.Printable(engine.Uncoloured(line)))
					if isEvent && all.Hear != nil {
						all.Hear(c.Unit, event)
					}
				}
			}
			return s.route(all, c)
		},
	)
	if err != nil {
		return report, err
	}
	through := e.Terragrunt.Through(server.Program).All(estate.Paths(all.Units), all.Flags, all.Command)
	if all.Record.Since != "" {
		through.Env[unitrun.ReviewVariable] = unitrun.SinceReview
	}
	through.Started = time.Now()
	invocation.Store(&through)

	// Terragrunt is interrupted only once the engines have stopped: it would kill one that takes long.
	stopped, stop := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticks := time.Tick(progressEvery)
		for stopped.Err() == nil {
			select {
			case <-stopped.Done():
			case <-ticks:
				status := progress.Status{Doing: all.Doing, Total: len(all.Units), Elapsed: time.Since(through.Started)}
				s.display.Update(activity.Status(status))
			case <-s.Ctx.Done():
				s.Say("  waiting for the engines to stop and save their state")
				server.AwaitEngines()
				stop()
			}
		}
	})
	report, err = through.RunAll(stopped, s.Folder.Path(folder.LogFile), s.Folder.Scratch("report.json"))
	stop()
	watcher.Wait()
	clear(s.files)
	s.display.End()
	err = errors.Join(err, server.Close())
	if s.Ctx.Err() != nil {
		return report, errInterrupted
	}
	return report, err
}

func (all RunAll) isFor(c *Call) bool {
	return c.command == all.Command[0] && slices.Contains(all.Units, c.Unit) && !c.isFromHook()
}

func (s *Session) route(all RunAll, c *Call) standin.Result {
	switch {
	case c.isFromHook():
		return c.pass()
	case all.isFor(c):
		return all.Handle(c)
	case c.command == all.Command[0]: // a filter's wildcard has matched a neighbour
		return standin.Result{}
	case c.command == "apply" || c.command == "destroy":
		return standin.Refusal("a review applies only its own plans")
	case c.command == "-version" || c.command == "--version":
		return s.versions.answer(c)
	case c.readsOutputs() && c.Unit != nil && all.Outputs != nil:
		return all.Outputs(c)
	case c.readsOutputs():
		return c.Outputs()
	case c.command == "init" && slices.Contains(all.Units, c.Unit):
		return s.initialise(all, c)
	case c.command == "init":
		result := c.Run(c.Args...)
		s.inits.Store(c.Engine.Dir, result)
		return Ended(result)
	}
	return c.pass()
}

// initialise first gives a new cache what the review carries for it.
func (s *Session) initialise(all RunAll, c *Call) standin.Result {
	if err := c.Unpack(); err != nil {
		return standin.Refusal(err.Error())
	}
	if all.Initialise != nil {
		return all.Initialise(c)
	}
	return c.pass()
}

// NextBatch takes the units that the next run can order. They all belong to the estate of the first.
func NextBatch(pending []*estate.Unit, fits func(*estate.Unit, []*estate.Unit) bool) ([]*estate.Unit, error) {
	own := slices.DeleteFunc(slices.Clone(pending), func(u *estate.Unit) bool { return u.Estate != pending[0].Estate })
	batch := estate.Batch(own, func(u *estate.Unit, batch []*estate.Unit) bool {
		// Terragrunt asks the stand-in once which engine it is.
		return (len(batch) == 0 || programOf(u) == programOf(batch[0])) && (fits == nil || fits(u, batch))
	})
	if len(batch) == 0 {
		cycle := slices.DeleteFunc(own, func(u *estate.Unit) bool {
			return !slices.ContainsFunc(u.Ancestors(), func(a *estate.Unit) bool { return a.DependsOn(u) })
		})
		return nil, fmt.Errorf("these units depend on each other in a cycle: %s", words.Some(estate.Paths(cycle)))
	}
	return batch, nil
}
