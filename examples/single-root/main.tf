# The control: both modules in one root. It fails at plan; README.md says why.
terraform {
  required_version = ">= 1.11"
}

module "foo" {
  source  = "../../modules/foo-module"
  max_val = 1000000
}

module "bar" {
  source    = "../../modules/bar-module"
  input_val = module.foo.output_val
}
