package effect

import (
	"encoding/json"
	"slices"

	tfjson "github.com/hashicorp/terraform-json"

	"unitguard/internal/digest"
)

// Object is one real thing, as a plan has refreshed it.
type Object struct {
	Address, Type string
	// ID is a digest of the id that its provider has given it. Without one, the provider tells it by its attributes.
	ID string `json:",omitempty"`
}

// Is reports whether the provider names the two alike.
func (o Object) Is(other Object) bool { return o.Type == other.Type && o.ID == other.ID }

// Objects is what a plan takes into its state, and what it destroys.
type Objects struct {
	Imported, Destroyed []Object `json:",omitempty"`
}

// ObjectsOf counts a replaced object as destroyed.
func ObjectsOf(plan *tfjson.Plan) (objects Objects) {
	for _, resource := range acting(plan) {
		identity := child(resource.Change.Before, "id")
		if identity == nil {
			identity = resource.Change.Before
		}
		text, _ := json.Marshal(identity) // it was read from JSON
		object := Object{resource.Address, resource.Type, digest.Short(text)}
		if resource.Change.Importing != nil {
			objects.Imported = append(objects.Imported, object)
		}
		if slices.Contains(resource.Change.Actions, tfjson.ActionDelete) {
			objects.Destroyed = append(objects.Destroyed, object)
		}
	}
	return objects
}
