package choose

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/changes"
	"unitguard/internal/estate"
	"unitguard/internal/lazy"
	"unitguard/internal/review/words"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
	"unitguard/internal/trace"
)

// Square brackets are Terragrunt's git filter, except in a path between braces.
var gitFilter = lazy.Regexp(`^((?:\{[^}]*\}|[^\[{])*)\[([^\]]*)\](.*)$`)

// Request is what the user asked for.
type Request struct {
	Since []string
	// All plans the units that Since would leave out too.
	All, Teardown bool
	// Unfinished lists the units that an earlier apply did not get to, and Folder is the review's own.
	Unfinished []string
	Folder     string
}

// Choice is the units that a review starts with. Judge adds the removed ones.
type Choice struct {
	Units []Unit
	// Since names the references that units were chosen by. Unplanned lists those that they left out.
	Since     string
	Unplanned []string
	// Bases has the commit that each reference of the request led to.
	Bases []string
	// Excluded lists the units that Terragrunt would pass over.
	Excluded []string
	// Notices are the warnings that a reviewer must not miss.
	Warnings, Notices []string

	checkout *Checkout
	request  Request
	index    *changes.Index
	// diffs has the last base first, and gone the units that the change takes away.
	diffs []changes.Diff
	gone  []goneUnit
	// unread maps a base to a changed path that may be configuration, and that no unit is known to read.
	unread map[string]string
	// goneDirs has the folders, in this checkout, of all that were removed.
	goneDirs map[string]bool
	// earlier says what each touched unit's state was at the base. It may have been started before it is needed.
	earlier map[*estate.Unit]func() ([]earlierUnit, error)
}

// Choose picks the units below the current folder. index and below are what Index returns.
func (c *Checkout) Choose(request Request, index *changes.Index, below []*estate.Unit) (*Choice, error) {
	choice := &Choice{
		Since: strings.Join(request.Since, " and "), checkout: c, request: request, index: index,
		goneDirs: map[string]bool{}, unread: map[string]string{},
	}
	given, err := c.Here.Terragrunt.Filters()
	if err != nil {
		return nil, err
	}
	filters, gitDiffs, err := choice.withoutGit(given, below)
	if err != nil {
		return nil, err
	}
	var diffs []changes.Diff
	for _, ref := range slices.Backward(request.Since) { // a removed unit is planned from the last base that has it
		diff, err := choice.since(ref)
		if err != nil {
			return nil, err
		}
		diffs, choice.Bases = append(diffs, diff), append([]string{diff.Base}, choice.Bases...)
	}
	choice.diffs = slices.Concat(diffs, gitDiffs)
	found, err := c.Here.Find(filters)
	if err != nil {
		return nil, err
	}
	if choice.Since != "" {
		found = slices.DeleteFunc(found, (*estate.Unit).Dropped)
	}
	if err := choice.take(found, diffs); err != nil {
		return nil, err
	}

	plain := slices.DeleteFunc(slices.Clone(given), gitFilter().MatchString)
	for _, diff := range choice.diffs {
		if err := choice.findGone(diff, plain); err != nil {
			return nil, err
		}
	}
	if err := choice.findMoves(); err != nil {
		return nil, err
	}
	choice.lookBack()
	return choice, nil
}

