# try(): `run --graph` anywhere in the repository parses this template too, with no values.
include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = try(values.module, null)
}

inputs = {
  max_val = values.max_val
}
