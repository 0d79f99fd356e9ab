locals {
  # Where the catalog and the modules come from. README.md has the form for a git URL.
  origin = {
    repo  = "${dirname(find_in_parent_folders("root.hcl"))}/"
    query = ""
  }
  pair = "${local.origin.repo}examples/stacks/catalog/stacks/pair${local.origin.query}"
}

stack "delaware" {
  source = local.pair
  path   = "delaware"
  values = { origin = local.origin, max_val = 1000000 }
}

stack "maryland" {
  source = local.pair
  path   = "maryland"
  values = { origin = local.origin, max_val = 2000000 }
}
