package rules

import (
	"encoding/json"
	"strings"
	"testing"

	"unitguard/internal/engine"
)

func TestStalePlan(t *testing.T) {
	typed := func(value string) Setting {
		return Setting{Place: Place{Source: "the command line", Variable: "size"}, Value: value, Typed: true}
	}
	planned := func(f *Facts) {
		f.Module.Variables["token"] = engine.Variable{Ephemeral: true}
		f.Settings["token"], f.Settings["size"] = []Setting{set(Inputs, "first")}, []Setting{typed("1")}
		f.TypedVarFiles = map[string]string{"prod.tfvars": "a"}
		record := NewRecord(*f, "salt")
		if text, _ := json.Marshal(record); strings.Contains(string(text), "hunter2") {
			t.Errorf("the record holds a value: %s", text)
		}
		delete(f.Settings, "size")
		f.run("apply p")
		f.Planned = &record
	}
	moved := func(f *Facts) { f.Backend.Config["path"] = "/other/.state/app" }
	check(t, planned,
		row{"the same", asIs, ""},
		row{"another value", func(f *Facts) { f.Settings["host"][0].Value = "b" }, "input host changed"},
		row{"another source", func(f *Facts) { f.Settings["host"][0].Source = "a.tfvars" }, ""},
		row{"unset", func(f *Facts) { delete(f.Settings, "host") }, "input host changed"},
		row{"newly set", func(f *Facts) { f.Settings["new"] = []Setting{set(Inputs, "1")} }, "input new changed"},
		row{"ephemeral", func(f *Facts) { f.Settings["token"][0].Value = "second" }, ""},
		row{"typed again", func(f *Facts) { f.Settings["size"] = []Setting{typed("1")} }, ""},
		row{"typed otherwise", func(f *Facts) { f.Settings["size"] = []Setting{typed("2")} }, "input size changed"},
		row{"a typed file", func(f *Facts) { f.TypedVarFiles["prod.tfvars"] = "b" }, "variable file prod.tfvars"},
		row{"a generated file", func(f *Facts) { f.Generated["provider.tf"] = "" }, "generated file provider.tf"},
		row{"one less", func(f *Facts) { f.Generated = nil }, "generated file provider.tf"},
		row{"another backend", func(f *Facts) { f.Backend.Type = "s3" }, "the backend changed"},
		row{"another state file", moved, "the backend changed"},
		row{"sent to that file", func(f *Facts) { moved(f); f.run("apply -state=/other/.state/app p") }, ""},
		row{"another unit", func(f *Facts) { f.Unit = "live/db" }, "made for live/app"},
		row{"no record", func(f *Facts) { f.Planned = nil }, "cannot be checked"},
	)
}
