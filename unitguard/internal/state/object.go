package state

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"unitguard/internal/engine"
	"unitguard/internal/lazy"
)

// Object is one real thing that a state holds. Its names are digests, so that a review can keep it.
type Object struct {
	Address, Type string
	// ID and UID may be names that a user chose, and so may repeat in another account or cluster.
	ID, UID string `json:",omitempty"`
	// Global is a name that no other object can have, whatever its type.
	Global string `json:",omitempty"`
	// Birth is when a server first made the object. It tells two objects of one name apart.
	Birth string `json:",omitempty"`
	// IsQualified means that the id names its account, and IsRandom that it was drawn at random.
	IsQualified, IsRandom bool `json:",omitempty"`
	Attributes            string
}

var (
	qualifiedID = lazy.Regexp(`^(arn:|https?://|/subscriptions/|projects/)`)
	randomID    = lazy.Regexp(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-|-[0-9a-f]{17}$|(^|-)\d{16}`)
)

// NewObject takes the attributes as a state or a plan has them.
func NewObject(address, kind string, attributes map[string]any) Object {
	plain, _ := essence(attributes).(map[string]any)
	metadata, _ := plain["metadata"].(map[string]any)
	if list, _ := plain["metadata"].([]any); len(list) == 1 {
		metadata, _ = list[0].(map[string]any)
	}
	var clusterUID any
	if randomID().MatchString(fmt.Sprint(metadata["uid"])) { // Kubernetes draws it
		clusterUID = metadata["uid"]
	}
	id := fmt.Sprint(plain["id"])
	return Object{
		Address: address, Type: kind, ID: digest(plain["id"]), UID: cmp.Or(digest(plain["uid"]), digest(metadata["uid"])),
		Global:      cmp.Or(digest(plain["arn"]), digest(plain["self_link"]), digest(clusterUID)),
		Birth:       digest(metadata["first_deployed"]), // Helm keeps it through every upgrade
		IsQualified: qualifiedID().MatchString(id), IsRandom: randomID().MatchString(id) && plain["uid"] == nil,
		Attributes: digest(plain),
	}
}

// essence leaves out what a plan, a state and the versions of a provider write differently for one object: empty
// attributes, and the type that a state puts beside a dynamic value.
func essence(value any) any {
	switch value := value.(type) {
	case map[string]any:
		if inner, isWrapped := value["value"]; isWrapped && len(value) == 2 && value["type"] != nil {
			return essence(inner)
		}
		kept := map[string]any{}
		for name, attribute := range value {
			if inner := essence(attribute); inner != nil {
				kept[name] = inner
			}
		}
		if len(kept) > 0 {
			return kept
		}
	case []any:
		var kept []any
		for _, element := range value {
			kept = append(kept, essence(element))
		}
		if len(kept) > 0 {
			return kept
		}
	default:
		if value != "" {
			return value
		}
	}
	return nil
}

// digest is "" for nothing.
func digest(value any) string {
	if value == nil {
		return ""
	}
	text, _ := json.Marshal(value) // it was read from JSON
	return fmt.Sprintf("%.12x", sha256.Sum256(text))
}

func objectsIn(file engine.State) (objects []Object) {
	for _, resource := range file.Resources {
		if resource.Mode != "managed" {
			continue
		}
		for _, instance := range resource.Instances {
			address := strings.TrimPrefix(resource.Module+"."+resource.Type+"."+resource.Name, ".")
			if instance.Key != nil {
				address += "[" + string(instance.Key) + "]"
			}
			objects = append(objects, NewObject(address, resource.Type, instance.Attributes))
		}
	}
	slices.SortStableFunc(objects, func(a, b Object) int { return cmp.Compare(a.Address, b.Address) })
	return objects
}

func (o Object) hasNameOf(other Object) bool {
	return o.Type == other.Type && (o.ID == other.ID || o.UID != "" && o.UID == other.UID)
}

// Likeness says how sure it is that two states hold one object.
type Likeness int

// The degrees, from the least sure to the surest.
const (
	Distinct Likeness = iota
	// SameName is the same type, and the same id or uid. Names repeat across accounts and clusters.
	SameName
	// Identical is the same in every attribute too.
	Identical
	// Proven leaves no room for a second object.
	Proven
)

func (o Object) likeness(other Object, sameLineage bool) Likeness {
	identical := o.Attributes == other.Attributes
	differ := func(a, b string) bool { return a != "" && b != "" && a != b }
	switch {
	case o.Global != "" && o.Global == other.Global:
		return Proven
	case !o.hasNameOf(other), differ(o.Global, other.Global), differ(o.UID, other.UID), differ(o.Birth, other.Birth):
		return Distinct
	case o.IsQualified && o.ID == other.ID, identical && o.IsRandom:
		return Proven
	case sameLineage && (o.ID != "" || identical || o.Address == other.Address):
		return Proven
	case identical:
		return Identical
	case o.ID != "" || o.UID != "" && other.UID != "":
		return SameName
	}
	return Distinct
}

// names lists the keys under which an object that may be the same one is found.
func (o Object) names() []string {
	names := []string{o.Type + " " + o.ID}
	if o.UID != "" {
		names = append(names, o.Type+" "+o.UID)
	}
	if o.Global != "" {
		names = append(names, o.Global)
	}
	return names
}

// Overlap is what another state holds of this one's objects.
type Overlap struct {
	// Surest is the best match of any object, and Addresses names the objects that match so well.
	Surest    Likeness
	Addresses []string
	// Weakest is the match that every object reaches.
	Weakest Likeness
}

// Overlap looks for each object in the other state, at any address.
func (c Contents) Overlap(other Contents) (overlap Overlap) {
	byName := map[string][]Object{}
	for _, object := range other.Objects {
		for _, name := range object.names() {
			byName[name] = append(byName[name], object)
		}
	}
	sameLineage := c.Lineage != "" && c.Lineage == other.Lineage
	for i, object := range c.Objects {
		best := Distinct
		for _, name := range object.names() {
			for _, candidate := range byName[name] {
				best = max(best, object.likeness(candidate, sameLineage))
			}
		}
		if i == 0 || best < overlap.Weakest {
			overlap.Weakest = best
		}
		if best > overlap.Surest {
			overlap.Surest, overlap.Addresses = best, nil
		}
		if best == overlap.Surest && best != Distinct {
			overlap.Addresses = append(overlap.Addresses, object.Address)
		}
	}
	return overlap
}

// IsCopiedIn reports whether the other state has started as a copy of this one. A copy that has been applied since has
// other objects at the same addresses, and only its lineage tells it from a second unit of the same module.
func (c Contents) IsCopiedIn(other Contents) bool {
	return c.Overlap(other).Weakest >= Identical ||
		c.Lineage != "" && c.Lineage == other.Lineage && c.hasAddressesIn(other)
}

func (c Contents) hasAddressesIn(other Contents) bool {
	addresses := map[string]bool{}
	for _, object := range other.Objects {
		addresses[object.Address] = true
	}
	return len(c.Objects) > 0 &&
		!slices.ContainsFunc(c.Objects, func(object Object) bool { return !addresses[object.Address] })
}
