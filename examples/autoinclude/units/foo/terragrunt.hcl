include "root" {
  path = find_in_parent_folders("root.hcl")
}

include "require_wiring" {
  path = find_in_parent_folders("require-wiring.hcl")
}

terraform {
  source = find_in_parent_folders("modules/foo-module")
}
