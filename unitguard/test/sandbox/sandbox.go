// Package sandbox gives the real tools a place to run, with none of the user's settings and no way off the machine.
package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// Env returns the environment for an empty home folder. proxy is the address that catches any request for another host.
func Env(home, engine, proxy string) (map[string]string, error) {
	config, err := mirror(home)
	return map[string]string{
		"PATH": os.Getenv("PATH"), "HOME": home, "TF_CLI_CONFIG_FILE": config,
		"TG_TF_PATH": engine, "TG_NON_INTERACTIVE": "true", "TG_NO_COLOR": "true", "CHECKPOINT_DISABLE": "1",
		"HTTP_PROXY": "http://" + proxy, "HTTPS_PROXY": "http://" + proxy, "AWS_EC2_METADATA_DISABLED": "true",
		"GIT_CONFIG_NOSYSTEM": "1", "GIT_AUTHOR_NAME": "test", "GIT_COMMITTER_NAME": "test", "EMAIL": "test@example.com",
		"TG_NO_AUTO_PROVIDER_CACHE_DIR": "true", // OpenTofu can fail when two units fill that at once
		"GOGC":                          "400",  // a run is mostly short processes
	}, err
}

// List returns an environment in the form of os.Environ.
func List(env map[string]string) (list []string) {
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

// mirror offers the pinned providers to both engines, and returns the CLI configuration that allows no other source.
func mirror(home string) (config string, err error) {
	tools := os.Getenv("TOOLS_DIR")
	if tools == "" {
		return "", errors.New("TOOLS_DIR must name the folder of the pinned tools, as it does under make")
	}
	dir, config := filepath.Join(home, ".providers"), filepath.Join(home, ".providers.tfrc")
	for _, host := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		for _, name := range []string{"local", "random"} {
			link := filepath.Join(dir, host, "hashicorp", name)
			target := filepath.Join(tools, "plugins/registry.terraform.io/hashicorp", name)
			err = errors.Join(err, linkFiles(target, link))
		}
	}
	// No pinned provider takes a setting, so the one that make has built stands for a provider that does.
	const built = "local/demo/clusterconn"
	err = errors.Join(err, linkFiles(filepath.Join(tools, "../.mirror", built), filepath.Join(dir, built)))
	text := fmt.Appendf(nil, "provider_installation {\n  filesystem_mirror { path = %q }\n}\n", dir)
	return config, errors.Join(err, os.WriteFile(config, text, 0o600))
}

// linkFiles makes real folders, since an engine does not look behind a link to one.
func linkFiles(from, to string) error {
	return fs.WalkDir(os.DirFS(from), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(to, path), 0o700)
		}
		return os.Symlink(filepath.Join(from, path), filepath.Join(to, path))
	})
}
