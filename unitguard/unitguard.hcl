# Include this beside your own root file, with unitguard on PATH.
terraform {
  # -var is left out because Terragrunt prints a hook's arguments when it fails.
  before_hook "unitguard" {
    commands = ["init", "plan", "apply", "destroy", "refresh", "import", "state"]
    execute = concat(
      ["unitguard"],
      ["check", path_relative_to_include(), get_terragrunt_dir()],
      [for arg in get_terraform_cli_args() : arg if !can(regex("^(--?var(=|$)|\\w[\\w-]*=)", arg))],
    )
  }
}
