# What every unit shares: state, the provider mirror, and the guards.
# docs/pitfalls.md shows what goes wrong without each part.
# Scripts drop "\r", which sh cannot read, in case this file is saved with Windows line ends.

locals {
  # Terragrunt reads a source's path as a URL and as a pattern. Under [brackets] it
  # copies none of the module's files.
  check_root = <<-EOF
    case $0 in *[[\\#?%]*) printf '%s\n' "Terragrunt cannot work under a path with any of [ \\ # ? % in it. Move or rename $0" >&2; exit 1 ;; esac
    mkdir -p "$0/.state" && chmod 700 "$0/.state" && printf %s "$0"
  EOF
  root       = run_cmd("--terragrunt-quiet", "--terragrunt-global-cache", "sh", "-c", replace(local.check_root, "\r", ""), get_parent_terragrunt_dir())

  # The commands that may see a mock output. None writes it anywhere but a saved plan.
  placeholder_commands = ["init", "validate", "plan", "destroy", "output", "show", "state", "providers", "graph", "force-unlock", "version"]
  commands             = concat(local.placeholder_commands, ["apply", "refresh", "import", "console", "taint", "untaint", "test"])

  # State outlives every cache and generated folder. check_root makes .state/ owner-only.
  state_key = replace(path_relative_to_include(), ".terragrunt-stack/", "")
  state_dir = "${local.root}/.state/${local.state_key}"

  # The one setting that moves state to an S3 store: https://HOST/BUCKET[/PREFIX]. See docs/state.md.
  shared_url = find_in_parent_folders(".keep-state-local", "none") == "none" ? trimsuffix(trimspace(get_env("SHARED_STATE_URL", "")), "/") : ""
  store      = try(regex("^(?P<endpoint>https?://[^/@\\s]+)/(?P<bucket>[\\w.-]+)/?(?P<prefix>[^?#]*)$", local.shared_url), null)

  # Where this checkout last saw the unit deployed.
  last_shared_url = try(file("${local.state_dir}/shared-url"), local.shared_url)
  deployed_here   = try(strcontains(file("${local.state_dir}/terraform.tfstate"), "\"instances\""), false)

  # With no provider-mirror.tfrc beside this file, providers install as they usually do.
  tfrc   = try(file("${local.root}/provider-mirror.tfrc"), null)
  mirror = local.tfrc == null ? null : regex("path\\s*=\\s*\"(.*)\"", local.tfrc)[0]
  # Not fileset(), which would read braces in the checkout's path as a pattern.
  list_mirror = "cd \"$0\" && set -- */*/* && test -d \"$1\" && printf '\"%s\", ' \"$@\" || { echo 'No provider mirror: run `make mirror`.' >&2; exit 1; }"

  # The names of the inputs that the unit writes as `name = dependency.…`.
  unit_text    = join("\n", [for name in ["terragrunt.hcl", "terragrunt.autoinclude.hcl"] : try(file("${get_terragrunt_dir()}/${name}"), "")])
  wired_inputs = flatten(regexall("(\\w+)\"?\\s*=[^=\n]*\\bdependency\\.", local.unit_text))

  # Terragrunt lets the environment win over `inputs`. These settings could replace a
  # wired input, skip part of a unit, or point it at other state.
  leftovers = concat(
    [for name in formatlist("TF_VAR_%s", local.wired_inputs) : name if get_env(name, "") != ""],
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
  # replace() doubles the first character of "${" and "%{", so that a path is not read as a template.
  contents = replace(<<-EOF
    terraform {
    %{~if local.store == null}
      backend "local" {
        path = ${jsonencode("${local.state_dir}/terraform.tfstate")}
      }
    %{~else}
      backend "s3" {
        endpoints      = { s3 = ${jsonencode(local.store.endpoint)} }
        bucket         = ${jsonencode(local.store.bucket)}
        key            = ${jsonencode(trimprefix("${local.store.prefix}/${local.state_key}/terraform.tfstate", "/"))}
        region         = ${jsonencode(coalesce(get_env("AWS_REGION", ""), "us-east-1"))}
        use_lockfile   = true
        use_path_style = true

        # Ask no host but the store.
        skip_credentials_validation = true
        skip_metadata_api_check     = true
        skip_region_validation      = true
        skip_requesting_account_id  = true
      }
    %{~endif}
    }
  EOF
  , "/([$%])\\{/", "$1$1{")
}

# The engine runs deep in a cache, so the path must be absolute. It also asks the
# registry about a mirrored provider unless that one is excluded by name.
generate "mirror" {
  path      = "mirror.tfrc"
  if_exists = "overwrite_terragrunt"
  disable   = local.tfrc == null
  contents = local.tfrc == null ? "" : replace(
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
  # Left by applying a module on its own. init would offer it in place of the unit's state.
  exclude_from_copy = ["*.tfstate", "*.tfstate.*"]

  # Keeps the user's own CLI configuration and other checkouts' builds out of the run.
  extra_arguments "use_only_this_mirror" {
    commands = local.tfrc == null ? [] : local.commands
    env_vars = { TF_CLI_CONFIG_FILE = "mirror.tfrc", TF_PLUGIN_CACHE_DIR = "" }
  }

  # One data folder for each unit and store, so that Terragrunt runs init after a switch.
  extra_arguments "keep_backends_apart" {
    commands = local.commands
    env_vars = { TF_DATA_DIR = local.store == null ? ".terraform" : ".terraform-${md5("${local.shared_url} ${get_env("AWS_REGION", "")}")}" }
  }

  # A run is mostly process starts, and each would collect garbage several times.
  extra_arguments "trade_memory_for_speed" {
    commands = local.commands
    env_vars = { GOGC = get_env("GOGC", "400") }
  }

  # Terraform applies a saved plan with the inputs it was made from, even a placeholder.
  # Both engines refuse one whose variables differ from an explicit -var-file, so
  # the checksum of all inputs, and of the backend, is made a variable.
  before_hook "checksum_inputs" {
    commands = ["plan", "apply"]
    execute = ["sh", "-c", replace(<<-EOF
      awk 'BEGIN { for (name in ENVIRON) if (name ~ /^TF_VAR_/) print name, ENVIRON[name] }' |
        LC_ALL=C sort - backend.tf | cksum | sed 's/.*/plan_again_if_inputs_changed = "&"/' >inputs_checksum.auto.tfvars
    EOF
    , "\r", "")]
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
    if       = contains(get_terraform_cli_args(), "-destroy") && can(regex("-out[= ]([^/]|.*/tfplan\\.tfplan)", join(" ", get_terraform_cli_args())))
    execute  = concat(local.refuse, ["Saved destroy plans would be applied upstream first. Use `run --all -- destroy`, or go unit by unit with an absolute path in -out."])
  }

  # The generated files hide a wrong `source` from Terragrunt's own check, and an empty module destroys the unit.
  before_hook "refuse_empty_module" {
    commands = ["plan", "apply", "destroy"]
    execute = [
      "sh", "-c", "ls | grep -vxE 'backend.tf|inputs_checksum.tf' | grep -qE '[.](tf|tofu)([.]json)?$' || { echo \"$0\" >&2; exit 1; }",
      "The folder that `source` names holds no .tf file.",
    ]
  }

  # A tfvars file in the unit or its module wins over `inputs`.
  before_hook "refuse_overriding_tfvars" {
    commands = ["plan", "apply"]
    if       = length(local.wired_inputs) > 0
    execute = [
      "sh", "-c", "found=$(grep -lsE \"(^|[{,])[[:space:]]*\\\"?($0)\\\"?[[:space:]]*[=:]\" terraform.tfvars terraform.tfvars.json *.auto.tfvars *.auto.tfvars.json); test -z \"$found\" || { echo \"$found $1\" >&2; exit 1; }",
      join("|", local.wired_inputs), "sets an input that must come from a dependency. Remove that line.",
    ]
  }

  before_hook "refuse_leftover_settings" {
    commands = local.commands
    if       = length(local.leftovers) > 0
    execute  = concat(local.refuse, ["Unset ${join(" and ", local.leftovers)}: it could make this unit disagree with the one it depends on."])
  }

  before_hook "refuse_unusable_store" {
    commands = local.commands
    if       = local.shared_url != "" && (local.store == null || join("", [for name in ["AWS_ACCESS_KEY_ID", "AWS_PROFILE", "AWS_WEB_IDENTITY_TOKEN_FILE"] : get_env(name, "")]) == "")
    execute  = concat(local.refuse, [local.store == null ? "SHARED_STATE_URL must look like https://HOST/BUCKET or https://HOST/BUCKET/PREFIX." : "SHARED_STATE_URL needs credentials: set AWS_ACCESS_KEY_ID, AWS_PROFILE or AWS_WEB_IDENTITY_TOKEN_FILE."])
  }

  # A switch of backend finds no state, and would deploy everything a second time.
  before_hook "refuse_to_leave_state_behind" {
    commands = ["plan", "apply", "destroy", "refresh", "import"]
    if       = local.last_shared_url != local.shared_url || (local.store != null && local.deployed_here)
    execute  = concat(local.refuse, ["${local.state_key} has its state in ${local.deployed_here ? ".state/" : local.last_shared_url}, and SHARED_STATE_URL says otherwise. Change that back, or move the state: see docs/state.md."])
  }
  after_hook "remember_shared_url" {
    commands = ["apply", "destroy", "import", "state"]
    if       = local.store != null && (get_terraform_command() != "state" || contains(get_terraform_cli_args(), "push"))
    execute = ["sh", "-c", replace(<<-EOF
      state=$("$TG_CTX_TF_PATH" state pull) && mkdir -p "$0" &&
        case $state in *'"instances"'*) printf %s "$1" >"$0/shared-url" ;; *) rm -f "$0/shared-url" ;; esac
    EOF
    , "\r", ""), local.state_dir, local.shared_url]
  }
}
