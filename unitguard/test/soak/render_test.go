package soak

import (
	"fmt"
	"path"
	"strings"
)

// Each provisioner first calls the gate, which is where a fault strikes, and which notes what is destroyed.
const gate = `#!/bin/sh
if mv "$HOME/fault-$1" "$HOME/fault" 2>/dev/null; then
  [ "$(cat "$HOME/fault")" != kill ] || sleep 600
  exit 1
fi
[ -z "${2:-}" ] || echo "$1 $2" >>"$HOME/destroyed"
`

const moduleText = `
terraform {
  required_providers {
    local = { source = "hashicorp/local" }
  }
}
variable "id" { type = string }
variable "home" { type = string }
variable "value" { type = number }
variable "generation" { type = number }
variable "release" { type = number }
variable "late" { type = bool }
variable "shared" { type = number }

locals {
  label = join("", ["${var.value}.${var.release}", var.late ? ".${terraform_data.box.id}" : "", local.upstream])
}

resource "terraform_data" "box" {
  triggers_replace = [var.id, var.generation, var.release]
  provisioner "local-exec" {
    command = "~/gate ${var.id} && mkdir -p ~/objects/${var.id} && printf ${self.id} >~/objects/${var.id}/id"
  }
  provisioner "local-exec" {
    when    = destroy
    command = "~/gate ${self.triggers_replace[0]} terraform_data.box && rm -rf ~/objects/${self.triggers_replace[0]}"
  }
}

resource "local_file" "item" {
  filename = "${var.home}/${var.id}.item"
  content  = "${var.id} ${local.label} shared ${var.shared} code CODE"
  provisioner "local-exec" { command = "~/gate ${var.id}" }
  provisioner "local-exec" {
    when    = destroy
    command = "~/gate ${trimsuffix(basename(self.filename), ".item")} local_file.item"
  }
}

output "label" { value = local.label }
output "box" { value = pathexpand("~/objects/${var.id}") }
`

var moduleEnds = map[string]string{
	"plain": `
variable "upstream" {
  type    = string
  default = ""
}
locals { upstream = var.upstream }
`,
	"reader": `
variable "state" { type = any }
data "terraform_remote_state" "upstream" {
  backend   = var.state.backend
  config    = var.state.config
  workspace = terraform.workspace
}
locals { upstream = "<${data.terraform_remote_state.upstream.outputs.label}" }
`,
}

const diskText = `
resource "terraform_data" "disk" {
  provisioner "local-exec" { command = "printf ${self.id} >~/objects/disk" }
  provisioner "local-exec" {
    when    = destroy
    command = "~/gate %s terraform_data.disk && rm ~/objects/disk"
  }
}
`

const forgottenText = `
removed {
  from = terraform_data.disk
  lifecycle { destroy = false }
}
`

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
			files[dir+"/.terraform.lock.hcl"] = t.lockFile()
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
	if u.isNew && t.hasRemoval { // beside a removed unit with the same module, it looks like a rename
		blocks += "# unitguard:allow moved_unit\n"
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
	home := fmt.Sprintf("home = %q\n", t.home+"/objects/"+u.upstream.id)
	mocks := `mock_outputs = { box = "/mock", label = "mock" }
  mock_outputs_allowed_terraform_commands = ["init", "validate", "plan", "show"]`
	switch u.wiring {
	case onlyOrdered:
		return ordered, home
	case remoteState:
		kind, config := t.backend(t.pathOf(u.upstream.folder))
		return ordered, home + fmt.Sprintf("state = { backend = %q, config = %s }", kind, config)
	case withoutMocks:
		mocks = ""
	}
	return fmt.Sprintf("dependency \"up\" {\n  config_path = \"../%s\"\n  %s\n}\n", u.upstream.folder, mocks),
		"home = dependency.up.outputs.box\n  upstream = \"<${dependency.up.outputs.label}\""
}