// take sorts the units that the filters select into those that are planned, excluded, and left out.
func (c *Choice) take(found []*estate.Unit, since []changes.Diff) error {
	found = slices.DeleteFunc(found, func(u *estate.Unit) bool { return c.passOverIfBroken(u, since) })
	touches := c.touches(found, since)
	reasons := map[*estate.Unit]string{}
	var wanted []*estate.Unit
	for _, u := range found {
		reasons[u] = reasonFor(u, touches)
		if reasons[u] != "" || len(since) == 0 || c.request.All {
			wanted = append(wanted, u)
		}
	}
	// Only these can be planned, or can exclude one that is.
	related := slices.DeleteFunc(slices.Clone(found), func(u *estate.Unit) bool {
		excludesOthers := !u.Config.One("exclude").Get("exclude_dependencies").RawEquals(trace.Null)
		return !slices.Contains(wanted, u) && !excludesOthers
	})
	excluded, err := c.checkout.Here.Excluded(related, "plan", c.command())
	for _, u := range found {
		switch isWanted := slices.Contains(wanted, u); {
		case slices.Contains(excluded, u) && isWanted:
			c.nameExcluded(u)
		case slices.Contains(excluded, u):
		case isWanted:
			c.Units = append(c.Units, Unit{Unit: u, Reason: reasons[u], IsTouched: touches[u] != ""})
		default:
			c.Unplanned = append(c.Unplanned, u.Path)
		}
	}
	c.Excluded = estate.Paths(excluded)
	c.nameOutsiders(found, touches)
	return err
}

// touches says how the change reaches each of the units and all that is above them, or "" where it does not.
func (c *Choice) touches(units []*estate.Unit, since []changes.Diff) map[*estate.Unit]string {
	touches := map[*estate.Unit]string{}
	for _, u := range units {
		touches[u] = c.touched(u, c.diffs)
		if touches[u] == "" && len(since) > 0 && slices.Contains(c.request.Unfinished, u.Path) {
			touches[u] = "an earlier apply of this review stopped before it"
		}
	}
	for _, u := range units {
		for _, above := range u.Ancestors() {
			if _, isKnown := touches[above]; !isKnown && !c.wasBroken(above, c.diffs) {
				touches[above] = c.touched(above, c.diffs)
			}
		}
	}
	return touches
}

// reasonFor says why the change calls for a plan of the unit, or is "".
func reasonFor(u *estate.Unit, touches map[*estate.Unit]string) string {
	if touches[u] != "" {
		return touches[u]
	}
	for _, above := range u.Ancestors() {
		if touches[above] != "" {
			return "it is downstream of " + above.Path
		}
	}
	return ""
}

// nameExcluded says what stays deployed, if it may be this change that excludes the unit.
func (c *Choice) nameExcluded(u *estate.Unit) {
	if c.touched(u, c.diffs) == "" {
		c.Warnings = append(c.Warnings, LeftOut(u.Path))
		return
	}
	switch now := c.checkout.State(u); now.Status() {
	case state.Empty:
		c.Warnings = append(c.Warnings, LeftOut(u.Path))
	case state.Deployed:
		c.Notices = append(c.Notices, LeftOut(u.Path)+" It stays deployed"+objectsIn(now)+".")
	default:
		c.Notices = append(c.Notices, LeftOut(u.Path)+" Whatever it has deployed stays.")
	}
}

// objectsIn continues a sentence with the resources of a state that is deployed.
func objectsIn(deployed state.State) string {
	return ", with " + cmp.Or(words.Some(deployed.Deployed()), "its outputs")
}

// command is the one that `run --all` would be given for what this review does.
func (c *Choice) command() string {
	if c.request.Teardown {
		return "destroy"
	}
	return "apply"
}

// passOverIfBroken names a unit that was broken before.
func (c *Choice) passOverIfBroken(u *estate.Unit, since []changes.Diff) bool {
	if !c.wasBroken(u, since) {
		return false
	}
	c.Warnings = append(c.Warnings, fmt.Sprintf("%s is left out, because it could not be read before this change "+
		"either: %s", u.Path, c.checkout.describe(u.Err)))
	return true
}

// wasBroken reports whether a unit could not be read at the base either, and the change is not seen to touch it.
func (c *Choice) wasBroken(u *estate.Unit, diffs []changes.Diff) bool {
	if u.Err == nil || len(diffs) == 0 {
		return false
	}
	for _, diff := range diffs {
		if _, isTouched := c.index.Touch(u, c.changed(diff)); isTouched {
			return false
		}
		b, err := c.checkout.base(diff.Base, changes.CheckOut)
		if err != nil || b.Unit(u.Path).Err == nil {
			return false
		}
	}
	return true
}

