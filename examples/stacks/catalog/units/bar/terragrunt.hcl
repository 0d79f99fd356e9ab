# try(): `run --graph` anywhere in the repository parses this template too, with no values.
include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}

terraform {
  source = try(values.module, null)
}

dependency "foo" {
  config_path = try(values.foo_path, "../foo")

  mock_outputs                            = { output_val = -999999999 }
  mock_outputs_allowed_terraform_commands = include.root.locals.placeholder_commands
  mock_outputs_merge_strategy_with_state  = "shallow"
}

inputs = {
  input_val = dependency.foo.outputs.output_val
}
