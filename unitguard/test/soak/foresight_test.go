package soak

import "slices"

// whyUnforeseen says why no page could show the final plan of the unit with that id, or is "".
func (e *estate) whyUnforeseen(id string) string {
	for _, u := range slices.Concat(e.units, e.onMain) {
		if u.id != id {
			continue
		}
		if u.isOvertaken {
			return "another change was applied to it after the plan"
		}
		if e.getsNewBox(u.host()) {
			return "its item goes with a box, and no output shows that"
		}
		if why := e.whyNoFullPreview(u); why != "" {
			return why
		}
	}
	return ""
}

func (e *estate) whyNoFullPreview(u *unit) string {
	up := e.current(u.upstream)
	switch {
	case up == nil:
	case u.has(lookup) && e.getsNewBox(up):
		return "it looks up a box that is yet to be made"
	case u.wiring == remoteState && (e.changesLabel(up) || up.isRenamed()):
		return "it reads a state that is yet to be written"
	case u.has(provider) && up.late && e.getsNewBox(up):
		return "no provider is given an unknown value"
	case u.wiring == withoutMocks && up.isNew && e.changesLateLabel(up):
		return "it has no mock for an output that does not exist yet"
	}
	for _, above := range e.labelled(u) {
		if e.whyNoFullPreview(above) != "" {
			return "a dependency has no full preview"
		}
	}
	return ""
}

// current returns the unit as the change leaves it, or nil if it is removed.
func (e *estate) current(u *unit) *unit {
	if found := e.all(func(other *unit) bool { return u != nil && other.id == u.id }); len(found) > 0 {
		return found[0]
	}
	return nil
}

func (e *estate) getsNewBox(u *unit) bool {
	u = e.current(u)
	return u != nil && (u.isNew || u.generation+u.release > 0)
}

// labelled lists the units whose labels are a part of this one's.
func (e *estate) labelled(u *unit) []*unit {
	units := []*unit{e.current(u.second)}
	if u.wiring != onlyOrdered {
		units = append(units, e.current(u.upstream))
	}
	return slices.DeleteFunc(units, func(above *unit) bool { return above == nil })
}

func (e *estate) changesLabel(u *unit) bool {
	return u.isNew || u.isEdited || slices.ContainsFunc(e.labelled(u), e.changesLabel)
}

// changesLateLabel reports whether its new label is known only after an apply.
func (e *estate) changesLateLabel(u *unit) bool {
	return u.late && e.getsNewBox(u) || slices.ContainsFunc(e.labelled(u), e.changesLateLabel)
}
