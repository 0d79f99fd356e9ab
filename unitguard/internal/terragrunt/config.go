package terragrunt

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
)

// Config is the part of `terragrunt render --json` that can reach an engine.
type Config struct {
	Inputs      map[string]json.RawMessage
	Generate    map[string]Generate
	RemoteState struct {
		Config   json.RawMessage
		Generate *Generate
	} `json:"remote_state"`
	Terraform struct {
		Source         string
		ExtraArguments map[string]ExtraArguments `json:"extra_arguments"`
		BeforeHooks    map[string]Hook           `json:"before_hook"`
		AfterHooks     map[string]Hook           `json:"after_hook"`
	}
	// Dependencies includes those of the files that the unit's locals read.
	Dependencies []Dependency `json:"-"`
}

// Generate is one generate block.
type Generate struct {
	Path, Contents string
	IfExists       string `json:"if_exists"`
	Disable        bool
}

// Hook is one before_hook or after_hook block.
type Hook struct {
	Commands, Execute []string
	If                *bool
}

// ExtraArguments is one extra_arguments block.
type ExtraArguments struct {
	Commands, Arguments []string
	RequiredVarFiles    []string          `json:"required_var_files"`
	OptionalVarFiles    []string          `json:"optional_var_files"`
	EnvVars             map[string]string `json:"env_vars"`
}

// Dependency is one dependency block, after every merge.
type Dependency struct {
	Name           string
	Path           string `json:"config_path"`
	Enabled, Skip  *bool
	Mocks          map[string]any `json:"mock_outputs"`
	MocksOnlyIn    []string       `json:"mock_outputs_allowed_terraform_commands"`
	MergeStrategy  string         `json:"mock_outputs_merge_strategy_with_state"`
	MergeWithState bool           `json:"mock_outputs_merge_with_state"`
}

func parseConfig(text []byte, dir string) (*Config, error) {
	config := &Config{}
	if err := json.Unmarshal(text, config); err != nil {
		return nil, err
	}
	var whole any
	if err := json.Unmarshal(text, &whole); err != nil {
		return nil, err
	}
	config.findDependencies(whole, dir)
	return config, nil
}

func (c *Config) findDependencies(value any, dir string) {
	object, _ := value.(map[string]any)
	if _, isBlock := object["mock_outputs_allowed_terraform_commands"]; !isBlock {
		for _, key := range slices.Sorted(maps.Keys(object)) {
			c.findDependencies(object[key], dir)
		}
		return
	}
	var dependency Dependency
	if text, err := json.Marshal(object); err == nil && json.Unmarshal(text, &dependency) == nil {
		if !filepath.IsAbs(dependency.Path) {
			dependency.Path = filepath.Join(dir, dependency.Path)
		}
		if dependency.Path = filepath.Clean(dependency.Path); filepath.Ext(dependency.Path) == ".hcl" {
			dependency.Path = filepath.Dir(dependency.Path)
		}
		c.Dependencies = append(c.Dependencies, dependency)
	}
}

// Files maps the path of each generated file to its block. The backend's has its settings for contents.
func (c *Config) Files() map[string]Generate {
	files := map[string]Generate{}
	for _, block := range c.Generate {
		if !block.Disable {
			files[filepath.Clean(block.Path)] = block
		}
	}
	if backend := c.RemoteState.Generate; backend != nil {
		files[filepath.Clean(backend.Path)] = Generate{Path: backend.Path, Contents: string(c.RemoteState.Config)}
	}
	return files
}

// Extra returns what extra_arguments add to a command. Rendering loses the order of the blocks, so it is given.
func (c *Config) Extra(command string, order []string) (args []string, env map[string]string) {
	names := slices.Sorted(maps.Keys(c.Terraform.ExtraArguments))
	slices.SortStableFunc(names, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) })
	env = map[string]string{}
	for _, name := range names {
		if block := c.Terraform.ExtraArguments[name]; slices.Contains(block.Commands, command) {
			args = append(args, block.Arguments...)
			for _, file := range slices.Concat(block.RequiredVarFiles, block.OptionalVarFiles) {
				args = append(args, "-var-file="+file)
			}
			maps.Copy(env, block.EnvVars)
		}
	}
	return args, env
}

// Unread reports whether Terragrunt takes the mocks without looking at the dependency's state.
func (d Dependency) Unread() bool { return d.Disabled() || d.Skip != nil && *d.Skip }

// Disabled reports whether the block has enabled = false.
func (d Dependency) Disabled() bool { return d.Enabled != nil && !*d.Enabled }

// Mocked returns the mocks that Terragrunt gives the command, when the dependency has these outputs.
func (d Dependency) Mocked(command string, outputs Outputs) Outputs {
	switch {
	case !d.Disabled() && len(d.MocksOnlyIn) > 0 && !slices.Contains(d.MocksOnlyIn, command):
		return nil
	case d.Unread() || len(outputs) == 0:
		return d.Mocks
	case d.MergeStrategy == "no_merge" || d.MergeStrategy == "" && !d.MergeWithState:
		return nil
	}
	return lacking(d.Mocks, outputs, d.MergeStrategy == "deep_map_only")
}

func lacking(mocks, outputs map[string]any, deep bool) map[string]any {
	gaps := map[string]any{}
	for name, mock := range mocks {
		actual, present := outputs[name]
		mockMap, _ := mock.(map[string]any)
		if actualMap, isMap := actual.(map[string]any); !present {
			gaps[name] = mock
		} else if inner := lacking(mockMap, actualMap, deep); deep && isMap && len(inner) > 0 {
			gaps[name] = inner
		}
	}
	return gaps
}
