# A nested stack runs from a generated copy, so its sources cannot be relative.
unit "foo" {
  source = "${values.origin.repo}examples/stacks/catalog/units/foo${values.origin.query}"
  path   = "foo"
  values = { origin = values.origin, max_val = values.max_val }
}

unit "bar" {
  source = "${values.origin.repo}examples/stacks/catalog/units/bar${values.origin.query}"
  path   = "bar"
  values = { origin = values.origin, foo_path = "../foo" }
}
