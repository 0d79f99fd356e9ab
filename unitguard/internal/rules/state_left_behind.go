package rules

import "fmt"

// Another backend holds no state, so everything would be deployed a second time.
func stateLeftBehind(f Facts) string {
	where := ""
	switch s := f.State; {
	case s == nil || !f.Evaluates():
		return ""
	case s.Store != "" && s.DeployedLocally:
		where = ".state/"
	case s.LastStore != "" && s.LastStore != s.Store:
		where = s.LastStore
	default:
		return ""
	}
	return fmt.Sprintf("%s has its state in %s, and SHARED_STATE_URL says otherwise. Change that back, or move the state.",
		f.State.Key, where)
}
