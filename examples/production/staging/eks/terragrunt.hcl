include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../modules/eks"
}

inputs = {
  kubernetes_version = "1.35"
  node_count         = 2

  # The README says how to lift this for a teardown.
  deletion_protection = true
}
