package session

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/review/folder"
	"unitguard/internal/standin"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
	"unitguard/internal/unitrun"
)

// Call is one start of the engine that Terragrunt asks for.
type Call struct {
	Session *Session
	Record  *folder.Review
	// Unit is nil where the folder does not show whose it is.
	Unit   *estate.Unit
	Engine engine.Engine
	Args   []string
	// Describe lets a handler ask what the guard would.
	Describe func() *unitrun.Run

	asked   *standin.Call
	command string
	// since is when this run of Terragrunt began.
	since time.Time
}

func (s *Session) newCall(all RunAll, parent terragrunt.Invocation, asked *standin.Call) *Call {
	first := all.Units[0]
	c := &Call{
		Session: s,
		Record:  all.Record,
		Unit:    first.Estate.Owner(asked.Dir),
		Args:    asked.Args,
		asked:   asked,
		since:   parent.Started,
	}
	if len(asked.Args) > 0 {
		c.command = asked.Args[0]
	}
	c.Engine = engine.Engine{Program: programOf(cmp.Or(c.Unit, first)), Dir: asked.Dir, Env: terragrunt.EnvOf(asked.Env)}
	if c.Unit != nil {
		c.Describe = sync.OnceValue(func() *unitrun.Run {
			return unitrun.New(s.Ctx, c.Unit.Path, c.Unit.Dir, parent, c.Engine, asked.Args)
		})
	}
	return c
}

// Entry is what the review knew of the unit when this run began, which may be nothing.
func (c *Call) Entry() *folder.Unit { return cmp.Or(c.Record.Unit(c.Unit.Path), &folder.Unit{}) }

// programOf returns "", which cannot be started, for a unit whose engine is not known.
func programOf(u *estate.Unit) string {
	program, _ := u.Engine()
	return program
}

// Run lets Terragrunt see what the engine prints.
func (c *Call) Run(args ...string) standin.Result { return c.RunWithout(nil, args...) }

// RunWithout is Run with those environment variables unset.
func (c *Call) RunWithout(variables []string, args ...string) standin.Result {
	c.asked.Set, c.asked.Unset = nil, variables
	return c.asked.Run(false, append([]string{c.Engine.Program}, args...)...)
}

// Ask does not let Terragrunt see that.
func (c *Call) Ask(args ...string) standin.Result { return c.AskWith(nil, args...) }

// AskWith is Ask with more settings in the environment.
func (c *Call) AskWith(settings []string, args ...string) standin.Result {
	c.asked.Set, c.asked.Unset = settings, nil
	return c.asked.Run(true, append([]string{c.Engine.Program}, args...)...)
}

// pass runs the command as Terragrunt gave it.
func (c *Call) pass() standin.Result { return Ended(c.Run(c.Args...)) }

// Ended is the stand-in's own result, for a command whose text Terragrunt has seen already.
func Ended(result standin.Result) standin.Result { return standin.Result{Code: result.Code} }

func (c *Call) isFromHook() bool { return c.Engine.Env["TG_CTX_HOOK_NAME"] != "" }

func (c *Call) readsOutputs() bool {
	return c.command == "output" && engine.ParseArgs(c.Args).On("json")
}

// Outputs answers `output -json`. A local state needs no process for that.
func (c *Call) Outputs() standin.Result {
	if c.Unit != nil {
		if moved := c.Unit.MovedOutputs(); moved != nil {
			return Answer(moved)
		}
	}
	isPlain := len(c.Args) == 2 && c.Engine.Env["TF_CLI_ARGS"]+c.Engine.Env["TF_CLI_ARGS_output"] == ""
	backend, err := c.Engine.Backend()
	if !isPlain || err != nil || backend.LocalPath() == "" {
		return c.Ask(c.Args...)
	}
	outputs, err := state.OutputsOf(c.Session.Ctx, c.Engine)
	if err != nil { // the engine says why
		return c.Ask(c.Args...)
	}
	return Answer(outputs)
}

// WhyUnread prefers the error of an init that has failed, since Terragrunt goes on after it and reports what follows.
func (c *Call) WhyUnread(outputs standin.Result) string {
	if init, hasRun := c.Session.inits.Load(c.Engine.Dir); hasRun && init.(standin.Result).Code != 0 {
		return string(init.(standin.Result).Stderr)
	}
	return string(outputs.Stderr)
}

// Answer is what `output -json` prints for those.
func Answer(outputs engine.Outputs) standin.Result { return standin.Result{Stdout: outputs.JSON()} }

// IsLocked reports whether the engine failed before it did anything, because another holds the lock on the state.
func IsLocked(result standin.Result) bool {
	_, first, _ := strings.Cut(engine.Uncoloured(string(result.Stderr)), "Error: ")
	return result.Code != 0 && strings.HasPrefix(first, "Error acquiring the state lock")
}
