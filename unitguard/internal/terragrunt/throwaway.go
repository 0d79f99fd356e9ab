package terragrunt

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// throwaway writes a unit of our own, for a question that the user's units cannot be asked.
func (e *Evaluation) throwaway(template, text string) (dir string, err error) {
	if err := e.open(); err != nil {
		return "", err
	}
	if dir, err = os.MkdirTemp(e.scratch, "unit"); err != nil {
		return "", err
	}
	// The text is read from a file, so that it stays text.
	return dir, errors.Join(
		os.WriteFile(filepath.Join(dir, ".text"), []byte(text), 0o600),
		os.WriteFile(filepath.Join(dir, "terragrunt.hcl"), fmt.Appendf(nil, template, `file(".text")`), 0o600),
	)
}

// FreshSource downloads the unit's source again, and returns the root of the download.
func (e *Evaluation) FreshSource() (string, error) {
	config, err := e.Config()
	if err != nil {
		return "", err
	}
	source := config.Terraform.Source
	if source == "" {
		return e.Dir, nil
	}
	if _, err := os.Stat(filepath.Join(e.Dir, source)); err == nil && !filepath.IsAbs(source) {
		source = e.Dir + "/" + source // not Join, which would drop a "//"
	}
	// The generated file keeps Terragrunt from refusing a module with no code.
	dir, err := e.throwaway(`terraform { source = %s }
		generate = { filler = { path = "unitguard_filler.tf", if_exists = "skip", contents = "" } }`, source)
	if err != nil {
		return "", err
	}
	args := append([]string{"init", "--working-dir", dir}, e.Invocation.Flags("source-map", "experiment", "no-cas")...)
	if _, _, err := e.run(true, append(args, "--download-dir="+filepath.Join(dir, ".cache"))); err != nil {
		return "", err
	}
	unitCache := filepath.Join(dir, ".cache", cacheName(dir))
	entries, err := os.ReadDir(unitCache)
	if err != nil || len(entries) != 1 {
		return "", errors.Join(errors.New("the module's source could not be downloaded again"), err)
	}
	return filepath.Join(unitCache, entries[0].Name()), nil
}

// StackPaths lists the paths of the units and stacks that a stack file declares.
func (e *Evaluation) StackPaths(stackFile string) ([]string, error) {
	dir, err := e.throwaway(`locals {
		stack = read_terragrunt_config(%s)
		paths = [for block in concat(values(try(local.stack.unit, {})), values(try(local.stack.stack, {}))) : block.path]
	}`+"\n", stackFile)
	if err != nil {
		return nil, err
	}
	printed, _, err := e.run(true, append([]string{"render", "--json", "--working-dir", dir}, e.Invocation.UnitFlags()...))
	var result struct{ Locals struct{ Paths []string } }
	if err == nil {
		err = json.Unmarshal(printed, &result)
	}
	return result.Locals.Paths, err
}
