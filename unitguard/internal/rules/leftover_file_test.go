package rules

import "testing"

func TestLeftoverFile(t *testing.T) {
	files := []Leftover{
		{Path: "gone.tf", Proven: true},
		{Path: "overwritten.tf", Proven: true, Belongs: true, Text: "old", Should: "new"},
		{Path: "current.tf", Proven: true, Belongs: true},
		{Path: "unknown.tf"},
	}
	remove, rewrite := Repairs(files)
	if len(remove) != 1 || remove[0] != files[0] || len(rewrite) != 1 || rewrite[0] != files[1] {
		t.Errorf("removes %v and rewrites %v", remove, rewrite)
	}
	check(t, asIs,
		row{"repaired", func(f *Facts) { f.Leftovers = files[:3] }, ""},
		row{"of unknown origin", func(f *Facts) { f.Leftovers = files }, "unknown.tf is in the cache"},
	)
}
