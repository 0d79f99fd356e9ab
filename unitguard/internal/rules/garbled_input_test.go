package rules

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/engine"
)

func TestGarbledInput(t *testing.T) {
	passes := func(upstream string, sent any, arrived string, kind cty.Type) func(*Facts) {
		return func(f *Facts) {
			f.UpstreamText, f.Sent = []string{upstream}, map[string]any{"host": sent}
			f.Settings["host"], f.Module.Variables["host"] = []Setting{set(Inputs, arrived)}, engine.Variable{Type: kind}
		}
	}
	anything, texts := cty.DynamicPseudoType, cty.List(cty.String)
	check(t, asIs,
		row{"a string becomes a number", passes("007", "007", "7", anything), "input host would not arrive"},
		row{"it is no expression", passes("a b", "a b", "", anything), "input host would not arrive"},
		row{"a number stays one", passes("007", 7.0, "7", anything), ""},
		row{"encoded on purpose", passes("007", `"007"`, `"007"`, anything), ""},
		row{"a mark is dropped", passes("$${x}", []any{"a $${x}"}, `["a ${x}"]`, texts), "input host would not arrive"},
		row{"a mark survives", passes("${x}", []any{"${x}"}, `["${x}"]`, texts), ""},
		row{"the unit's own escape", passes("plain", []any{"plain $${x}"}, `["plain ${x}"]`, texts), ""},
		row{"JSON for a list", passes(`["a"]`, `["a"]`, `["a"]`, texts), ""},
	)
}
