package decide

import (
	"cmp"
	"maps"
	"slices"

	"unitguard/internal/fingerprint"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/words"
)

// Note returns the record with the observation in it.
func Note(record *folder.Review, observation Observation) *folder.Review {
	r := clone(record)
	observation.addTo(r)
	return r
}

func clone(record *folder.Review) *folder.Review {
	r := *record
	r.Digests, r.LeftBehind, r.Units = maps.Clone(r.Digests), maps.Clone(r.LeftBehind), nil
	for _, u := range record.Units {
		copied := *u
		r.Units = append(r.Units, &copied)
	}
	return &r
}

func (o FirstRound) addTo(r *folder.Review) {
	r.Origin, r.Unplanned, r.Notices, r.Files = o.Origin, o.Unplanned, o.Notices, o.Files
	o.Round.addTo(r)
	r.Finished = true
	// The page is the output of `unitguard plan`, and running the apply approves it.
	Approved{}.addTo(r)
	r.ID = ID(r)
}

func (o Round) addTo(r *folder.Review) {
	attempts := o.usable(r)
	if startsRound(r, attempts) {
		r.Round++
	}
	r.Error, r.Stop, r.Warnings = "", folder.NotStopped, words.Set(r.Warnings, o.Warnings)
	r.RepeatsVariables = r.RepeatsVariables || o.RepeatsVariables
	r.Excluded = words.Set(r.Excluded, o.Excluded)
	r.Units = slices.DeleteFunc(r.Units, func(u *folder.Unit) bool { return slices.Contains(o.Excluded, u.Path) })
	first := len(r.Units)
	for _, attempt := range attempts {
		noteAttempt(r, attempt)
	}
	// What is destroyed goes in reverse.
	added := r.Units[first:]
	if i := slices.IndexFunc(added, func(u *folder.Unit) bool { return destroys(r, u) }); i >= 0 {
		slices.Reverse(added[i:])
	}
	for path, outputs := range o.LeftBehind {
		r.LeftBehind[path] = words.Set(r.LeftBehind[path], outputs)
	}
	r.Outside = without(r.Outside, slices.Concat(r.Paths(), r.Excluded)...)
	refuseLostImports(r)
	renewWaits(r)
}

// usable leaves out what a later round has seen of a locked unit and those below it. They can be tried again.
func (o Round) usable(r *folder.Review) (attempts []Attempt) {
	var locked []string
	isLocked := func(path string) bool { return slices.Contains(locked, path) }
	for _, a := range o.Attempts {
		if a.IsLocked && r.Finished {
			locked = append(locked, a.Path)
		} else if !slices.ContainsFunc(a.After, isLocked) {
			attempts = append(attempts, a)
		}
	}
	return attempts
}

// startsRound is false before the present round's first apply, and for plans that only confirm unchanged units.
func startsRound(r *folder.Review, attempts []Attempt) bool {
	if !r.RoundHasBegun() {
		return false
	}
	return slices.ContainsFunc(attempts, func(a Attempt) bool {
		return !r.Unit(a.Path).Is(folder.Unchanged) || !classify(r, a).Is(folder.Unchanged)
	})
}

func without(paths []string, gone ...string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return slices.Contains(gone, path) })
}

func noteAttempt(r *folder.Review, a Attempt) {
	u, earlier := classify(r, a), r.Unit(a.Path)
	if u.Is(folder.Ready) {
		r.Digests[u.Path] = a.Digest
	}
	if earlier != nil {
		u.Users, u.Retries = earlier.Users, earlier.Retries
	}
	switch {
	case earlier == nil:
	case u.Is(folder.Unchanged) && earlier.Retries > 0: // the apply that failed has done it all
		u.Status, u.Changes, u.Diff = folder.Applied, earlier.Changes, earlier.Diff
	case u.Is(folder.Ready, folder.Unchanged):
		holdTo(u, earlier, a)
	}
	if !u.Is(folder.Ready, folder.Waiting) {
		u.Fingerprint, u.Carried, u.Expected, u.Portable = fingerprint.Fingerprint{}, folder.Carried{}, nil, ""
	}
	if !destroys(r, u) && (a.IsTouched || u.Is(folder.Ready, folder.Waiting)) {
		r.Outside = words.Set(r.Outside, a.Dependents)
	}
	put(r, u)
}