// nameOutsiders warns of each touched unit that is above these, and is outside the current folder or the filters.
func (c *Choice) nameOutsiders(found []*estate.Unit, touches map[*estate.Unit]string) {
	for _, above := range estate.Sorted(slices.Collect(maps.Keys(touches))) {
		if touches[above] == "" || slices.Contains(found, above) || !above.Exists() {
			continue
		}
		below := slices.DeleteFunc(slices.Clone(found), func(u *estate.Unit) bool { return !u.DependsOn(above) })
		c.Notices = append(c.Notices, fmt.Sprintf("The change touches %s, which is not in this review, and whose apply may "+
			"change the plans of %s. Apply it first, or plan here again afterwards.",
			above.Path, words.Some(estate.Paths(below))))
	}
}

// LeftOut is the warning for a unit that Terragrunt would pass over.
func LeftOut(path string) string {
	return path + " is left out, by an exclude block or prevent_destroy."
}

// touched says how the changes reach the unit, or returns "".
func (c *Choice) touched(u *estate.Unit, diffs []changes.Diff) string {
	for _, diff := range diffs {
		if slices.Contains(diff.Added, u.Reader.ConfigFile(u.Dir)) {
			return "it is new"
		}
		file, sure := c.index.Touch(u, c.changed(diff))
		name, _ := filepath.Rel(diff.Root, file) // it fails only for none
		if sure {
			return name + " changed"
		} else if file != "" {
			return name + " changed, and it is not known whether this unit reads it"
		}
	}
	for _, diff := range diffs {
		if name := c.unread[diff.Base]; name != "" {
			return name + " changed, and no unit is known to read it"
		}
	}
	return ""
}

// changed leaves out the review's own files.
func (c *Choice) changed(diff changes.Diff) []string {
	return slices.DeleteFunc(slices.Clone(diff.Files), func(file string) bool {
		return c.request.Folder != "" && estate.Within(c.request.Folder, file)
	})
}

// withoutGit puts the units that we find touched in the place of each git filter. Terragrunt would look for them
// in temporary worktrees, where there is no local state.
func (c *Choice) withoutGit(given []string, below []*estate.Unit) (filters []string, diffs []changes.Diff, err error) {
	dir := c.checkout.Here.Dir
	for _, filter := range given {
		parts := gitFilter().FindStringSubmatch(filter)
		if parts == nil {
			filters = append(filters, filter)
			continue
		}
		from, to, _ := strings.Cut(parts[2], "...")
		head, headErr := changes.Commit(c.checkout.ctx, dir, "HEAD")
		end, err := changes.Commit(c.checkout.ctx, dir, cmp.Or(to, "HEAD"))
		err = cmp.Or(headErr, err)
		if err != nil {
			return nil, nil, err
		}
		if end != head || strings.Contains(parts[1], "!") || gitFilter().MatchString(parts[3]) || c.request.Teardown {
			return nil, nil, fmt.Errorf("the git filter %s cannot be used in this review; use --since %s", filter, from)
		}
		diff, err := c.since(from)
		if err != nil {
			return nil, nil, err
		}
		diffs = append(diffs, diff)
		c.Since = cmp.Or(c.Since, from)
		filters = append(filters, terragrunt.PathFilter(".none")) // with no filter at all, Terragrunt would take every unit
		for _, u := range below {
			if c.touched(u, []changes.Diff{diff}) != "" {
				filters = append(filters, parts[1]+terragrunt.PathFilter(u.Path)+parts[3])
			}
		}
	}
	return filters, diffs, nil
}

// Remaining is the checkout's, without the units that the change removes and a stack has left on disk.
func (c *Choice) Remaining() ([]*estate.Unit, error) {
	all, err := c.checkout.Remaining()
	return slices.DeleteFunc(all, func(u *estate.Unit) bool { return c.goneDirs[u.Dir] }), err
}
