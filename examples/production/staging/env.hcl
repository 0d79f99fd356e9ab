# The settings of this environment. Each is an input of every module that has a variable of its name.
locals {
  cluster_name = "staging"

  # Nothing runs until these are filled in.
  account_id   = "" # twelve digits; credentials for another account are refused
  region       = ""
  state_bucket = "" # it must exist, and hold no other environment's state
  subnet_ids   = [] # in two availability zones or more, with a route to the internet

  api_allowed_cidrs = [] # the only addresses outside the VPC that reach the API server, such as "203.0.113.7/32"
  admin_role_arns   = [] # every administrator of the cluster: the role that you apply with, and a pipeline's

  reader_role_arns = [] # optional: roles that only read the cluster, such as the one that a pipeline plans with
}
