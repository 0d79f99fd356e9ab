include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules/foo-module"
}

inputs = {
  max_val = 1000000
}