// holdTo compares a final plan with what a person has seen of the unit.
func holdTo(u, earlier *folder.Unit, a Attempt) {
	for _, surprise := range surprises(u, earlier, a) {
		if a.Hide != nil {
			surprise = a.Hide(surprise)
		}
		u.Surprises = append(u.Surprises, surprise)
	}
	switch {
	case len(u.Surprises) > 0 || u.Is(folder.Unchanged):
	case earlier.Is(folder.Ready):
		u.Approval = earlier.Approval
	default:
		u.Approval = folder.AsPreviewed
	}
}

func surprises(u, earlier *folder.Unit, a Attempt) []string {
	isSeen, shown := earlier.Approval != folder.NotApproved, cmp.Or(earlier.Changes, earlier.Preview)
	switch {
	case !isSeen && len(earlier.Surprises) > 0:
		return earlier.Surprises
	case u.Is(folder.Unchanged) && (!isSeen || shown == nil || shown.None() || a.Plan == nil):
		return nil
	case u.Is(folder.Unchanged): // none of its code runs
		return earlier.Expected.Surprises(a.Plan)
	case earlier.Is(folder.Unchanged):
		return []string{"it had no changes, and has some now that its dependencies are applied"}
	case !isSeen:
		return []string{"it had no preview"}
	}
	return slices.Concat(earlier.Expected.Surprises(a.Plan), differences(earlier.Fingerprint, a.Fingerprint))
}

func put(r *folder.Review, u *folder.Unit) {
	if earlier := r.Unit(u.Path); earlier != nil {
		*earlier = *u
	} else {
		r.Units = append(r.Units, u)
	}
}

func destroys(r *folder.Review, u *folder.Unit) bool { return r.Teardown || u.Removed }

func (o Checked) addTo(r *folder.Review) {
	for _, path := range slices.Sorted(maps.Keys(o.Links)) {
		if r.Unit(path) == nil { // a review of an earlier format has left out some units below the ones that it applies
			put(r, &folder.Unit{Summary: folder.Summary{Path: path, Status: folder.Unchanged}})
		}
		r.Unit(path).Links = o.Links[path]
	}
	r.Unplanned, r.Outside = without(r.Unplanned, r.Paths()...), without(r.Outside, r.Paths()...)
	r.Error = ""
}

func (o Started) addTo(r *folder.Review) {
	u := r.Unit(o.Path)
	u.Status, u.Error, u.Round = folder.Applying, "", r.Round
}

func (o Ended) addTo(r *folder.Review) {
	u := r.Unit(o.Path)
	u.Status, u.Error, u.Unsaved = o.Status, o.Error, cmp.Or(o.Unsaved, u.Unsaved)
	if !u.Is(folder.Ready) && !destroys(r, u) {
		outdateBelow(r, u)
	}
	if !u.Is(folder.Applied) {
		return
	}
	u.Surprises, u.Expected, u.Destroyed, u.PlanJSON = nil, nil, nil, ""
	u.Fingerprint, u.Carried = u.Fingerprint.Only(fingerprint.Workspace, fingerprint.Engine), folder.Carried{}
	renewWaits(r)
}

// outdateBelow passes over a unit that is applied, since that is done.
func outdateBelow(r *folder.Review, above *folder.Unit) {
	for _, u := range r.Units {
		if u.Is(folder.Applied) || !slices.Contains(u.After, above.Path) {
			continue
		}
		u.IsOutdated = true
		if u.Removed { // its inputs are meant to change
			u.Fingerprint = u.Fingerprint.Only(fingerprint.Public...)
		}
	}
}

func (o Retried) addTo(r *folder.Review) {
	if r.RoundHasBegun() {
		r.Round++
	}
	u := r.Unit(o.Path)
	u.Status, u.Error, u.IsOutdated, u.Expected = folder.Ready, "", true, u.Expected.Begun()
	u.Retries++
}

// addTo starts a round, since the review has begun and its first page must stay as it was.
func (o Moved) addTo(r *folder.Review) {
	r.Unit(o.Path).Move = folder.Move{}
	r.Round++
}

func (Stopped) addTo(r *folder.Review) { r.ID, r.Stop = ID(r), folder.Published }

func (Printed) addTo(r *folder.Review) { r.Stop = folder.Printed }

func (Approved) addTo(r *folder.Review) {
	r.Stop = folder.NotStopped
	for _, u := range r.Units {
		if u.Is(folder.Ready, folder.Waiting) || len(u.Surprises) > 0 {
			u.Approval = folder.Approved
		}
	}
}

func (o Failure) addTo(r *folder.Review) {
	r.Error, r.IsErrorSensitive = o.Error, o.IsSensitive
	if o.IsFirst { // nobody may apply half of a first round
		r.Finished, r.ID = false, ""
	}
}
