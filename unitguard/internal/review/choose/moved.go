package choose

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"unitguard/internal/estate"
	"unitguard/internal/removals"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/state"
	"unitguard/internal/suggest"
	"unitguard/internal/unitconfig"
)

// Move is a look at the two states of a unit that has moved.
type Move struct {
	decide.Verdict
	// From is the old unit, in the copy of its base, and Old its state.
	From *estate.Unit
	Old  state.State
}

// successorOf returns the unit that the blocks lead a path to, or nil.
func (c *Checkout) successorOf(path string) *estate.Unit {
	block, _ := c.blocks.For(c.dirOf(path)) // a mistake has failed the review by now
	if block.Fate != removals.Moved || !c.Here.Unit(block.To).Exists() {
		return nil
	}
	return c.Here.Unit(block.To)
}

// findMoves tells each chosen unit which state is yet to come to it.
func (c *Choice) findMoves() error {
	remaining, err := c.Remaining()
	for _, gone := range c.gone {
		if err == nil && gone.block.Fate == removals.Moved {
			err = c.findMove(gone, remaining)
		}
	}
	return err
}

func (c *Choice) findMove(gone goneUnit, remaining []*estate.Unit) error {
	found, err := c.checkout.earlierState(gone.base, gone.Unit)
	if err != nil {
		return err
	}
	c.Notices = append(c.Notices, c.checkout.stayingWorkspaces(gone, found, remaining)...)
	to := c.checkout.Here.Unit(gone.block.To)
	i := slices.IndexFunc(c.Units, func(u Unit) bool { return u.Unit == to })
	if i >= 0 {
		c.Units[i].Reason = "it was renamed from " + gone.Path
	}
	switch {
	case found.Status() == state.Empty:
		return nil
	case !slices.Contains(remaining, to) && (i >= 0 || !isGeneratedElsewhere(to)):
		return noSuchUnit(gone, remaining)
	case i < 0:
		return c.nameMoveOutside(gone, found.State, to)
	case c.Units[i].Move.IsPending():
		return fmt.Errorf("%s: both %s and %s are deployed, and would move to %s",
			gone.block.Place, c.Units[i].Move.From, gone.Path, to.Path)
	}
	if move := c.checkout.judgeMove(gone, found.State, to, c.checkout.State(to)); move.Step != decide.Leave {
		c.Units[i].Move = folder.Move{From: gone.Path, Base: gone.commit}
		c.checkout.moves[to] = move
	}
	return nil
}

// isGeneratedElsewhere is for a unit of a stack outside the current folder, which this review does not generate.
func isGeneratedElsewhere(u *estate.Unit) bool {
	origins, dropped, _ := u.Origins()
	return len(origins) > 0 && !dropped && !estate.Within(u.Estate.Dir, u.Dir)
}

func noSuchUnit(gone goneUnit, remaining []*estate.Unit) error {
	var names []string
	for _, u := range remaining {
		names = append(names, gone.block.Name(u.Dir))
	}
	typed := gone.block.Name(gone.block.To)
	return fmt.Errorf("%s moves a state to %s, and there is no such unit.%s",
		gone.block.Place, typed, suggest.Nearest(typed, names))
}

// nameMoveOutside is for a new unit that this review does not plan. Its own review will move the state.
func (c *Choice) nameMoveOutside(gone goneUnit, old state.State, to *estate.Unit) error {
	if !to.Exists() {
		return fmt.Errorf("%s moves %s into a stack outside this folder; plan from a folder that holds both",
			gone.block.Place, gone.Path)
	}
	switch move := c.checkout.judgeMove(gone, old, to, c.checkout.State(to)); move.Step {
	case decide.Fail:
		return move.Err()
	case decide.CopyState, decide.EmptyOldState:
		c.Notices = append(c.Notices, fmt.Sprintf("%s has become %s, which is not in this review. Its state stays until a "+
			"review with that unit and --since is applied.", gone.Path, to.Path))
	}
	return nil
}

func (c *Checkout) judgeMove(gone goneUnit, old state.State, to *estate.Unit, now state.State) Move {
	_, oldCause := old.Contents()
	_, newCause := now.Contents()
	seen := decide.Move{
		From: gone.Path, To: to.Path, Old: old.Status(), New: now.Status(), Cause: c.describe(cmp.Or(oldCause, newCause)),
		OldPlace: old.Location.Name(c.Here.Dir), NewPlace: now.Location.Name(c.Here.Dir),
		HasOneAddress: old.Location.Same(now.Location), HoldSame: old.HoldsSameAs(now),
	}
	return Move{seen.Judge(), gone.Unit, old}
}

// ReadMove looks at the two states of a unit whose move is pending, once for each command.
func (c *Checkout) ReadMove(u Unit) (move Move, err error) {
	move, isRead := c.moves[u.Unit]
	if !isRead {
		move, err = c.ReadMoveInto(u, c.State(u.Unit))
		c.moves[u.Unit] = move
	}
	return move, err
}

// ReadMoveInto reads the old state as it is now, and takes the unit's own.
func (c *Checkout) ReadMoveInto(u Unit, own state.State) (Move, error) {
	gone, err := c.goneAgain(u.Move.From, u.Move.Base)
	if err != nil {
		return Move{}, err
	}
	if gone.Successor() != u.Unit {
		return Move{}, fmt.Errorf("this review moves %s to %s, and %s does not ask for that now",
			gone.Path, u.Path, estate.RemovalsFile)
	}
	old, err := c.earlierState(gone.base, gone.Unit)
	return c.judgeMove(gone, old.State, u.Unit, own), err
}

func (c *Checkout) checkMove(u Unit) error {
	move, err := c.ReadMove(u)
	if err == nil && move.Step == decide.Fail {
		return move.Err()
	}
	return err
}

// refuseUnmoved is for a unit whose move this review knows nothing of, since none of its bases has the old unit.
func (c *Choice) refuseUnmoved(planned map[string]state.State, findings *Findings) error {
	here := c.checkout.Here
	for _, u := range c.Units {
		sources := slices.DeleteFunc(c.checkout.blocks.Sources(u.Dir), func(dir string) bool { return c.goneDirs[dir] })
		if len(sources) == 0 || u.Move.IsPending() || u.Allows(movedRule) {
			continue
		}
		own := planned[u.Path]
		if own.Status() == state.Unknown {
			own = c.checkout.State(u.Unit)
		}
		for _, source := range sources {
			if own.Status() == state.Deployed || findings.Refusals[u.Path] != "" {
				break
			}
			name, _ := filepath.Rel(here.Dir, source) // both are absolute
			commit, err := removals.StateLeftAt(c.checkout.ctx, here.Terragrunt, unitconfig.RepositoryRoot(here.Dir), source)
			if err != nil {
				findings.Refusals[u.Path] = fmt.Sprintf("%s has no state, and that of %s may have to come first. If it is "+
					"meant to start anew, put `# unitguard:allow %s` in it. [%[3]s]\n%s",
					u.Path, name, movedRule, c.checkout.describe(err))
			} else if commit != "" {
				findings.Refusals[u.Path] = fmt.Sprintf("%s moves %s to %s, and its state has not come yet. Plan with "+
					"--since %.12s, from a folder that holds both. [%s]", estate.RemovalsFile, name, u.Path, commit, movedRule)
			}
		}
	}
	return nil
}
