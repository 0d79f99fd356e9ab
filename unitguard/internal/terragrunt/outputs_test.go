package terragrunt

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/netip"
	"reflect"
	"strings"
	"testing"
)

func TestShiftChangesTheValueAndKeepsItsForm(t *testing.T) {
	for _, value := range []any{"", "日本", "true", true, nil, 0.0, -9e18, []any{}, []any{"a"}, Outputs{"a": []any{}}} {
		if reflect.DeepEqual(Shift(value), value) {
			t.Errorf("%#v stayed the same", value)
		}
	}
	for text, valid := range map[string]func(string) bool{
		`{"a": ["b"]}`: func(s string) bool { return json.Valid([]byte(s)) && strings.Contains(s, `"a"`) },
		"10.0.0.0/16":  func(s string) bool { _, err := netip.ParsePrefix(s); return err == nil },
		"aGVsbG8gY2E=": func(s string) bool { text, _ := base64.StdEncoding.DecodeString(s); return string(text) == "ifmmp db" },
		"arn:aws:1":    func(s string) bool { return s == "bso:bxt:2" },
	} {
		if shifted := Shift(text).(string); shifted == text || !valid(shifted) {
			t.Errorf("%s became %s", text, shifted)
		}
	}
}

func TestMocked(t *testing.T) {
	yes, no, outputs := true, false, Outputs{"tags": Outputs{"a": 1}}
	for _, c := range []struct {
		dependency Dependency
		outputs    Outputs
		want       string
	}{
		{Dependency{}, nil, "map[id:x tags:map[b:2]]"},
		{Dependency{}, outputs, "map[]"},
		{Dependency{MocksOnlyIn: []string{"plan"}}, nil, "map[]"},
		{Dependency{MocksOnlyIn: []string{"plan"}, Enabled: &no}, nil, "map[id:x tags:map[b:2]]"},
		{Dependency{Skip: &yes}, outputs, "map[id:x tags:map[b:2]]"},
		{Dependency{MergeWithState: true}, outputs, "map[id:x]"},
		{Dependency{MergeStrategy: "deep_map_only"}, outputs, "map[id:x tags:map[b:2]]"},
	} {
		c.dependency.Mocks = Outputs{"id": "x", "tags": Outputs{"b": 2}}
		if got := fmt.Sprint(c.dependency.Mocked("apply", c.outputs)); got != c.want {
			t.Errorf("%+v: got %s", c.dependency, got)
		}
	}
}
