package progress

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"unitguard/internal/fixture"
)

func TestActivityNamesWhatRunsAndNoKey(t *testing.T) {
	var a Activity
	a.Start("db")
	a.Start("app")
	a.Stop("app")
	var events []Event
	for _, line := range []string{
		`module.m.db.user["hunter2"]: Creating...`, `db.old[0]: Destroying... [id=1]`, `db.quick: Modifying... [id=2]`,
		`db.quick: Modifications complete after 0s`, `db.other (local-exec): db.echoed: Creating...`,
	} {
		if event, isEvent := a.Hear("db", line); isEvent {
			events = append(events, event)
		}
	}
	fixture.Equal(t, "the events", fmt.Sprint(events[1:]),
		"[{db.old[0] destroying} {db.quick modifying} {db.quick modifications complete after 0s}]")
	s := a.Status(Status{})
	fixture.Equal(t, "the status", fmt.Sprint(s.Done, s.Running),
		"1 map[db:[creating module.m.db.user[...] destroying db.old[0]]]")
}

func TestATerminalIsUpdatedInPlaceAndALogGetsFewLines(t *testing.T) {
	const status = "  applying: 0 of 1 done (%ds)\n    db: creating db.a\n"
	const short, erase = "  applying: 0\n    db: creat\n", "\r\x1b[2A\x1b[J"
	for width, want := range map[int]string{
		0:  fmt.Sprintf(status+status, 5, 35) + "said\n",
		14: strings.Repeat(short+erase, 4) + "said\n",
	} {
		var out strings.Builder
		d := New(&out, func() int { return width })
		for _, seconds := range []time.Duration{1, 5, 20, 35} {
			running := map[string][]string{"db": {"creating db.a"}}
			d.Update(Status{Doing: "applying", Total: 1, Elapsed: seconds * time.Second, Running: running})
		}
		d.Say("said")
		d.End()
		fixture.Equal(t, fmt.Sprint("the width ", width), out.String(), want)
	}
}
