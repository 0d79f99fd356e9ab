# What every unit shares: its environment's settings, its state in S3, and a hook that checks each run.
locals {
  env      = read_terragrunt_config(find_in_parent_folders("env.hcl")).locals
  required = ["account_id", "region", "state_bucket", "subnet_ids", "api_allowed_cidrs", "admin_role_arns"]
  unfilled = join(", ", [for name in local.required : name if length(local.env[name]) == 0])
}

remote_state {
  backend  = "s3"
  generate = { path = "backend.tf", if_exists = "overwrite_terragrunt" }
  config = {
    bucket       = local.env.state_bucket
    key          = "${path_relative_to_include()}/terraform.tfstate"
    region       = local.env.region
    encrypt      = true
    use_lockfile = true
  }
  # Terragrunt would otherwise read a dependency's state without running the first hook below.
  disable_dependency_optimization = local.unfilled != ""
}

inputs = local.env

terraform {
  # A variable's validation would come only after init has asked the bucket.
  before_hook "require_settings" {
    commands = ["init", "plan", "apply", "destroy", "refresh", "import", "output", "state"]
    if       = local.unfilled != ""
    execute  = ["sh", "-c", "echo \"Error: fill in env.hcl: $0\" >&2; exit 1", local.unfilled]
  }

  before_hook "unitguard" {
    commands = ["init", "plan", "apply", "destroy", "refresh", "import", "state"]
    execute = concat(
      ["unitguard", "check", path_relative_to_include(), get_terragrunt_dir()],
      # The guard needs only these. Terragrunt prints a failed hook's arguments, and others may hold a secret.
      [for arg in get_terraform_cli_args() : arg if arg == "-destroy" || endswith(arg, "tfplan.tfplan")],
    )
  }
}
