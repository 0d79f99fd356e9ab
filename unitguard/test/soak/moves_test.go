package soak

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// applyAnotherChange gives a renamed unit one more object at its old path. Only its newest state knows of that.
func (t *trial) applyAnotherChange(u *unit) {
	reviewed := t.clone
	dir, files := t.freshJob("main"), "live"
	if t.stack {
		files = "catalog"
	}
	extra := fmt.Sprintf(
		"resource \"local_file\" \"extra\" {\n filename = %q\n content = \"\"\n}\n",
		t.home+"/objects/extra",
	)
	t.check(os.WriteFile(filepath.Join(t.clone, files, u.id, "extra.tf"), []byte(extra), 0o600))
	t.must(dir, t.inUnit(u.id, "apply -auto-approve -target=local_file.extra")+" && : >~/jobs")
	t.clone, u.isOvertaken = reviewed, true
}

// A move pushes three times: the copy that it keeps, the new state, and the emptied old one.
const killingEngine = `#!/bin/sh
step() {
  echo >>~/steps
  [ "$(wc -l <~/steps)" -eq %d ] || return 0
  touch ~/killed-in-move && printf kill >~/fault && sleep 1 && exit 1
}
PATH=${PATH#*"$HOME/bin:"}
if [ "$1 $2" != "state push" ] || [ ! -e ~/applying ]; then
  exec %[2]s "$@"
fi
step && %[2]s "$@" && step
`

// killInMove puts an engine on the path that has the apply killed before or after one of its pushes.
func (t *trial) killInMove() {
	script := fmt.Sprintf(killingEngine, 2+t.random.IntN(5), t.engine)
	t.check(cmp.Or(os.Mkdir(t.home+"/bin", 0o700), os.WriteFile(t.home+"/bin/"+t.engine, []byte(script), 0o700)))
	t.env["PATH"] = t.home + "/bin:" + t.env["PATH"]
}

func (t *trial) checkOldStates() {
	for _, u := range t.all((*unit).isRenamed) {
		if strings.Contains(string(t.state(u.id)), `"instances"`) {
			t.Fatalf("the old state of %s still holds objects", u.id)
		}
	}
}
