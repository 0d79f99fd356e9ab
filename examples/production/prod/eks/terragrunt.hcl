include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../modules/eks"
}

inputs = {
  kubernetes_version = "1.35"
  node_count         = 3

  # With a pipeline, name the role that plans and the role that applies.
  reader_role_arns = []
  admin_role_arns  = []
}
