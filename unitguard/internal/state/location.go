package state

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"unitguard/internal/engine"
	"unitguard/internal/lazy"
	"unitguard/internal/unitconfig"
)

const defaultWorkspace = "default"

// addressing says which of a backend's settings give a state's address. No other setting is ever shown.
type addressing struct {
	// required settings may also come from the environment, and the address is then not known.
	required, optional []string
	// server settings tell two addresses apart too, and are not shown.
	server []string
}

var addressings = map[string]addressing{
	"local":   {required: []string{"path"}, server: []string{"workspace_dir"}},
	"s3":      {required: []string{"bucket", "key"}, server: []string{"endpoint", "endpoints", "workspace_key_prefix"}},
	"gcs":     {required: []string{"bucket"}, optional: []string{"prefix"}, server: []string{"storage_custom_endpoint"}},
	"azurerm": {required: []string{"storage_account_name", "container_name", "key"}},
	"http":    {required: []string{"address"}},
	"consul":  {required: []string{"address", "path"}, server: []string{"datacenter"}},
	"oss":     {required: []string{"bucket"}, optional: []string{"prefix", "key"}},
	"cos":     {required: []string{"bucket"}, optional: []string{"prefix", "key"}},
	"pg":      {optional: []string{"schema_name", "table_name"}, server: []string{"conn_str"}},
	"remote":  {optional: []string{"hostname", "organization"}, server: []string{"workspaces"}},
	"cloud":   {optional: []string{"hostname", "organization"}, server: []string{"workspaces"}},
	// Which cluster it is may come from anywhere.
	"kubernetes": {optional: []string{"namespace", "secret_suffix"}, server: []string{"host", "config_context"}},
}

// locates takes every setting of a backend that is not listed to matter.
func locates(backend, setting string) bool {
	a, listed := addressings[backend]
	return !listed || slices.Contains(slices.Concat(a.required, a.optional, a.server), setting)
}

// Location is where a state is kept.
type Location struct {
	// File is the path of a local state, with no link in it, and else "".
	File string

	backend, workspace string
	settings           map[string]string
}

// LocationOf resolves a relative local path from workDir.
func LocationOf(backend engine.Backend, workDir, workspace string) Location {
	location := Location{backend: backend.Type, workspace: workspace, settings: map[string]string{}}
	for name, value := range backend.Config {
		if text := settingText(value); text != "" {
			location.settings[name] = text
		}
	}
	if path := backend.LocalPathIn(workspace); path != "" {
		location.File = physical(unitconfig.Abs(workDir, path))
	}
	return location
}

// settingText is the same for a setting as it is written and as init records it, with nulls for what is left out.
func settingText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case map[string]any:
		var parts []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if text := settingText(value[name]); text != "" {
				parts = append(parts, name+"="+text)
			}
		}
		return strings.Join(parts, " ")
	case []any:
		text, _ := json.Marshal(value) // it was read from JSON
		return string(text)
	}
	return fmt.Sprint(value)
}

// physical resolves the links in as much of a path as exists.
func physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return resolved
	}
	return filepath.Join(physical(filepath.Dir(path)), filepath.Base(path))
}

// IsKnown reports whether the whole address can be worked out.
func (p Location) IsKnown() bool {
	required := addressings[p.backend].required
	return p.File != "" || len(required) > 0 && all(required, func(name string) bool { return p.settings[name] != "" })
}

// Same is false where either address is not known.
func (p Location) Same(other Location) bool {
	if p.File != "" || other.File != "" {
		return p.File == other.File
	}
	if p.backend != other.backend || p.workspace != other.workspace || !p.IsKnown() {
		return false
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(p.settings)), maps.Keys(other.settings))
	return all(names, func(name string) bool {
		return !locates(p.backend, name) || p.settings[name] == other.settings[name]
	})
}

// Address is the same for two locations if the settings that give the address are. It holds no credential.
func (p Location) Address() string {
	address := []string{p.backend}
	for _, name := range slices.Sorted(maps.Keys(p.settings)) {
		if locates(p.backend, name) && !credentialName().MatchString(name) {
			address = append(address, name+"="+urlCredentials().ReplaceAllString(p.settings[name], "$1"))
		}
	}
	return strings.Join(address, " ")
}

// differs is false too where either address cannot be worked out.
func (p Location) differs(other Location) bool {
	return p.IsKnown() && other.IsKnown() && !p.Same(other)
}

func all(names []string, test func(string) bool) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !test(name) })
}

// Name is for messages, and holds no credential. A local path starts from dir.
func (p Location) Name(dir string) string {
	if p.File != "" {
		path, _ := filepath.Rel(dir, p.File) // both are absolute
		return path
	}
	if p.backend == "" {
		return "its backend"
	}
	var parts []string
	a := addressings[p.backend]
	for _, name := range slices.Concat(a.required, a.optional) {
		if text := p.settings[name]; text != "" {
			parts = append(parts, name+" "+urlCredentials().ReplaceAllString(text, "$1"))
		}
	}
	if p.workspace != defaultWorkspace {
		parts = append(parts, "workspace "+p.workspace)
	}
	if len(parts) == 0 {
		return "its " + p.backend + " backend"
	}
	return "the " + p.backend + " backend (" + strings.Join(parts, ", ") + ")"
}

var (
	// A URL may have a password before its host, and a signature in its query.
	urlCredentials = lazy.Regexp(`(://)[^/]*@|\?.*`)
	credentialName = lazy.Regexp(`token|secret_key|client_secret|password|credentials$|conn_str|http_auth|` +
		`(access|private|client|encryption|customer)_key`)
)

// Credentials returns those in the backend's settings, which an engine may repeat in an error.
func (p Location) Credentials() (values []string) {
	for name, text := range p.settings {
		if credentialName().MatchString(name) {
			values = append(values, text)
		}
		if parsed, err := url.Parse(text); err == nil && parsed.Host != "" {
			password, _ := parsed.User.Password()
			values = append(values, password, parsed.RawQuery)
		}
	}
	return values
}
