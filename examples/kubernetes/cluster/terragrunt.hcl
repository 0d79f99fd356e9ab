include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}

terraform {
  source = "../modules/cluster"

  # The engine's backup of the state would keep the token after a destroy.
  extra_arguments "leave_no_token_behind" {
    commands  = ["apply", "destroy", "refresh"]
    arguments = ["-backup=-"]
  }
}

inputs = {
  directory     = include.root.locals.state_dir
  token_version = "1"
}
