package rules

import (
	"fmt"
	"slices"
)

// Two projects with the same folder names have the same keys in a store.
func foreignState(f Facts) string {
	s := f.State
	if s == nil || len(s.Stored) == 0 || s.Claims {
		return ""
	}
	strangers, surely := 0, false
	for _, owner := range s.Owners {
		if owner.DiffersFrom(s.Project) {
			strangers++
			continue
		}
		// Clones of one template share their first commit, so that alone proves nothing.
		surely = surely || owner.shares(s.Project, ProjectName) || owner.shares(s.Project, Origin)
	}
	declared := func(address string) bool { return slices.Contains(f.Module.Addresses, address) }
	why := ""
	switch {
	case strangers > 0 && strangers == len(s.Owners):
		why = "was written by another project"
	case !surely && !slices.ContainsFunc(s.Stored, declared):
		why = "has no resource in common with this module, so it may be another project's"
	default:
		return ""
	}
	return fmt.Sprintf("its state in %s %s. Give this project a SHARED_STATE_URL of its own. "+
		"If the state is this project's, apply once with UNITGUARD_CLAIM_STATE=1.", s.Store, why)
}

// DiffersFrom goes by the surest mark that both projects have.
func (p Project) DiffersFrom(other Project) bool {
	for mark := range p {
		if p[mark] != "" && other[mark] != "" {
			return p[mark] != other[mark]
		}
	}
	return false
}

func (p Project) shares(other Project, mark int) bool { return p[mark] != "" && p[mark] == other[mark] }
