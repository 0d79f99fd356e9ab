include "root" {
  path = find_in_parent_folders("root.hcl")
}

include "safeguards" {
  path = find_in_parent_folders("helm-safeguards.hcl")
}

terraform {
  source = "../../modules/charts"
}

dependency "eks" {
  config_path = "../eks"

  # Until the cluster exists, a plan uses these. No client can be built from this CA, so nothing connects.
  mock_outputs = { endpoint = "https://placeholder.invalid", ca_certificate = base64encode("mock") }
  mock_outputs_allowed_terraform_commands = [
    "init", "validate", "plan", "destroy", "output", "show", "state", "providers",
  ]
}

inputs = {
  endpoint       = dependency.eks.outputs.endpoint
  ca_certificate = dependency.eks.outputs.ca_certificate
  cluster_exists = dependency.eks.outputs.endpoint != "https://placeholder.invalid"

  # A relative path starts in this folder, so each environment has its own copy of a local chart.
  releases = {
    welcome = { chart = "./welcome", version = "0.1.0", namespace = "welcome", values = "greeting: Hello" }
  }
}
