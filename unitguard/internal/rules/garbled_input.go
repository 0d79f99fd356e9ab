package rules

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Terragrunt writes an input as JSON or as bare text, and the engine reads that as HCL.
func garbledInput(f Facts) string {
	for _, name := range sortedKeys(f.Sent) {
		sent, setting := f.Sent[name], winner(f.Settings[name])
		var arrived any
		whole := json.Unmarshal([]byte(setting.Arrived), &arrived) == nil && reflect.DeepEqual(sent, arrived)
		if setting.Source != Inputs || whole {
			continue
		}
		// Text that the unit escaped or encoded on purpose is no longer the dependency's.
		_, isText := sent.(string)
		fromUpstream := func(upstream string) bool {
			if isText {
				return sent == upstream && f.Module.Variables[name].TakesAnything()
			}
			return Fragile(upstream) && slices.ContainsFunc(Texts(sent), func(text string) bool {
				return strings.Contains(text, upstream)
			})
		}
		if slices.ContainsFunc(f.UpstreamText, fromUpstream) {
			return fmt.Sprintf("input %s would not arrive as it left its dependency, because the engine reads it as HCL. "+
				"Pass it as jsonencode(...) to a variable of type string, and decode it in the module.", name)
		}
	}
	return ""
}

// Fragile reports whether text inside a list or map may mean something else to HCL.
func Fragile(text string) bool {
	return strings.Contains(text, "${") || strings.Contains(text, "%{") || strings.ContainsAny(text, "\b\f")
}

// Texts lists the strings and the keys in a decoded JSON value.
func Texts(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, element := range value {
			texts = append(texts, Texts(element)...)
		}
	case map[string]any:
		for key, element := range value {
			texts = append(append(texts, key), Texts(element)...)
		}
	}
	return texts
}
