package estate

import (
	"cmp"
	"maps"
	"runtime"

	"github.com/zclconf/go-cty/cty"
	"golang.org/x/sync/errgroup"

	"unitguard/internal/engine"
	"unitguard/internal/state"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
)

// ReadState reads what the unit holds now.
func (u *Unit) ReadState(scope state.Scope) state.Workspaces {
	return u.states().Read(u.Reader.Ctx(), u.Dir, neighbours{u}, scope)
}

// UseState lends an engine that has just read the unit's state, and so can write it too.
func (u *Unit) UseState(use func(engine.Engine, state.State) error) error {
	return u.states().Use(u.Reader.Ctx(), u.Dir, neighbours{u}, use)
}

func (u *Unit) states() state.Reader {
	u.readAncestors()
	reader := u.Reader.Other(u.Dir)
	reader.Answers = maps.Clone(u.Reader.Answers)
	_, _ = reader.Settle(func(config *unitconfig.Unit) []cty.Value { // with no workspace, the state is unknown
		return []cty.Value{trace.Or(config.Extra("plan").Env["TF_WORKSPACE"])}
	})
	return reader.States()
}

// MovedOutputs is for a unit of an earlier commit, whose state may be another unit's by now. It is nil if not.
func (u *Unit) MovedOutputs() engine.Outputs {
	successor := u.Successor()
	if successor == nil {
		return nil
	}
	moved := successor.ReadState(state.OwnWorkspace)
	if contents, _ := moved.Contents(); moved.Status() == state.Deployed {
		return contents.Outputs
	}
	return nil
}

// IsOfBase reports whether the unit is in the copy of an earlier commit, as a removed one is.
func (u *Unit) IsOfBase() bool { return u.Estate.SuccessorOf != nil }

// Successor returns the unit that a moved block has put in this one's place, or nil.
func (u *Unit) Successor() *Unit {
	if !u.IsOfBase() {
		return nil
	}
	return u.Estate.SuccessorOf(u.Path)
}

// neighbours is what a reader of one unit's state knows of the others.
type neighbours struct{ of *Unit }

func (n neighbours) Owner(workDir string) (dir, program string) {
	owner := n.of.Estate.Owner(workDir)
	program, _ = cmp.Or(owner, n.of).Engine() // with none, the state is unknown
	if owner == nil {
		return "", program
	}
	return owner.Dir, program
}

func (n neighbours) MovedOutputs(dir string) engine.Outputs {
	if dir == "" || dir == n.of.Dir {
		return nil
	}
	return n.of.Estate.Unit(dir).MovedOutputs()
}

// States reads those of the units side by side, and returns them in the same order.
func States(units []*Unit, scope state.Scope) []state.Workspaces {
	states := make([]state.Workspaces, len(units))
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU()) // much of it is waiting for a backend
	for i, u := range units {
		group.Go(func() error {
			states[i] = u.ReadState(scope)
			return nil
		})
	}
	_ = group.Wait() // each state has its own cause
	return states
}

// readAncestors lets Owner tell the engine's calls for them from those for this unit.
func (u *Unit) readAncestors() { _ = u.ancestors() }
