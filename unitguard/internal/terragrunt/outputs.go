package terragrunt

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/netip"
	"reflect"
	"strings"
	"unicode"
	"unicode/utf8"

	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Outputs holds a unit's outputs, as encoding/json decodes them.
type Outputs = map[string]any

func (a answer) values() Outputs {
	values := Outputs{}
	for name, kept := range a.Outputs {
		var value any
		_ = json.Unmarshal(kept.Value, &value) // it was decoded once already
		values[name] = value
	}
	return values
}

// with keeps the type and every digit of each output that stays the same.
func (a answer) with(values Outputs) (answer, error) {
	before, changed := a.values(), answer{a.Dir, map[string]output{}}
	for name, value := range values {
		if old, present := before[name]; present && reflect.DeepEqual(old, value) {
			changed.Outputs[name] = a.Outputs[name]
			continue
		}
		text, err := json.Marshal(value)
		if err != nil {
			return changed, err
		}
		implied, err := ctyjson.ImpliedType(text)
		if err != nil {
			return changed, err
		}
		kind, err := ctyjson.MarshalType(implied)
		if err != nil {
			return changed, err
		}
		changed.Outputs[name] = output{kind, text}
	}
	return changed, nil
}

// MapLeaves returns the value with every string, number, bool and null in it replaced.
func MapLeaves(value any, replace func(leaf any) any) any {
	switch value := value.(type) {
	case map[string]any:
		mapped := map[string]any{}
		for key, element := range value {
			mapped[key] = MapLeaves(element, replace)
		}
		return mapped
	case []any:
		mapped := []any{}
		for _, element := range value {
			mapped = append(mapped, MapLeaves(element, replace))
		}
		return mapped
	}
	return replace(value)
}

// Leaves lists every string, number, bool and null in the value.
func Leaves(value any) (leaves []any) {
	MapLeaves(value, func(leaf any) any {
		leaves = append(leaves, leaf)
		return nil
	})
	return leaves
}

// Shift returns a different value of the same form, so that functions such as base64decode still accept it.
func Shift(value any) any {
	if list, isList := value.([]any); isList && len(list) == 0 {
		return []any{"shifted"}
	}
	if object, isObject := value.(map[string]any); isObject {
		shifted := map[string]any{}
		for key, element := range object {
			shifted[key] = Shift(element)
		}
		return shifted
	}
	return MapLeaves(value, func(leaf any) any {
		switch leaf := leaf.(type) {
		case bool:
			return !leaf
		case float64:
			return leaf + max(1, float64(int64(max(leaf, -leaf)/1024))) // adding 1 is lost on a large number
		case string:
			return shiftText(leaf)
		}
		return "shifted"
	})
}

func shiftText(text string) string {
	var document any
	if trimmed := strings.TrimSpace(text); trimmed == "" {
		return "shifted"
	} else if strings.ContainsAny(trimmed[:1], `{["tf`) && json.Unmarshal([]byte(text), &document) == nil {
		shifted, _ := json.Marshal(Shift(document))
		return string(shifted)
	}
	if network, err := netip.ParsePrefix(text); err == nil {
		address := network.Addr().AsSlice()
		address[0] ^= 1
		shifted, _ := netip.AddrFromSlice(address)
		return netip.PrefixFrom(shifted, network.Bits()).String()
	}
	if decoded, err := base64.StdEncoding.DecodeString(text); err == nil && utf8.Valid(decoded) &&
		bytes.ContainsFunc(decoded, unicode.IsLetter) {
		return base64.StdEncoding.EncodeToString([]byte(shiftText(string(decoded))))
	}
	shifted := strings.Map(func(r rune) rune {
		for _, span := range []string{"az", "AZ", "09"} {
			if first, last := rune(span[0]), rune(span[1]); first <= r && r <= last {
				return first + (r-first+1)%(last-first+1)
			}
		}
		return r
	}, text)
	if shifted == text {
		return text + "x"
	}
	return shifted
}

// Blank returns the outputs with each one emptied, which changes what a comparison or length() makes of it.
func Blank(outputs Outputs) Outputs {
	blank := Outputs{}
	for name, value := range outputs {
		switch value.(type) {
		case []any:
			blank[name] = []any{}
		case nil:
			blank[name] = nil
		default:
			blank[name] = MapLeaves(value, func(leaf any) any {
				if leaf == nil {
					return nil
				}
				return reflect.Zero(reflect.TypeOf(leaf)).Interface()
			})
		}
	}
	return blank
}

// Fill returns the outputs with their gaps filled, at any depth.
func Fill(outputs, gaps Outputs) Outputs {
	filled := Outputs{}
	maps.Copy(filled, outputs)
	for name, value := range gaps {
		inner, bothMaps := outputs[name].(map[string]any)
		if innerGaps, isMap := value.(map[string]any); bothMaps && isMap {
			value = Fill(inner, innerGaps)
		}
		filled[name] = value
	}
	return filled
}
