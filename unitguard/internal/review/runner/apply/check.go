package apply

import (
	"maps"
	"slices"

	"unitguard/internal/estate"
	"unitguard/internal/fingerprint"
	"unitguard/internal/review/choose"
	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/runner/session"
	"unitguard/internal/review/runner/unitplan"
)

// Check refuses a review whose units are no longer what they were planned from. The cheapest checks come first.
func Check(s *session.Session, record *folder.Review) (checked decide.Checked, err error) {
	pending, err := s.Find(record, record.Pending())
	if err != nil {
		return checked, decide.Stale{Cause: err}
	}
	// A saved plan that will be made again is not applied, and so is checked as a preview is.
	plannedAgain := decide.PlannedAgain(record)
	ready := slices.DeleteFunc(onDisk(pending), func(u *estate.Unit) bool {
		entry := record.Unit(u.Path)
		return !entry.Is(folder.Ready) || entry.IsOutdated || slices.Contains(plannedAgain, u.Path)
	})
	if err := stage(s, record, ready); err != nil {
		return checked, err
	}
	if record.Files != nil { // a review of format 1 has none
		checked.Edited = record.Files.Changed(s.Code(slices.Collect(maps.Keys(record.Files))...))
	}
	for _, u := range pending {
		entry := record.Unit(u.Path)
		if err := decide.Staleness(entry, withoutTerragrunt(s, u.Unit, entry), checked.Edited...); err != nil {
			return checked, err
		}
	}
	checked.Links = links(s, record, pending)
	if err := CheckTeardown(s, record); err != nil {
		return checked, decide.Stale{Cause: err}
	}
	if err := s.Checkout.CheckAgain(pending, record.Paths()); err != nil {
		return checked, decide.Stale{Cause: err}
	}
	if len(ready) < 2 { // a single plan is checked as it is applied
		return checked, nil
	}
	return checked, checkAllFresh(s, record, ready)
}

// withoutTerragrunt is as much of the unit's present fingerprint as its files and the environment show.
func withoutTerragrunt(s *session.Session, u *estate.Unit, entry *folder.Unit) fingerprint.Fingerprint {
	then := entry.Fingerprint
	now := fingerprint.Fingerprint{Parts: unitplan.OfFiles(s, u, then, entry.Uses)}
	if then.Has(fingerprint.Engine) {
		now.Parts[fingerprint.Engine] = fingerprint.One(s.Release(u, then.Text(fingerprint.Engine)))
	}
	_, hasOwn := u.Config.Extra("plan").Env["TF_WORKSPACE"]
	if workspace := u.Estate.Terragrunt.Env["TF_WORKSPACE"]; workspace != "" && !hasOwn {
		now.Parts[fingerprint.Workspace] = fingerprint.One(workspace)
	}
	return now
}

// links reads the graph from the checkout, since a review of an earlier format has none. It has the pending units, and
// all that is below them and may be planned.
func links(s *session.Session, record *folder.Review, pending []choose.Unit) map[string]folder.Links {
	all := map[string]folder.Links{}
	others := slices.Concat(record.With(folder.Unchanged), record.Unplanned)
	for _, u := range pending {
		own := folder.Links{After: estate.Paths(u.Ancestors())}
		if u.Removed() {
			own = s.Checkout.LinksOfRemoved(u)
		}
		all[u.Path] = own
	}
	for _, u := range s.Here.Units(others) {
		if !record.Teardown && slices.ContainsFunc(onDisk(pending), u.DependsOn) {
			all[u.Path] = folder.Links{After: estate.Paths(u.Ancestors())}
		}
	}
	return all
}

// CheckTeardown refuses to destroy a unit under a deployed dependent.
func CheckTeardown(s *session.Session, record *folder.Review) error {
	if !record.Teardown || len(record.With(folder.Failed)) > 0 {
		return nil
	}
	return s.Checkout.CheckTeardown(record.With(folder.Ready))
}
