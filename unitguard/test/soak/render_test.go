package soak

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// render returns the repository's files. The disk is imported only once it exists.
func (t *trial) render() map[string]string {
	files := map[string]string{
		"root.hcl": t.rootFile(), "shared.yaml": fmt.Sprintln("version:", t.shared), "README.md": "An estate.\n",
		".gitignore": ".terragrunt-cache\n.terragrunt-stack\ndownloads\n",
	}
	if t.ignoredLocks {
		files[".gitignore"] += ".terraform.lock.hcl\n"
	}
	for name, end := range moduleEnds {
		files["modules/"+name+"/main.tf"] = strings.ReplaceAll(moduleText, "CODE", fmt.Sprint(t.code[name])) + end
		if t.secrets {
			files["modules/"+name+"/secret.tf"] = secretText
		}
	}
	if blocks := t.removalBlocks(); blocks != "" {
		files["removed-units.hcl"] = blocks
	}
	diskID := t.objects()["disk"]
	for _, u := range t.units {
		dir, value := "live/"+u.folder, fmt.Sprint(u.value)
		if t.stack {
			dir, value = "catalog/"+u.id, "values.value"
			files["live/terragrunt.stack.hcl"] += fmt.Sprintf(
				"unit %q {\n source = \"../%s\"\n path = %[1]q\n values = { value = %[3]d }\n}\n", u.folder, dir, u.value)
		}
		files[dir+"/terragrunt.hcl"] = t.unitFile(u, value)
		if !t.ignoredLocks {
			files[dir+"/.terraform.lock.hcl"] = t.lockFile(slices.Contains(u.features, provider))
		}
		for f, text := range featureTexts {
			if u.has(f) {
				files[fmt.Sprint(dir, "/", f, ".tf")] = strings.ReplaceAll(text, "UPSTREAM", cmp.Or(u.upstream, u).id)
			}
		}
		if slices.Contains(u.features, provider) && !u.has(provider) { // its state may still need the provider
			files[dir+"/provider.tf"], _, _ = strings.Cut(featureTexts[provider], "resource ")
		}
		switch how := u.disks["disk"]; {
		case how == "made":
			files[dir+"/disk.tf"] = fmt.Sprintf(diskText, u.id)
		case how == "imported" && diskID != "":
			block := fmt.Sprintf("import {\n to = terraform_data.disk\n id = %q\n}\n", diskID)
			files[dir+"/disk.tf"] = fmt.Sprintf(diskText, u.id) + block
		case how == "forgotten":
			files[dir+"/disk.tf"] = forgottenText
		}
	}
	return files
}

func (t *trial) removalBlocks() (text string) {
	for _, u := range t.removed {
		text += fmt.Sprintf("removed {\n from = %q\n destroy = %t\n}\n", t.pathOf(u.id), !u.isKept)
	}
	for _, u := range t.all((*unit).isRenamed) {
		text += fmt.Sprintf("moved {\n from = %q\n to = %q\n}\n", t.pathOf(u.id), t.pathOf(u.folder))
	}
	return text
}

func (t *trial) rootFile() string {
	kind, config := t.backend("${path_relative_to_include()}")
	text := fmt.Sprintf(`remote_state {
  backend  = %q
  config   = %s
  generate = { path = "backend.tf", if_exists = "overwrite" }
  # Terragrunt's short way to a dependency's outputs misses a workspace in extra_arguments.
  disable_dependency_optimization = %t
}
inputs = { shared = yamldecode(file("${get_repo_root()}/shared.yaml")).version }
`, kind, config, t.workspace == "extra_arguments")
	if !t.unguarded {
		text += t.read("../../unitguard.hcl")
	}
	return text
}

func (t *trial) backend(unit string) (kind, config string) {
	if t.localState {
		dir := path.Join(t.home, "states", unit)
		return "local", fmt.Sprintf(`{ path = "%s/terraform.tfstate", workspace_dir = "%[1]s" }`, dir)
	}
	return "s3", t.store.Backend(`"` + t.key(unit) + `"`)
}

func (t *trial) key(unit string) string { return path.Join(t.prefix, unit, "terraform.tfstate") }

// pathOf leads from the repository's top to a unit's folder.
func (t *trial) pathOf(folder string) string {
	if t.stack {
		return "live/.terragrunt-stack/" + folder
	}
	return "live/" + folder
}

func (t *trial) unitFile(u *unit, value string) string {
	var blocks, arguments string
	wired := fmt.Sprintf("home = %q", t.home+"/objects")
	if u.upstream != nil {
		blocks, wired = t.wire(u)
	}
	if u.second != nil {
		blocks += dependencyBlock("second", u.second, true)
		wired += "\n  second = \"+${dependency.second.outputs.label}\""
	}
	if u.isExcluded {
		blocks += "exclude {\n if = true\n actions = [\"all\"]\n}\n"
	}
	if t.workspace == "extra_arguments" {
		arguments = `extra_arguments "workspace" {
    commands = ["init", "plan", "apply", "destroy", "output", "show", "state"]
    env_vars = { TF_WORKSPACE = "blue" }
  }`
	}
	if u.has(hook) {
		arguments += fmt.Sprintf(`
  after_hook "count" {
    commands = ["apply", "destroy"]
    execute  = ["sh", "-c", "echo hook %s >>~/jobs"]
  }`, u.id)
	}
	return fmt.Sprintf(`include "root" { path = find_in_parent_folders("root.hcl") }
terraform {
  source = "${get_repo_root()}/modules//%s"
  %s
}
%s
inputs = {
  id         = %q
  value      = %s
  generation = %d
  release    = %d
  late       = %t
  %s
}
`, u.module(), arguments, blocks, u.id, value, u.generation, u.release, u.late, wired)
}

func (t *trial) wire(u *unit) (block, inputs string) {
	ordered := fmt.Sprintf("dependencies { paths = [\"../%s\"] }\n", u.upstream.folder)
	home := fmt.Sprintf("home = %q\n", path.Join(t.home, "objects", cmp.Or(u.host(), &unit{}).id))
	switch u.wiring {
	case onlyOrdered:
		return ordered, home
	case remoteState:
		kind, config := t.backend(t.pathOf(u.upstream.folder))
		return ordered, home + fmt.Sprintf("state = { backend = %q, config = %s }", kind, config)
	}
	lines := []string{"home = dependency.up.outputs.box", `upstream = "<${dependency.up.outputs.label}"`}
	if u.has(keptHigher) {
		lines[0] = "home = dependency.up.outputs.home"
	}
	if u.has(provider) {
		lines = append(lines, "port = dependency.up.outputs.port")
	}
	if u.has(parts) {
		lines = append(lines, "names = dependency.up.outputs.list.names")
	}
	if t.secrets {
		lines = append(lines, "password = dependency.up.outputs.password")
	}
	return dependencyBlock("up", u.upstream, u.wiring == withMocks), strings.Join(lines, "\n  ")
}

func dependencyBlock(name string, on *unit, hasMocks bool) string {
	mocks := ""
	if hasMocks {
		mocks = `mock_outputs = {
    box = "/mock", home = "/mock", label = "mock", password = "mock", port = -1, list = { names = ["mock"] }
  }
  mock_outputs_allowed_terraform_commands = ["init", "validate", "plan", "show"]`
	}
	return fmt.Sprintf("dependency %q {\n  config_path = \"../%s\"\n  %s\n}\n", name, on.folder, mocks)
}
