package apply

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"unitguard/internal/engine"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/preview"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/standin"
	"unitguard/internal/state"
)

// MoveState brings a unit its state from the old place. It writes through the engine of the unit's own plan, which
// alone has its credentials and its encryption.
func MoveState(s *session.Session, record *folder.Review, path string) error {
	found, err := s.Find(record, []string{path})
	if err != nil {
		return err
	}
	u, isReached := found[0], false
	var moveErr error
	report, err := s.Run(session.RunAll{
		Doing: "moving a state", Record: record, Units: onDisk(found), Command: append([]string{"plan"}, s.EngineArgs...),
		Handle: func(c *session.Call) standin.Result {
			isReached, moveErr = true, move(c, u)
			return standin.Refusal("this run only moves the state") // so that no hook takes it for a plan
		},
	})
	delete(s.Outputs, u.Unit)
	if err == nil && !isReached {
		moveErr = errors.New(s.Secrets.Explain(cmp.Or(report.Units[path].Cause, report.Mentions(u.Dir))))
	}
	if moveErr != nil {
		return fmt.Errorf("the state of %s was not moved to %s: %w", u.Move.From, path, moveErr)
	}
	return err
}

// move leaves the objects in one of the two states at least, wherever it is stopped.
func move(c *session.Call, u choose.Unit) error {
	s := c.Session
	planner, err := c.Describe().Planner()
	if err != nil {
		return err
	}
	own := c.Describe().ReadState()
	m, err := s.Checkout.ReadMoveInto(u, own)
	switch {
	case err != nil || m.Step == decide.Leave:
		return err
	case m.Step == decide.Fail:
		return m.Err()
	}
	kept, err := keepCopy(s, planner, u, m.Old)
	if err != nil {
		return fmt.Errorf("no copy of it can be kept: %w", err)
	}
	s.Say("Moving the state of %s to %s. A copy is kept in %s", u.Move.From, u.Path, kept)

	text := m.Old.Text()
	if m.Step == decide.EmptyOldState {
		text = own.NextText() // a new serial shows whether the two addresses lead to one state
	}
	if err := planner.Push(s.Ctx, text); err != nil {
		return err
	}
	written := c.Describe().ReadState()
	if _, cause := written.Contents(); !written.HoldsSameAs(m.Old) {
		return errors.Join(errors.New("it does not read back as it was written"), cause)
	}
	return m.From.UseState(func(e engine.Engine, now state.State) error {
		switch {
		case now.Version() == m.Old.Version():
			return e.Push(s.Ctx, now.EmptiedText())
		case now.Version() == written.Version() && now.HoldsSameAs(written): // there is only one
			return nil
		}
		return decide.Stale{Cause: errors.New("something has written the old state meanwhile")}
	})
}

// keepCopy has the unit's engine write the copy, so that an encrypted state stays encrypted.
func keepCopy(s *session.Session, planner engine.Engine, u choose.Unit, old state.State) (path string, err error) {
	scratch, err := preview.New(planner, nil, false)
	defer func() { err = errors.Join(err, scratch.Remove()) }()
	if err != nil {
		return "", err
	}
	_, file, err := scratch.WithState(s.Ctx, planner, old.Text())
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	return s.Folder.KeepState(u.Move.From, old.Version(), text)
}
