package rules

import "testing"

func TestForeignState(t *testing.T) {
	meets := func(stored string, owners ...Project) func(*Facts) {
		return func(f *Facts) {
			f.State = &State{Store: "s", Stored: []string{stored}, Project: Project{"shop", "c1", "o1"}, Owners: owners}
		}
	}
	const ours, other = "helm_release.app", "aws_db.main"
	check(t, asIs,
		row{"another name", meets(ours, Project{"blog", "c1", "o1"}), "another project"},
		row{"another history", meets(ours, Project{"", "c2", "o1"}), "another project"},
		row{"a shallow clone of another", meets(ours, Project{"", "", "o2"}), "another project"},
		row{"a fork", meets(ours, Project{"", "c1", "o2"}), ""},
		row{"one owner among two", meets(ours, Project{"blog"}, Project{"shop"}), ""},
		row{"from before the register", meets(ours), ""},
		row{"the same, but nothing in common", meets(other), "no resource in common"},
		row{"one template, other modules", meets(other, Project{"", "c1", "o2"}), "no resource in common"},
		row{"our module, rewritten", meets(other, Project{"", "", "o1"}), ""},
	)
	check(t, meets(ours, Project{"blog"}),
		row{"claimed", func(f *Facts) { f.State.Claims = true }, ""},
		row{"empty", func(f *Facts) { f.State.Stored = nil }, ""},
	)
}
