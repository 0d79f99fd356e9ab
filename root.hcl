# What every unit shares: state, the provider mirror, and the guards.
# docs/pitfalls.md shows what goes wrong without each part.

locals {
  root = get_parent_terragrunt_dir()

  # The commands that may see a mock output. None writes it anywhere but a saved plan.
  placeholder_commands = ["init", "validate", "plan", "destroy", "output", "show", "state", "providers", "graph", "force-unlock", "version"]
  commands             = concat(local.placeholder_commands, ["apply", "refresh", "import", "console", "taint", "untaint", "test"])

  # State outlives every cache and generated folder, and only its owner can read it.
  state_root = run_cmd("--terragrunt-quiet", "--terragrunt-global-cache", "sh", "-c", "mkdir -p \"$0\" && chmod 700 \"$0\" && printf %s \"$0\"", "${local.root}/.state")
  state_key  = replace(path_relative_to_include(), ".terragrunt-stack/", "")
  state_dir  = "${local.state_root}/${local.state_key}"

  tfrc   = file("${local.root}/provider-mirror.tfrc")
  mirror = regex("path\\s*=\\s*\"(.*)\"", local.tfrc)[0]
  # Not fileset(), which would read brackets in the checkout's path as a pattern.
  list_mirror = "cd \"$0\" && printf '\"%s\", ' */*/* || { echo 'No provider mirror: run `make mirror`.' >&2; exit 1; }"

  # Terragrunt lets the environment win over `inputs`. These settings could replace a
  # dependency's output, skip part of a unit, or point it at other state.
  unit_text = join("\n", [for name in ["terragrunt.hcl", "terragrunt.autoinclude.hcl"] : try(file("${get_terragrunt_dir()}/${name}"), "")])
  leftovers = concat(
    [for match in regexall("(\\w+)\"?\\s*=[^=\n]*\\bdependency\\.", local.unit_text) : "TF_VAR_${match[0]}" if get_env("TF_VAR_${match[0]}", "") != ""],
    [for name in concat(["TF_CLI_ARGS"], formatlist("TF_CLI_ARGS_%s", local.commands)) : name
    if can(regex("(^|[\\s'\"])--?(var|target|exclude|refresh|destroy|state|backend-config)", get_env(name, "")))],
    contains(["", "default"], get_env("TF_WORKSPACE", "")) ? [] : ["TF_WORKSPACE"],
  )

  refuse = ["sh", "-c", "printf '%s\\n' \"$0\" >&2; exit 1"]
}

# Not remote_state: with that, Terragrunt reads a dependency by a bare init that misses the mirror.
generate "backend" {
  path      = "backend.tf"
  if_exists = "overwrite_terragrunt"
  contents  = <<-EOF
    terraform {
      backend "local" {
        path = ${replace(jsonencode("${local.state_dir}/terraform.tfstate"), "/([$%])\\{/", "$1$1{")}
      }
    }
  EOF
}

# The engine runs deep in a cache, so the path must be absolute. It also asks the
# registry about a mirrored provider unless that one is excluded by name.
generate "mirror" {
  path      = "mirror.tfrc"
  if_exists = "overwrite_terragrunt"
  contents = replace(
    replace(local.tfrc, "\"${local.mirror}\"", jsonencode("${local.root}/${local.mirror}")),
    "exclude = [",
    "exclude = [${run_cmd("--terragrunt-quiet", "--terragrunt-global-cache", "sh", "-c", local.list_mirror, "${local.root}/${local.mirror}")}",
  )
}

generate "inputs_checksum" {
  path      = "inputs_checksum.tf"
  if_exists = "overwrite_terragrunt"
  contents  = "variable \"plan_again_if_inputs_changed\" {\n  type    = string\n  default = null\n}\n"
}

terraform {
  # Keeps the user's own CLI configuration and other checkouts' builds out of the run.
  extra_arguments "isolate_this_checkout" {
    commands = local.commands
    env_vars = {
      TF_CLI_CONFIG_FILE  = "mirror.tfrc"
      TF_PLUGIN_CACHE_DIR = ""
      TF_DATA_DIR         = ".terraform"
    }
  }

  # Terraform applies a saved plan with the inputs it was made from, even a placeholder.
  # Both engines refuse one whose variables differ from an explicit -var-file, so
  # the checksum of all inputs is made a variable.
  before_hook "checksum_inputs" {
    commands = ["plan", "apply"]
    execute = ["sh", "-c", <<-EOF
      awk 'BEGIN { for (name in ENVIRON) if (name ~ /^TF_VAR_/) print name, ENVIRON[name] }' |
        LC_ALL=C sort | cksum | sed 's/.*/plan_again_if_inputs_changed = "&"/' >inputs_checksum.auto.tfvars
    EOF
    ]
  }
  extra_arguments "refuse_stale_saved_plans" {
    commands = ["apply"]
    # Terragrunt drops -var-file from `arguments` when it applies a saved plan.
    env_vars = { TF_CLI_ARGS_apply = "${get_env("TF_CLI_ARGS_apply", "")} -var-file=inputs_checksum.auto.tfvars" }
  }

  # Through a symlink, Terragrunt loses the edge between two units and runs both at once.
  before_hook "refuse_symlinked_path" {
    commands = local.commands
    if       = run_cmd("--terragrunt-quiet", "pwd", "-P") != get_terragrunt_dir()
    execute  = concat(local.refuse, ["This path goes through a symlink, so Terragrunt would not order the units. Run `cd -P .` and try again."])
  }

  # `run --all -- apply` cannot see that saved plans destroy, and would remove the cluster before the app.
  before_hook "refuse_saved_destroy_plans" {
    commands = ["plan"]
    if       = contains(get_terraform_cli_args(), "-destroy") && anytrue([for arg in get_terraform_cli_args() : endswith(arg, "/tfplan.tfplan")])
    execute  = concat(local.refuse, ["Destroy plans in an --out-dir would be applied upstream first. Use `run --all -- destroy`, or `plan -destroy -out=FILE` unit by unit."])
  }

  before_hook "refuse_leftover_settings" {
    commands = local.commands
    if       = length(local.leftovers) > 0
    execute  = concat(local.refuse, ["Unset ${join(" and ", local.leftovers)}: it could make this unit disagree with the one it depends on."])
  }
}
