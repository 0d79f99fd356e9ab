package soak

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
)

// newTwin copies what is deployed into a trial of its own, and brings that to the change with plain Terragrunt.
// Its user destroys and moves by hand what Terragrunt knows nothing of.
func (t *trial) newTwin() *trial {
	e := *t.estate
	e.shape = shape{engine: t.engine, secrets: t.secrets, localState: true, unguarded: true}
	twin := newTrial(t.T, &e, t.store)
	twin.must(t.home, "cp -R objects "+twin.home)
	for _, u := range t.onMain {
		twin.putState(u.id, bytes.ReplaceAll(t.state(u.id), []byte(t.home), []byte(twin.home)))
	}

	removed := slices.DeleteFunc(slices.Clone(t.onMain), func(u *unit) bool {
		return !slices.ContainsFunc(t.removed, func(gone *unit) bool { return gone.id == u.id && !gone.isKept })
	})
	if len(removed) > 0 {
		e.units = t.onMain
		twin.commit("main")
		dir := twin.job("main")
		for _, u := range slices.Backward(removed) {
			twin.must(dir, twin.inUnit(u.id, "destroy -auto-approve"))
		}
		e.units = t.units
	}
	for _, u := range t.all((*unit).isRenamed) {
		twin.putState(u.folder, twin.state(u.id))
	}
	twin.commit("change")
	twin.must(twin.job("change"), "terragrunt run --all -- apply")
	return twin
}

// comparable returns the objects with a name in place of each id that was drawn since main. before has main's.
func (t *trial) comparable(before map[string]string) map[string]string {
	objects := t.objects()
	var names []string
	for path, id := range objects {
		if strings.HasSuffix(path, "/id") && id != before[path] {
			names = append(names, id, "the new "+path)
		}
	}
	for path, text := range objects {
		objects[path] = strings.NewReplacer(names...).Replace(text)
	}
	return objects
}

func (t *trial) checkObjects(twin *trial, before map[string]string) {
	if own, plain := t.comparable(before), twin.comparable(before); !maps.Equal(own, plain) {
		t.Fatalf("all is said to be applied.\nThese exist: %q\nPlain Terragrunt gives: %q", own, plain)
	}
}

// checkJobs judges the applies of one review, and starts to count anew.
func (t *trial) checkJobs(twin *trial) {
	own, plain := t.read(t.home+"/jobs"), twin.read(twin.home+"/jobs")
	for line := range strings.Lines(own) {
		if strings.Count(own, line) > strings.Count(plain, line) {
			t.Fatalf("this has run more often than with plain Terragrunt: %sIt ran:\n%s", line, own)
		}
	}
	t.check(os.WriteFile(t.home+"/jobs", nil, 0o600))
}
