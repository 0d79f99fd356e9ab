package engine

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
	"google.golang.org/protobuf/encoding/protowire"
)

// SavedPlan is what a saved plan says it was made from.
type SavedPlan struct {
	File      string
	Made      time.Time
	Destroys  bool
	Variables map[string]cty.Value
	// HasDefault is for an encrypted plan, which shows a default as if it was set.
	HasDefault map[string]bool
	// IsEncrypted means that the engine shows no more than the above.
	IsEncrypted bool

	Backend   Backend
	Workspace string
	// Modules has the text of each file, by the module's key and the file's name.
	Modules map[string]map[string][]byte
}

// The fields of planfile.proto, in which both engines write a plan. A plan may come without its note, and
// `show -json` has neither its backend nor its mode.
const (
	variablesField = 2
	backendField   = 13
	modeField      = 17
	timeField      = 21

	destroyMode = 1
)

var errUnknownFormat = errors.New("it is in a format that unitguard does not know")

// ReadSavedPlan asks the engine only about an encrypted plan, whose key may be among the engine's Vars.
func (e Engine) ReadSavedPlan(ctx context.Context, file string) (plan SavedPlan, err error) {
	archive, err := zip.OpenReader(file)
	if errors.Is(err, zip.ErrFormat) {
		shown, _, err := e.Show(ctx, file, ParseArgs(e.Vars))
		if err != nil {
			return plan, err
		}
		return fromShown(file, shown), nil
	} else if err != nil {
		return plan, err
	}
	defer func() { err = errors.Join(err, archive.Close()) }()

	text, err := fs.ReadFile(archive, "tfplan")
	if err == nil {
		plan, err = decodePlan(text)
	}
	plan.File, plan.Modules = file, map[string]map[string][]byte{}
	for _, entry := range archive.File {
		key, isCode := strings.CutPrefix(path.Dir(entry.Name), "tfconfig/m-")
		if !isCode || err != nil {
			continue
		}
		if plan.Modules[key] == nil {
			plan.Modules[key] = map[string][]byte{}
		}
		plan.Modules[key][path.Base(entry.Name)], err = fs.ReadFile(archive, entry.Name)
	}
	return plan, err
}

func decodePlan(text []byte) (plan SavedPlan, err error) {
	top := fieldsOf(text)
	backend := fieldsOf(top.last(backendField))
	mode, _ := protowire.ConsumeVarint(top.last(modeField))
	plan.Made, _ = time.Parse(time.RFC3339, string(top.last(timeField))) // with none, no note matches it
	plan.Destroys, plan.Workspace, plan.Variables = mode == destroyMode, string(backend.last(3)), map[string]cty.Value{}

	for _, entry := range top[variablesField] {
		pair := fieldsOf(entry)
		value, valueErr := msgpack.Unmarshal(fieldsOf(pair.last(2)).last(1), cty.DynamicPseudoType)
		plan.Variables[string(pair.last(1))], err = value, errors.Join(err, valueErr)
	}
	settings, settingsErr := decodeSettings(fieldsOf(backend.last(2)).last(1))
	plan.Backend = Backend{Type: string(backend.last(1)), Config: settings}
	if err != nil || settingsErr != nil || plan.Backend.Type == "" {
		return plan, errUnknownFormat
	}
	return plan, nil
}

// decodeSettings gives a backend's settings the form that they have after init.
func decodeSettings(packed []byte) (settings map[string]any, err error) {
	kind, err := msgpack.ImpliedType(packed)
	if err != nil {
		return nil, err
	}
	value, err := msgpack.Unmarshal(packed, kind)
	if err != nil {
		return nil, err
	}
	text, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(text, &settings)
	return settings, err
}

// fields holds those of one protobuf message by number. A number keeps its encoding.
type fields map[protowire.Number][][]byte

// fieldsOf stops at what it cannot read.
func fieldsOf(message []byte) fields {
	found := fields{}
	for len(message) > 0 {
		number, kind, tagLength := protowire.ConsumeTag(message)
		_, _, length := protowire.ConsumeField(message)
		if length < 0 {
			break
		}
		value := message[tagLength:length]
		if kind == protowire.BytesType {
			value, _ = protowire.ConsumeBytes(value)
		}
		found[number], message = append(found[number], value), message[length:]
	}
	return found
}

func (f fields) last(number protowire.Number) []byte {
	if len(f[number]) == 0 {
		return nil
	}
	return f[number][len(f[number])-1]
}

// fromShown takes a plan for a teardown if it destroys something and leaves nothing.
func fromShown(file string, shown *tfjson.Plan) SavedPlan {
	plan := SavedPlan{File: file, IsEncrypted: true, Variables: map[string]cty.Value{}, HasDefault: map[string]bool{}}
	plan.Made, _ = time.Parse(time.RFC3339, shown.Timestamp) // with none, no note matches it
	for name, variable := range shown.Variables {
		var value ctyjson.SimpleJSONValue
		text, _ := json.Marshal(variable.Value) // it was read from JSON
		_ = value.UnmarshalJSON(text)
		plan.Variables[name] = value.Value
		if declared := shown.Config.RootModule.Variables[name]; declared != nil {
			byDefault, _ := json.Marshal(declared.Default)
			plan.HasDefault[name] = bytes.Equal(text, byDefault)
		}
	}
	changes := slices.Collect(maps.Values(shown.OutputChanges))
	for _, resource := range shown.ResourceChanges {
		changes = append(changes, resource.Change)
	}
	leavesSomething := func(change *tfjson.Change) bool { return change.After != nil || change.AfterUnknown == true }
	plan.Destroys = len(changes) > 0 && !slices.ContainsFunc(changes, leavesSomething)
	return plan
}
