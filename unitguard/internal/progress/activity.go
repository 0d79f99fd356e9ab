package progress

import (
	"slices"
	"strings"
	"sync"

	"unitguard/internal/lazy"
)

// resourceLine matches what an engine prints when it starts or ends its work on a resource. It leaves out the id that
// follows, which may be a secret.
var resourceLine = lazy.Regexp(`^((?:[\w-]+(?:\[.*?\])?\.)+[\w-]+(?:\[.*?\])?)(?: \(deposed object \w+\))?: ` +
	`(Creating|Modifying|Destroying|Reading|Importing|` +
	`(?:Creation|Modifications|Destruction|Read|Import) complete(?: after \w+)?)\b`)

// Event is the start or the end of the work on one resource.
type Event struct{ Address, Text string }

// instanceKey may be made from a secret.
var instanceKey = lazy.Regexp(`\[".*"\]`)

// Activity follows the units of one run, and the resources that their engines work on. Its zero value has none.
type Activity struct {
	mu   sync.Mutex
	done int
	// running maps each unit to its resources' addresses, and those to what is being done to them.
	running map[string]map[string]string
}

// Start notes that a unit's engine is about to run.
func (a *Activity) Start(unit string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.running == nil {
		a.running = map[string]map[string]string{}
	}
	a.running[unit] = map[string]string{}
}

// Stop notes that it has ended.
func (a *Activity) Stop(unit string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.running, unit)
	a.done++
}

// Hear takes a line that the unit's engine has printed, without colours.
func (a *Activity) Hear(unit, line string) (event Event, isEvent bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	match := resourceLine().FindStringSubmatch(line)
	if match == nil || a.running[unit] == nil {
		return event, false
	}
	event = Event{Address: match[1], Text: strings.ToLower(match[2])}
	if strings.Contains(event.Text, "complete") {
		delete(a.running[unit], event.Address)
	} else {
		a.running[unit][event.Address] = event.Text
	}
	return event, true
}

// Status fills in what is done and what runs.
func (a *Activity) Status(s Status) Status {
	a.mu.Lock()
	defer a.mu.Unlock()
	s.Done, s.Running = a.done, map[string][]string{}
	for unit, resources := range a.running {
		var work []string
		for address, verb := range resources {
			work = append(work, verb+" "+instanceKey().ReplaceAllString(address, "[...]"))
		}
		slices.Sort(work)
		s.Running[unit] = slices.Compact(work)
	}
	return s
}
