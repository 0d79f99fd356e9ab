package decide

import (
	"cmp"
	"fmt"
	"slices"

	"unitguard/internal/fingerprint"
	"unitguard/internal/review/folder"
)

// Staleness says how a unit differs from what its plan or preview was made from, or is nil.
// now may have only some kinds.
// The review carries its provider versions, and installs them again.
// edited lists the code that has changed anywhere in the folder, which is all that a review of format 3 or older tells.
func Staleness(u *folder.Unit, now fingerprint.Fingerprint, edited ...string) error {
	if !u.Fingerprint.Has(fingerprint.File) && len(edited) > 0 {
		return Stale{fmt.Errorf("the plan for %s may be stale: the file %s has changed since it was made", u.Path, edited[0])}
	}
	parts := u.Fingerprint.Differences(now, fingerprint.Path, fingerprint.File, fingerprint.Workspace, fingerprint.Engine,
		fingerprint.Backend, fingerprint.State, fingerprint.OwnInput, fingerprint.Input, fingerprint.GeneratedFile,
		fingerprint.Modules)
	if len(parts) == 0 {
		return nil
	}
	return Stale{fmt.Errorf("the plan for %s is stale: %s", u.Path, describe(parts[0], u.Fingerprint, now, "it was made"))}
}

// differences names what a final plan is made from, and its preview was not.
func differences(then, now fingerprint.Fingerprint) (found []string) {
	kinds := append(slices.Clone(fingerprint.Public), fingerprint.Input, fingerprint.TypedInput, fingerprint.GeneratedFile)
	for _, part := range then.Differences(now, kinds...) {
		elsewhere := then.Parts[fingerprint.WithoutCheckout][part.String()]
		if elsewhere == "" || elsewhere != now.Parts[fingerprint.WithoutCheckout][part.String()] {
			found = append(found, describe(part, then, now, "the preview"))
		}
	}
	return found
}

func describe(part fingerprint.Part, then, now fingerprint.Fingerprint, since string) string {
	if slices.Contains([]fingerprint.Kind{fingerprint.Path, fingerprint.Workspace, fingerprint.Engine}, part.Kind) {
		return fmt.Sprintf("the %s was %s, and the %[1]s is now %[3]s",
			part.Kind, then.Text(part.Kind), cmp.Or(now.Text(part.Kind), "missing"))
	}
	return part.Subject() + " has changed since " + since
}
