include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}

include "own_cluster_only" {
  path = "../own-cluster-only.hcl"
}

locals {
  mock_endpoint = "https://placeholder.invalid"
}

terraform {
  source = "../modules/object"

  # The object went with its cluster, and the provider can neither read nor delete it now.
  extra_arguments "ask_no_absent_cluster" {
    commands  = dependency.cluster.outputs.endpoint == local.mock_endpoint ? ["plan"] : []
    arguments = ["-target=terraform_data.nothing"]
  }
  before_hook "forget_object_of_absent_cluster" {
    commands = ["destroy"]
    if       = dependency.cluster.outputs.endpoint == local.mock_endpoint
    execute  = ["sh", "-c", "\"$TG_CTX_TF_PATH\" state rm kubernetes_manifest.hello 2>/dev/null || true"]
  }
}

dependency "cluster" {
  config_path = "../cluster"

  mock_outputs = {
    endpoint        = local.mock_endpoint
    ca_certificate  = "mock"
    token           = "mock"
    kubeconfig_path = "/mock/kubeconfig"
  }
  mock_outputs_allowed_terraform_commands = include.root.locals.placeholder_commands
}

# The chart installs the definition. No output is needed, only the order.
dependencies {
  paths = ["../app"]
}

inputs = {
  endpoint       = dependency.cluster.outputs.endpoint
  ca_certificate = dependency.cluster.outputs.ca_certificate
  token          = dependency.cluster.outputs.token
  cluster_exists = dependency.cluster.outputs.endpoint != local.mock_endpoint
}
