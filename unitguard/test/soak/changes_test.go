package soak

import "slices"

// pullRequest is what its author has done to the estate, besides editing files.
type pullRequest struct {
	summary []string
	// careless would destroy the disk that another unit imports, and so must be refused. It is nil in an honest change.
	careless *unit
}

// A change returns the unit that it has changed, or nil if there is no unit that it fits.
var changes = []struct {
	name   string
	weight int
	make   func(*estate, *pullRequest) *unit
}{
	{"a new value in", 3, edit(func(u *unit) { u.value++ })},
	{"a new box with the same outputs in", 3, edit(func(u *unit) { u.generation++ })},
	{"a new box with new outputs in", 2, edit(func(u *unit) { u.release++ })},
	{"the new unit", 2, add},
	{"the removal of", 4, remove},
	{"a new folder for", 3, rename},
	{"an exclude block in", 1, exclude},
	{"new code in the module of", 1, editModule},
	{"a new shared file for all, such as", 1, editShared},
	{"the disk imported by", 2, moveDisk},
}

func (e *estate) drawPullRequest() *pullRequest {
	var lots []int
	for i, change := range changes {
		lots = append(lots, slices.Repeat([]int{i}, change.weight)...)
	}
	pr := &pullRequest{}
	for wanted := 1 + e.random.IntN(3); len(pr.summary) < wanted; {
		change := changes[pick(e, lots...)]
		if u := change.make(e, pr); u != nil {
			pr.summary = append(pr.summary, change.name+" "+u.id)
		}
	}
	return pr
}

// isAsOnMain keeps two changes from contradicting each other.
func (u *unit) isAsOnMain() bool { return !u.isNew && !u.isExcluded && !u.isEdited && !u.isRenamed() }

func (u *unit) isRenamed() bool { return u.folder != u.id }

func edit(change func(*unit)) func(*estate, *pullRequest) *unit {
	return func(e *estate, _ *pullRequest) *unit {
		u := e.any(func(u *unit) bool { return !u.isExcluded })
		if u != nil {
			change(u)
			u.isEdited = true
		}
		return u
	}
}

func add(e *estate, _ *pullRequest) *unit {
	u := e.addUnit()
	u.isNew = true
	return u
}

func remove(e *estate, pr *pullRequest) *unit {
	isExcluded := func(u *unit) bool { return u.isExcluded }
	u := e.any(func(u *unit) bool { return u.isAsOnMain() && !slices.ContainsFunc(e.dependents(u), isExcluded) })
	if u == nil || len(e.all(func(u *unit) bool { return !u.isExcluded })) == 1 || pr.careless != nil {
		return nil
	}
	// Its author leaves a unit alone if another holds its disk too. Nothing may then be destroyed under it.
	u.isKept = len(e.holders()) > 1 && slices.Contains(e.holders(), u) || e.oneIn(5)
	if slices.ContainsFunc(e.removed, func(other *unit) bool { return u.isKept || other.isKept }) {
		return nil
	}
	for _, dependent := range e.dependents(u) {
		dependent.isEdited = true
		if dependent.upstream == u {
			dependent.upstream = u.upstream
		}
		if dependent.second == u || dependent.second == dependent.upstream {
			dependent.second = nil
		}
	}
	e.units, e.removed = e.all(func(other *unit) bool { return other != u }), append(e.removed, u)
	return u
}

func rename(e *estate, _ *pullRequest) *unit {
	u := e.any((*unit).isAsOnMain)
	if u != nil {
		u.folder = "moved-" + u.id
	}
	return u
}

func exclude(e *estate, _ *pullRequest) *unit {
	u := e.any(func(u *unit) bool { return u.isAsOnMain() && len(e.dependents(u)) == 0 })
	if u == nil || len(e.all(func(u *unit) bool { return !u.isExcluded })) == 1 {
		return nil
	}
	u.isExcluded = true
	return u
}

func editModule(e *estate, _ *pullRequest) *unit {
	u := pick(e, e.units...)
	e.code[u.module()]++
	return u
}

func editShared(e *estate, _ *pullRequest) *unit {
	e.shared++
	return e.units[0]
}

// moveDisk may leave out the removed block that lets the old unit forget the disk.
func moveDisk(e *estate, pr *pullRequest) *unit {
	holders := e.holders()
	to := e.any(func(u *unit) bool { return len(u.disks) == 0 && !u.isExcluded })
	if len(holders) != 1 || !holders[0].isAsOnMain() || to == nil || pr.careless != nil {
		return nil
	}
	from := holders[0]
	from.disks["disk"], to.disks["disk"] = "forgotten", "imported"
	from.isEdited, to.isEdited = true, true
	if e.oneIn(2) {
		delete(from.disks, "disk")
		pr.careless = from
	}
	return to
}
