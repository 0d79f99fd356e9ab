package folder

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"unitguard/internal/engine"
	"unitguard/internal/fingerprint"
	"unitguard/internal/review/words"
)

// earlierUnit has the fields of earlier formats that a unit no longer has.
type earlierUnit struct {
	Applied           bool
	Dependents        []string
	Workspace, Engine string
	State             *engine.Version
	Record            *struct {
		Salt              string
		Configured, Files fingerprint.Parts
	}
}

func migrate(r *Review, text []byte) error {
	var earlier struct {
		Units []earlierUnit
		// Unchecked lists the dependents that format 4 planned at the end of an apply.
		Unchecked []string
	}
	if err := json.Unmarshal(text, &earlier); err != nil {
		return err
	}
	if r.Format == 1 {
		r.Finished, r.Round = len(r.Units) > 0, 1
	}
	for i, u := range r.Units {
		if r.Format == 1 {
			u.Direct, u.Round = u.WaitsFor, 1
		}
		if r.Format < 3 {
			migrateStatus(r, u, earlier.Units[i].Applied)
		}
		if r.Format < 4 {
			u.Fingerprint, u.IsSensitive = earlier.Units[i].fingerprint(u.Unknown), true // nobody has looked
		}
		if !u.Is(Unchanged) && !r.Teardown {
			r.Outside = append(r.Outside, earlier.Units[i].Dependents...)
		}
	}
	migrateTurns(r, earlier.Unchecked)
	if r.LeftBehind == nil {
		r.LeftBehind = map[string][]string{}
	}
	r.Format = format
	return nil
}

// migrateTurns has each unit planned again that an apply has overtaken.
func migrateTurns(r *Review, unchecked []string) {
	for _, path := range unchecked {
		if slices.Contains(r.Unplanned, path) {
			r.Units = append(r.Units, &Unit{Summary: Summary{Path: path, Status: Unchanged}})
		}
	}
	for _, u := range r.Units {
		isOvertaken := slices.ContainsFunc(u.After, func(path string) bool {
			return r.Unit(path).Is(Applied) && r.Unit(path).Round >= u.Round
		})
		u.IsOutdated = !u.Is(Applied) && (isOvertaken || slices.Contains(unchecked, u.Path))
	}
	isInReview := func(path string) bool { return r.Unit(path) != nil }
	r.Unplanned = slices.DeleteFunc(r.Unplanned, isInReview)
	r.Outside = slices.DeleteFunc(words.Set(r.Outside, unchecked), func(path string) bool {
		return isInReview(path) || slices.Contains(r.Unplanned, path) || slices.Contains(r.Excluded, path)
	})
}

func migrateStatus(r *Review, u *Unit, isApplied bool) {
	switch {
	case isApplied:
		u.Status = Applied
	case u.Status == Failed && u.Changes != nil:
		u.Status = ApplyFailed
	}
	for _, name := range u.Unknown {
		u.Substitutes = append(u.Substitutes, Substitute{Name: name})
	}
	// A round that ended in an error has not printed its surprises.
	if r.Error == "" || len(u.Surprises) == 0 {
		u.Approval = Approved
	}
}

// fingerprint takes the names of what the unit's preview did not know.
func (u earlierUnit) fingerprint(unknown []string) fingerprint.Fingerprint {
	f := fingerprint.Fingerprint{Parts: map[fingerprint.Kind]fingerprint.Parts{}}
	for kind, text := range map[fingerprint.Kind]string{fingerprint.Workspace: u.Workspace, fingerprint.Engine: u.Engine} {
		if text != "" {
			f.Parts[kind] = fingerprint.One(text)
		}
	}
	if u.State != nil {
		f.Parts[fingerprint.State] = fingerprint.OfState(*u.State)
	}
	if u.Record == nil {
		return f
	}
	inputs := fingerprint.Parts{}
	maps.Copy(inputs, u.Record.Configured)
	for _, name := range unknown {
		variable, isInput := strings.CutPrefix(name, "input ")
		if !isInput { // it may decide any value
			return f
		}
		inputs[variable] = fingerprint.Open
	}
	f.Salt, f.Parts[fingerprint.Input], f.Parts[fingerprint.GeneratedFile] = u.Record.Salt, inputs, u.Record.Files
	return f
}
