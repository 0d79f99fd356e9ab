package folder

import (
	"slices"
	"strings"
)

// published is summary.json, which users' scripts read.
type published struct {
	ID         string              `json:"id,omitempty"`
	Commit     string              `json:"commit,omitempty"`
	Units      []publishedUnit     `json:"units"`
	Destroy    bool                `json:"destroy"`
	Warnings   []string            `json:"warnings,omitempty"`
	Error      string              `json:"error,omitempty"`
	NotPlanned int                 `json:"not_planned,omitempty"`
	LeftBehind map[string][]string `json:"left_behind,omitempty"`
}

type publishedUnit struct {
	Summary
	Applied   bool   `json:"applied,omitempty"`
	MovesFrom string `json:"moves_from,omitempty"`
}

// seeReview stands for text that the summaries leave out.
const seeReview = "This may quote a sensitive value, so it is only in review.md."

// ForAnyone returns the review as the summaries show it. Where a sensitive value is at hand, they have no text of
// another program and no instance key, because a value can take more forms than any search would find.
func (r *Review) ForAnyone() *Review {
	safe := *r
	if cause, _, hasLog := strings.Cut(r.Error, "\n"); hasLog && r.IsErrorSensitive {
		safe.Error = cause + "\n" + seeReview
	}
	safe.Units = nil
	for _, unit := range r.Units {
		u := *unit
		if u.IsSensitive {
			u.Changes, u.Preview = u.Changes.WithoutKeys(), u.Preview.WithoutKeys()
		}
		if u.IsSensitive && u.Error != "" {
			u.Error = strings.TrimSpace(u.OwnCause + "\n" + seeReview)
		}
		safe.Units = append(safe.Units, &u)
	}
	return &safe
}

func publish(r *Review) published {
	r = r.ForAnyone()
	p := published{
		ID: r.ID, Commit: r.Commit, Units: []publishedUnit{}, Destroy: r.Teardown, Error: r.Error,
		Warnings: slices.Concat(r.Notices, r.Warnings), NotPlanned: len(r.Unplanned), LeftBehind: r.LeftBehind,
	}
	for _, u := range r.Units {
		unit := publishedUnit{u.Summary, u.Is(Applied), u.Move.From}
		unit.Status = u.Status.Published()
		unit.WaitsFor = append([]string{}, u.WaitsFor...)
		p.Units = append(p.Units, unit)
	}
	return p
}

// Published returns the status that the summaries give.
func (s Status) Published() Status {
	switch s {
	case Applied:
		return Unchanged
	case Applying, ApplyFailed:
		return Failed
	}
	return s
}
