package soak

// Each provisioner first calls the gate, which is where a fault strikes, and which notes what is destroyed.
const gate = `#!/bin/sh
if mv "$HOME/fault-$1" "$HOME/fault" 2>/dev/null; then
  [ "$(cat "$HOME/fault")" != kill ] || sleep 600
  exit 1
fi
[ -z "${2:-}" ] || echo "$1 $2" >>"$HOME/destroyed"
`

const moduleText = `
variable "id" { type = string }
variable "home" { type = string }
variable "value" { type = number }
variable "generation" { type = number }
variable "release" { type = number }
variable "late" { type = bool }
variable "shared" { type = number }
variable "second" { default = "" }
variable "port" { default = 0 }
variable "names" {
  type    = list(string)
  default = []
}

locals {
  own   = "${var.value}.${var.release}${var.late ? ".${terraform_data.box.id}" : ""}"
  label = "${local.own}${local.upstream}${var.second}"
  file  = pathexpand("~/objects/${var.id}")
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

resource "terraform_data" "note" { input = local.label }

output "label" { value = local.label }
output "box" { value = local.file }
output "home" { value = var.home }
output "port" { value = var.value + (var.late ? length(terraform_data.box.id) : 0) }
output "list" { value = { names = ["always", "p${var.value}"], isLate = var.late } }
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
    command = "~/gate %s terraform_data.disk && rm -f ~/objects/disk"
  }
}
`

const forgottenText = `
removed {
  from = terraform_data.disk
  lifecycle { destroy = false }
}
`

// Every password starts with this.
const secret = "hunter2"

const secretText = `
variable "password" { default = "" }
resource "local_file" "password" {
  filename = "${local.file}.password"
  content  = var.password
}
output "password" {
  value     = "` + secret + `-${var.id}-${var.value}"
  sensitive = true
}
`

// featureTexts has the file that a feature adds to the unit's folder. UPSTREAM stands for the upstream's id.
var featureTexts = map[feature]string{
	provider: `
terraform {
  required_providers {
    clusterconn = { source = "local/demo/clusterconn" }
  }
}
provider "clusterconn" { input_val = var.port }
resource "clusterconn_testme" "this" {}
resource "local_file" "port" {
  filename = "${local.file}.port"
  content  = clusterconn_testme.this.input_val
}
`,
	parts: `
resource "local_file" "part" {
  for_each = toset(var.names)
  filename = "${local.file}.${each.key}"
  content  = each.key
}
`,
	lookup: `
data "local_file" "box" {
  for_each = toset(fileexists("~/objects/UPSTREAM/id") ? ["UPSTREAM"] : [])
  filename = pathexpand("~/objects/${each.key}/id")
}
resource "local_file" "found" {
  filename = "${local.file}.found"
  content  = join("", values(data.local_file.box)[*].content)
}
`,
	job: `
resource "terraform_data" "job" {
  # The last plan of a trial must be able to show that nothing else is left.
  triggers_replace = fileexists("~/no-jobs") ? file("~/${var.id}.ran") : timestamp()
  provisioner "local-exec" {
    command = "echo job ${var.id} >>~/jobs; printf ${self.triggers_replace} >~/${var.id}.ran"
  }
}
`,
}
