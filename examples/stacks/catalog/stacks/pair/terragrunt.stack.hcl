# A nested stack runs from a generated copy, so its sources cannot be relative.
unit "foo" {
  source = "${values.origin.repo}examples/stacks/catalog/units/foo${values.origin.query}"
  path   = "foo"
  values = {
    module  = "${values.origin.repo}modules/foo-module${values.origin.query}"
    max_val = values.max_val
  }
}

unit "bar" {
  source = "${values.origin.repo}examples/stacks/catalog/units/bar${values.origin.query}"
  path   = "bar"
  values = {
    module   = "${values.origin.repo}modules/bar-module${values.origin.query}"
    foo_path = "../foo"
  }
}
