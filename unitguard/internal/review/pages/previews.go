package pages

import (
	"cmp"
	"strings"

	"unitguard/internal/review/decide"
	"unitguard/internal/review/folder"
	"unitguard/internal/review/words"
)

// previewLines never says "no change" of a preview that had a stand-in value.
func (s style) previewLines(u *folder.Unit) (lines []string) {
	if u.Preview == nil {
		return []string{"no preview: it cannot be planned yet"}
	}
	var providers []string
	for _, substitute := range u.Substitutes {
		providers = words.Set(providers, substitute.Providers)
	}
	switch {
	case len(u.Substitutes) == 0:
		return []string{"preview, not final: " + Counts(u.Preview)}
	case !u.Preview.None():
		lines = []string{"partial preview, not final: " + Counts(u.Preview)}
	case len(providers) == 0:
		lines = []string{"its preview cannot show what the new value will change"}
	}
	if len(providers) > 0 && (!u.IsNew() || u.Preview.None()) {
		lines = append(lines, "its provider "+s.names(providers)+" will change, so its resources may be created again")
	}
	return lines
}

// substitutes says what a preview could not show, for each input that the engine did not see as unknown.
func (s style) substitutes(u *folder.Unit) (sentences []string) {
	var forProviders, providers []string
	for _, substitute := range u.Substitutes {
		if len(substitute.Providers) > 0 {
			forProviders, providers = append(forProviders, substitute.Name), words.Set(providers, substitute.Providers)
			continue
		}
		sentence := "This preview has the present value or the mock for " + s.name(substitute.Name) +
			", which the engine cannot plan with as unknown."
		if len(substitute.Resources) > 0 {
			sentence += " The final plan may do more to " + s.names(substitute.Resources) + "."
		}
		sentences = append(sentences, sentence)
	}
	if len(providers) > 0 {
		sentences = append(sentences, "The provider "+s.names(providers)+" is configured from "+s.names(forProviders)+
			", which is not known yet. No provider is given an unknown value, so this preview has the present value "+
			"or the mock.")
	}
	return sentences
}

// previews explains them once, and names the waiting units whose final plans may do more than the totals say.
func (s style) previews(r *folder.Review) string {
	var paths []string
	for _, u := range r.Units {
		if u.Is(folder.Waiting) && (u.Preview == nil || len(u.Substitutes) > 0) {
			paths = append(paths, u.Path)
		}
	}
	if len(r.With(folder.Waiting)) == 0 {
		return ""
	}
	text := "A waiting unit has a preview, which is never applied. The unit is planned again after its dependencies, " +
		"and that plan is compared with the preview."
	if len(paths) > 0 {
		text += " These units have no preview, or a partial one, so they may do more than is shown: " + s.names(paths) + "."
	}
	return text
}

// plannedAgain names the units that do not wait, and whose plans a dependency's apply may still change.
func (s style) plannedAgain(r *folder.Review) string {
	paths := decide.PlannedAgain(r)
	if len(paths) == 0 {
		return ""
	}
	return "These units are planned again after their dependencies, and the apply stops if that plan differs: " +
		s.names(paths) + "."
}

// protected says why the apply may fail half way.
func (s style) protected(u *folder.Unit) (lines []string) {
	for _, address := range u.Protected {
		lines = append(lines, s.name(address)+" has prevent_destroy, so the apply stops here unless its values stay the same")
	}
	return lines
}

func (s style) waitsFor(u *folder.Unit) string {
	var causes []string
	if len(u.Direct) > 0 {
		causes = append(causes, "for "+s.names(u.Direct))
	}
	if u.Move.IsPending() {
		causes = append(causes, "for its state, which the apply moves from "+s.name(u.Move.From))
	}
	return cmp.Or(strings.Join(causes, ", and "), "for its turn")
}
