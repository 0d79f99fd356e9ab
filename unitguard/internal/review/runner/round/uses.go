package round

import (
	"slices"
	"sync"

	"unitguard/internal/estate"
	"unitguard/internal/review/decide"
)

// leftBehind maps each unit of the repository that is not in the review to the outputs that will change under it.
func (r *round) leftBehind() (map[string][]string, error) {
	found := map[string][]string{}
	remaining, err := r.session.Checkout.Remaining()
	for _, u := range remaining {
		if r.jobs[u] != nil || r.record.Unit(u.Path) != nil || !slices.ContainsFunc(u.Upstream(), r.changesOutputs) {
			continue
		}
		if changing := decide.Names(r.uses(u, decide.Forecast.Pending)); len(changing) > 0 {
			found[u.Path] = changing
		}
	}
	return found, err
}

func (r *round) changesOutputs(u *estate.Unit) bool { return len(r.forecast(u).Pending()) > 0 }

// uses maps each unit that this one depends on to those of the candidates among its outputs that this one reads.
func (r *round) uses(u *estate.Unit, candidates func(decide.Forecast) []string) map[string][]string {
	used := map[string][]string{}
	w := sync.OnceValue(func() *wiring { return r.wiring(u) })
	readsState := r.readsRemoteState(u)
	for _, upstream := range u.Upstream() {
		forecast := r.forecast(upstream)
		used[upstream.Path] = nil
		for _, name := range candidates(forecast) {
			if slices.Contains(listed(u), upstream) && readsState || w().uses(upstream, name, forecast.ComesOrGoes(name)) {
				used[upstream.Path] = append(used[upstream.Path], name)
			}
		}
	}
	return used
}
