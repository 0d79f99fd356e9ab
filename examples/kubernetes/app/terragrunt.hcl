include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}

locals {
  placeholder_endpoint = "https://placeholder.invalid"
}

terraform {
  source = "../modules/app"

  # The Helm provider fills unset arguments from these, and KUBE_CONFIG_PATHS wins even over set ones.
  extra_arguments "ignore_other_clusters" {
    commands = include.root.locals.commands
    env_vars = { for name in [
      "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS", "KUBE_CTX", "KUBE_CTX_AUTH_INFO", "KUBE_CTX_CLUSTER",
      "KUBE_HOST", "KUBE_PROXY_URL", "KUBE_INSECURE", "KUBE_TLS_SERVER_NAME", "KUBE_CLUSTER_CA_CERT_DATA",
      "KUBE_TOKEN", "KUBE_USER", "KUBE_PASSWORD", "KUBE_CLIENT_CERT_DATA", "KUBE_CLIENT_KEY_DATA", "HELM_DRIVER",
    ] : name => "" }
  }
}

dependency "cluster" {
  config_path = "../cluster"

  # No client can be built from this CA, so the placeholder is never dialled.
  mock_outputs                            = { endpoint = local.placeholder_endpoint, ca_certificate = "placeholder", token = "placeholder" }
  mock_outputs_allowed_terraform_commands = include.root.locals.placeholder_commands
  mock_outputs_merge_strategy_with_state  = "shallow"
}

inputs = {
  endpoint       = dependency.cluster.outputs.endpoint
  ca_certificate = dependency.cluster.outputs.ca_certificate
  token          = dependency.cluster.outputs.token
  cluster_exists = dependency.cluster.outputs.endpoint != local.placeholder_endpoint

  greeting = "Hello from Terragrunt"
}
