package choose

import (
	"slices"
	"strings"

	"unitguard/internal/changes"
	"unitguard/internal/estate"
)

// since compares the checkout with a reference, and notes the first changed path that may be configuration although no
// unit is known to read it. Our reading of files has then run out, so that path touches every unit.
func (c *Choice) since(ref string) (changes.Diff, error) {
	here := c.checkout.Here
	diff, err := changes.Since(c.checkout.ctx, here.Dir, ref)
	if err != nil {
		return diff, err
	}
	files := slices.DeleteFunc(c.changed(diff), func(file string) bool { return !changes.MayBeConfiguration(file) })
	files, err = unreadIn(here, c.index, files)
	if err != nil || len(files) == 0 {
		return diff, err
	}

	// The unit that read it may be gone, or may read another file now. That unit is touched anyway.
	b, err := c.checkout.base(diff.Base, changes.CheckOut)
	if err != nil {
		return diff, err
	}
	for i, file := range files {
		files[i] = b.Copy.Root + strings.TrimPrefix(file, diff.Root)
	}
	files, err = unreadIn(b.Estate, changes.NewIndex(b.Copy.Root, nil), files)
	if len(files) > 0 {
		c.unread[diff.Base] = strings.TrimPrefix(files[0], b.Copy.Root+"/")
	}
	return diff, err
}

// unreadIn counts a stack's templates as units, since the stacks outside the current folder are not generated.
func unreadIn(e *estate.Estate, index *changes.Index, files []string) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	listing, err := e.Everywhere()
	isRoot := rootFolders(e, listing)
	units := slices.DeleteFunc(e.Units(listing.Units), func(u *estate.Unit) bool { return isRoot[u.Dir] })
	return index.Unread(units, stacks(e, listing), files), err
}
