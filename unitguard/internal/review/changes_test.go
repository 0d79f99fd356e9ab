package review

import (
	"encoding/json"
	"fmt"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

func TestChangesOf(t *testing.T) {
	var plan tfjson.Plan
	err := json.Unmarshal([]byte(`{"format_version": "1.2", "resource_changes": [
		{"address": "a.new", "mode": "managed", "change": {"actions": ["create"]}},
		{"address": "a.again", "mode": "managed", "change": {"actions": ["create", "delete"]}},
		{"address": "a.gone", "mode": "managed", "change": {"actions": ["delete"]}},
		{"address": "a.moved", "previous_address": "a.old", "mode": "managed", "change": {"actions": ["no-op"]}},
		{"address": "a.forgotten", "mode": "managed", "change": {"actions": ["forget"]}},
		{"address": "a.same", "mode": "managed", "change": {"actions": ["no-op"]}},
		{"address": "data.a.b", "mode": "data", "change": {"actions": ["read"]}}
	], "output_changes": {
		"same": {"actions": ["no-op"], "before": 1, "after": 1, "after_unknown": false},
		"unknown": {"actions": ["update"], "before": "s3cret", "before_sensitive": true, "after_unknown": true},
		"removed": {"actions": ["delete"], "before": 1, "after_unknown": false},
		"null": {"actions": ["create"], "after_unknown": false}
	}}`), &plan)
	if err != nil {
		t.Fatal(err)
	}
	changes, outputs := changesOf(&plan)
	got := fmt.Sprint(*changes, outputs, secretsOf(&plan))
	if want := "{2 0 2 2 [a.gone] [a.again] [removed unknown]} [same unknown] [s3cret]"; got != want {
		t.Errorf("got %s", got)
	}
}
