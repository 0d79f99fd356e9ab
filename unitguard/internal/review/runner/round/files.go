package round

import (
	"cmp"
	"crypto/rand"
	"maps"

	"unitguard/internal/changes"
	"unitguard/internal/estate"
	"unitguard/internal/fingerprint"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/runner/unitplan"
	"unitguard/internal/unitrun"
)

// filesOf has the files that the unit reads, as they are now.
func (r *round) filesOf(u *estate.Unit) fingerprint.Parts {
	files := r.session.Files(u.Estate)
	counted, _ := files.ReadBy(u)
	return files.Digests(r.session.Root(u), counted, nil)
}

// fingerprintOf adds the unit's files to what its engine's run has shown.
func (r *round) fingerprintOf(j *job, uses map[string][]string) fingerprint.Fingerprint {
	var f fingerprint.Fingerprint
	if j.Plan != nil {
		f = j.Plan.Fingerprint
	}
	if f.Parts == nil {
		f.Sensitive = unitrun.SensitiveIn(choose.LocalModule(j.unit.Unit))
	}
	var earlier fingerprint.Fingerprint
	if entry := r.record.Unit(j.unit.Path); entry != nil {
		earlier = entry.Fingerprint.Only(fingerprint.File, fingerprint.UntrackedFile)
	}
	f.Salt = cmp.Or(f.Salt, earlier.Salt, rand.Text())
	f = f.With(unitplan.OfFiles(r.session, j.unit.Unit, f.With(earlier.Parts), uses))
	f.Parts[fingerprint.File] = excuseWrites(f.Parts[fingerprint.File], j.filesBefore, r.filesOf(j.unit.Unit))
	return f
}

// excuseWrites returns the digests, with the files that have changed during a run marked. A hook or init has written
// a new file or a data file. Code that was there before has been edited, and no plan is known to have read the edit.
func excuseWrites(digests, before, after fingerprint.Parts) fingerprint.Parts {
	digests = maps.Clone(digests)
	for _, name := range before.Changed(after) {
		digests[name] = fingerprint.Open
		if before[name] != "" && changes.IsWrittenByPeople(name) {
			digests[name] = "edited during the plan"
		}
	}
	return digests
}
