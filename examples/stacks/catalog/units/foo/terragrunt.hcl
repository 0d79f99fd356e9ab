include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "${values.origin.repo}modules/foo-module${values.origin.query}"
}

inputs = {
  max_val = values.max_val
}
