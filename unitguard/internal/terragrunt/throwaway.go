package terragrunt

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// A throwaway unit asks Terragrunt one thing, with none of the user's hooks. Its argument travels in the
// environment, so that it stays text.
const (
	argument = `get_env("UNITGUARD_ARGUMENT")`
	// Terragrunt downloads and generates before it looks at this block, and then starts no engine.
	neverRun = `
		exclude {
			if      = true
			no_run  = true
			actions = ["all"]
		}
		generate "code" {
			path      = "unitguard_filler.tf"
			if_exists = "skip"
			contents  = ""
		}
	`
)

// question is the text of a throwaway unit, its argument, and the command that it is run with.
type question struct {
	text, argument string
	command        []string
	// dir is the folder of the unit that it is asked for, in which --auth-provider-cmd must run. It may be "".
	dir string
}

// throwaway runs Terragrunt in a unit that asks the question, and removes the unit once read has looked at the result.
func (i Invocation) throwaway(
	ctx context.Context,
	q question,
	read func(dir string, printed []byte) error,
) (err error) {
	dir, err := os.MkdirTemp("", "unitguard")
	if err != nil {
		return err
	}
	defer func() {
		err = errors.Join(err, os.RemoveAll(dir))
		if shared := i.DownloadDir(); shared != "" {
			err = errors.Join(err, os.RemoveAll(filepath.Join(shared, CacheName(dir))))
		}
	}()
	if err := os.WriteFile(filepath.Join(dir, "terragrunt.hcl"), []byte(q.text+"\n"), 0o600); err != nil {
		return err
	}
	child := i.OnlyMeaning()
	child.Env["UNITGUARD_ARGUMENT"] = q.argument
	args := []string{q.command[0], "--working-dir=" + dir}
	downloads := i.DownloadDir()
	if q.dir != "" && i.Setting("auth-provider-cmd") != "" {
		args = []string{q.command[0], "--working-dir=" + q.dir, "--config=" + filepath.Join(dir, "terragrunt.hcl")}
		downloads = cmp.Or(downloads, filepath.Join(dir, CacheDir)) // the default, which leaves a dependency its own
	}
	args = append(args, child.Args...)
	if downloads != "" {
		args = append(args, "--download-dir="+downloads)
	}
	printed, err := child.Output(ctx, slices.Concat(args, q.command[1:])...)
	if err != nil {
		return err
	}
	return read(dir, printed)
}

// Call evaluates one HCL function for the unit in unitDir. The arguments and the result are JSON.
func (i Invocation) Call(ctx context.Context, unitDir, function, arguments string) (result json.RawMessage, err error) {
	text := fmt.Sprintf(`locals { result = %s(jsondecode(%s)...) }`, function, argument)
	err = i.throwaway(
		ctx,
		question{text, arguments, []string{"render", "--json"}, unitDir},
		func(_ string, printed []byte) error {
			var rendered struct {
				Locals struct{ Result json.RawMessage }
			}
			err := json.Unmarshal(printed[max(0, bytes.IndexByte(printed, '{')):], &rendered)
			result = rendered.Locals.Result
			return err
		},
	)
	return result, err
}

// Outputs reads a unit's outputs the way that a dependent which runs that command does. The result is a JSON object.
func (i Invocation) Outputs(ctx context.Context, configFile, command string) (outputs json.RawMessage, err error) {
	text := neverRun + `
		terraform {
			source            = get_terragrunt_dir()
			exclude_from_copy = ["*"]
		}
		dependency "asked" {
			config_path  = ` + argument + `
			mock_outputs = {}
		}
		generate "outputs" {
			path              = "${get_terragrunt_dir()}/.outputs"
			if_exists         = "overwrite"
			disable_signature = true
			contents          = jsonencode(dependency.asked.outputs)
		}`
	q := question{text, configFile, []string{"run", "--", command}, filepath.Dir(configFile)}
	err = i.throwaway(ctx, q, func(dir string, _ []byte) (err error) {
		outputs, err = os.ReadFile(filepath.Join(dir, ".outputs"))
		return err
	})
	return outputs, err
}

// Download fetches a module's source afresh, and lends the root of the download to read.
// The environment must have the unit's credentials already.
func (i Invocation) Download(ctx context.Context, source string, read func(root string) error) error {
	text := neverRun + `terraform { source = ` + argument + ` }`
	own := i.Without(nil, "download-dir", "auth-provider-cmd", "iam-assume-role")
	q := question{text: text, argument: source, command: []string{"run", "--", "validate"}}
	return own.throwaway(ctx, q, func(dir string, _ []byte) error {
		cache := filepath.Join(dir, CacheDir, CacheName(dir))
		downloads, err := os.ReadDir(cache)
		if err != nil || len(downloads) != 1 {
			return errors.Join(errors.New("the module's source could not be downloaded again"), err)
		}
		return read(filepath.Join(cache, downloads[0].Name()))
	})
}
