# Linked as <environment>/foo/terragrunt.hcl. Paths resolve from the link, not from here.
include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../../modules/foo-module"
}

inputs = {
  max_val = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals.max_val
}
