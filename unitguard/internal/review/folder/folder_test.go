package folder

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"unitguard/internal/engine"
	"unitguard/internal/fixture"
	"unitguard/internal/review/effect"
)

func create(t *testing.T, files fixture.Files) (*Folder, *Review) {
	t.Helper()
	f, r, err := Create(fixture.Dir(t, files))
	fixture.Must(t, err)
	return f, r
}

func TestCreateLeavesOtherFoldersAlone(t *testing.T) {
	for _, text := range []string{`{"reviewers": []}`, `{"Format": 1}`, "not JSON", ""} {
		dir := fixture.Dir(t, fixture.Files{"review.json": text, "plans/roadmap.md": "mine"})
		_, _, err := Create(dir)
		fixture.Fails(t, text, err, "holds other files")
		fixture.Equal(t, text, fixture.Read(dir, "plans/roadmap.md")+fixture.Read(dir, "review.json"), "mine"+text)
	}
}

func TestCreateTakesOverWhatAFullDiskLeft(t *testing.T) {
	create(t, fixture.Files{".unitguard-" + rand.Text(): ""})
	create(t, fixture.Files{"review.json": `{"Checksum": "1", "Format": 3, "Teardown": fa`, "review.md": "old"})
}

func TestOnlyAFinishedReviewOpensAndOnlyOnce(t *testing.T) {
	f, _ := create(t, nil)
	_, _, err := Open(f.Dir)
	fixture.Fails(t, "while it is planned", err, "is in use")
	fixture.Must(t, f.Close())
	_, _, err = Open(f.Dir)
	fixture.Fails(t, "after a plan that was killed", err, "holds no finished plan")
}

func TestOnlyThePlanThatWasShownIsStaged(t *testing.T) {
	f, _ := create(t, nil)
	plans := f.Plans(false)
	fixture.Write(t, "/", fixture.Files{f.Staged("a/b"): "shown"})
	digest, err := plans.Keep("a/b")
	fixture.Must(t, err)
	fixture.Must(t, plans.Stage("a/b", digest))
	fixture.Write(t, "/", fixture.Files{plans.planFile("a/b"): "another"})
	fixture.Fails(t, "another plan", plans.Stage("a/b", digest), "is not the one that was shown")
}

func TestTheNextReviewKnowsWhatAnApplyLeft(t *testing.T) {
	const units = `{"path": "b", "status": "waiting"}, {"path": "c", "status": "unchanged"}]`
	for earlier, want := range map[string]string{
		`"Units": [{"path": "a", "status": "ready", "changes": {}}, ` + units:       "[]",
		`"Units": [{"path": "a", "status": "unchanged", "applied": true}, ` + units: "[b]",
		`"Units": [{"path": "a", "status": "failed", "changes": {}}, ` + units:      "[a b]",
		`"Units": [{"path": "a", "status": "applying", "changes": {}}, ` + units:    "[a b]",
		`"Unfinished": ["b", "c"], "Units": [` + units:                              "[b]",
	} {
		_, r := create(t, fixture.Files{"review.json": `{"Format": 2, "Digests": {"a": "1"}, ` + earlier + `}`})
		fixture.Equal(t, earlier, fmt.Sprint(r.Unfinished), want)
	}
}

func TestADamagedRecordIsRefused(t *testing.T) {
	r := (&Review{}).Successor()
	r.Units = []*Unit{{Summary: Summary{Path: "a", Status: Ready, Changes: &effect.Changes{Add: 1}}}}
	r.Digests["a"] = "1"
	encoded, err := Encode(r)
	fixture.Must(t, err)
	whole := string(encoded)
	_, err = Decode([]byte(strings.ReplaceAll(whole, "\n", "\r\n")))
	fixture.Must(t, err)

	older := `{"Format": 2, "Teardown": false, "Digests": {"a": "1"}, "Units": [%s]}`
	for _, text := range []string{
		whole[:len(whole)/2],
		strings.Replace(whole, `"ready"`, `"applied"`, 1),
		strings.Replace(whole, `"Format": 5`, `"Format": 2`, 1),
		fmt.Sprintf(older, `null`),
		fmt.Sprintf(older, `{"path": "a", "status": "reads"}`),
		fmt.Sprintf(older, `{"path": "a", "status": "ready"}`),
		fmt.Sprintf(older, `{"path": "../a", "status": "waiting"}`),
		fmt.Sprintf(older, `{"path": "a", "status": "waiting"}, {"path": "a", "status": "waiting"}`),
	} {
		_, err := Decode([]byte(text))
		fixture.Fails(t, text, err, "damaged")
	}
	_, err = Decode([]byte(`{"Format": 99}`))
	fixture.Fails(t, "a later format", err, "a later unitguard")
}

func TestPublishKeepsTheFirstPageOfARoundAndDropsAppliedPlans(t *testing.T) {
	f, r := create(t, nil)
	fixture.Write(t, "/", fixture.Files{f.Staged("a"): "plan"})
	_, err := f.Plans(false).Keep("a")
	fixture.Must(t, err)
	r.ID, r.Units = "f00d", []*Unit{{Summary: Summary{Path: "a", Status: Ready}, Round: 1}}
	fixture.Must(t, f.Publish(r, "before", ""))
	fixture.Equal(t, "a ready plan", fixture.Read(f.Dir, "plans/unit-a.tfplan"), "plan")

	r.Units[0].Status = Applied
	fixture.Must(t, f.Publish(r, "after", ""))
	fixture.Equal(t, "an applied plan", fixture.Read(f.Dir, "plans/unit-a.tfplan"), "")
	fixture.Equal(t, "pages", fixture.Read(f.Dir, "rounds/1/review.md")+fixture.Read(f.Dir, "review.md"), "beforeafter")
	var summary map[string]any
	fixture.Must(t, engine.ReadJSON(f.Path("summary.json"), &summary))
	fixture.Equal(t, "summary.json", fmt.Sprint(summary),
		"map[destroy:false id:f00d units:[map[applied:true path:a status:unchanged waits_for:[]]]]")
}

func TestAFormat4ReviewPlansAgainWhatItsApplyHasOvertaken(t *testing.T) {
	const units = `{"path": "a", "status": "applied", "Round": 1, "Dependents": ["b", "spare", "far"]},
		{"path": "b", "status": "ready", "changes": {}, "Round": 1, "After": ["a"]},
		{"path": "c", "status": "ready", "changes": {}, "Round": 1}`
	text := `{"Checksum": "", "Format": 4, "Digests": {"b": "1", "c": "2"}, "Units": [` + units + `],
		"Unplanned": ["spare", "other"], "Unchecked": ["b", "spare", "far"]}`
	r, err := Decode([]byte(strings.Replace(text, `""`, `"`+checksum([]byte(text))+`"`, 1)))
	fixture.Must(t, err)
	var outdated []string
	for _, u := range r.Units {
		if u.IsOutdated {
			outdated = append(outdated, u.Path)
		}
	}
	fixture.Equal(
		t,
		"outdated, unplanned, outside",
		fmt.Sprint(outdated, r.Unplanned, r.Outside),
		"[b spare] [other] [far]",
	)
}
