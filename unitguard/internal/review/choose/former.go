package choose

import (
	"cmp"
	"slices"

	"unitguard/internal/changes"
	"unitguard/internal/estate"
	"unitguard/internal/review/folder"
)

// FormerDependencies lists what a touched unit depended on at a base, and does not now. Its old values may be their
// secrets.
func (c *Choice) FormerDependencies() (found []folder.Former, err error) {
	for _, u := range slices.DeleteFunc(slices.Clone(c.Units), func(u Unit) bool { return !u.IsTouched }) {
		present := estate.Paths(u.Ancestors())
		for _, diff := range c.diffs {
			b, err := c.checkout.base(diff.Base, changes.Peek)
			if err != nil {
				return nil, err
			}
			for _, above := range b.Unit(cmp.Or(u.Move.From, u.Path)).Ancestors() {
				former := folder.Former{Path: above.Path, Base: diff.Base}
				if !slices.Contains(present, above.Path) && !slices.Contains(found, former) {
					found = append(found, former)
				}
			}
		}
	}
	return found, nil
}

// Former finds those units. One that is gone is in the copy of its base, and its state may have moved since.
func (c *Checkout) Former(all []folder.Former) (units []*estate.Unit) {
	for _, former := range all {
		if now := c.Here.Unit(former.Path); now.Exists() {
			units = append(units, now)
		} else if then, err := c.Unit(former.Path, former.Base); err == nil {
			units = append(units, then.Unit, cmp.Or(then.Successor(), then.Unit))
		}
	}
	return units
}
