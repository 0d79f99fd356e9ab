include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}

terraform {
  source = "../modules/cluster"
}

inputs = {
  directory     = include.root.locals.state_dir
  token_version = "1"
}
