# What every unit shares: state, the provider mirror, and the guard.

locals {
  root = get_parent_terragrunt_dir()

  # The commands that may see a mock output. None writes it anywhere but a saved plan.
  placeholder_commands = [
    "init", "validate", "plan", "destroy", "output", "show", "state", "providers", "graph", "force-unlock",
    "version", "get", "fmt",
  ]
  commands = concat(local.placeholder_commands, ["apply", "refresh", "import", "console", "taint", "untaint", "test"])

  # Local state outlives every cache and generated folder.
  state_key = replace(path_relative_to_include(), ".terragrunt-stack/", "")
  state_dir = "${local.root}/.state/${local.state_key}"

  # The one setting that moves state to an S3 store: see docs/state.md.
  may_share  = find_in_parent_folders(".keep-state-local", "none") == "none"
  shared_url = local.may_share ? trimsuffix(trimspace(get_env("SHARED_STATE_URL", "")), "/") : ""
  url_parts  = "^(?P<endpoint>https?://[^/@\\s]+)/(?P<bucket>[\\w.-]+)/?(?P<prefix>[^?#]*)$"
  store      = try(regex(local.url_parts, local.shared_url), null)
  s3 = local.store == null ? null : {
    endpoints      = { s3 = local.store.endpoint }
    bucket         = local.store.bucket
    key            = trimprefix("${local.store.prefix}/${local.state_key}/terraform.tfstate", "/")
    region         = coalesce(get_env("AWS_REGION", ""), get_env("AWS_DEFAULT_REGION", ""), "us-east-1")
    use_lockfile   = true
    use_path_style = true

    # The store need not be AWS.
    skip_credentials_validation = true
    skip_region_validation      = true
    skip_requesting_account_id  = true
  }

  # With no provider-mirror.tfrc beside this file, providers install as they usually do.
  tfrc       = try(file("${local.root}/provider-mirror.tfrc"), null)
  mirror     = try(regex("(?m)^[^#/\n]*\\bpath\\s*=\\s*\"([^\"]+)\"", local.tfrc)[0], "")
  mirror_dir = startswith(local.mirror, "/") ? local.mirror : "${local.root}/${local.mirror}"
  # Each as HOST/NAMESPACE/TYPE. In the pattern, "?" stands for a character that fileset() would misread.
  mirrored = distinct([
    for path in fileset("/", local.mirror == "" ? "none" : "${replace(local.mirror_dir, "/[{}*[]/", "?")}/*/*/*/**") :
    regex("^[^/]+/[^/]+/[^/]+", trimprefix("/${path}", "${abspath(local.mirror_dir)}/"))
    if startswith("/${path}", "${abspath(local.mirror_dir)}/")
  ])

  applies_saved_plan = anytrue([for index, arg in get_terraform_cli_args() : index > 0 && !startswith(arg, "-")])
}

# tobool() is how HCL raises an error.
remote_state {
  backend = (
    can(regex("[#?%]", local.root)) ? tobool("Terragrunt cannot work under a path with # ? or % in it: move it") :
    local.shared_url == "" ? "local" :
    local.s3 != null ? "s3" : tobool("SHARED_STATE_URL must look like https://HOST/BUCKET[/PREFIX]")
  )
  config   = [{ path = "${local.state_dir}/terraform.tfstate" }, local.s3][local.s3 == null ? 0 : 1]
  generate = { path = "backend.tf", if_exists = "overwrite_terragrunt" }

  # Otherwise a dependency with no cache is read by a bare init, which misses the mirror.
  disable_dependency_optimization = true
}

# The engine runs deep in a cache, so the path must be absolute. It also asks the
# registry about a mirrored provider unless that one is excluded by name.
generate "mirror" {
  path      = "mirror.tfrc"
  if_exists = "overwrite_terragrunt"
  contents = (
    local.tfrc == null ? "" :
    local.mirror == "" ? tobool("provider-mirror.tfrc must give the path of a filesystem_mirror") :
    length(local.mirrored) == 0 ? tobool("No provider mirror: run `make mirror`") :
    replace(
      replace(local.tfrc, "\"${local.mirror}\"", jsonencode(local.mirror_dir)),
      "exclude = [", "exclude = [${join("", formatlist("%q, ", local.mirrored))}",
    )
  )
}

terraform {
  # Left by applying a module on its own. init would offer it in place of the unit's state.
  exclude_from_copy = ["*.tfstate", "*.tfstate.*"]

  # Keeps the user's own CLI configuration and other checkouts' builds out of the run.
  extra_arguments "use_only_this_mirror" {
    commands = local.tfrc == null ? [] : local.commands
    env_vars = { TF_CLI_CONFIG_FILE = "mirror.tfrc", TF_PLUGIN_CACHE_DIR = "" }
  }

  extra_arguments "settings" {
    commands = local.commands
    env_vars = {
      # One data folder for each backend, so that Terragrunt runs init after a switch.
      TF_DATA_DIR = local.s3 == null ? ".terraform" : ".terraform-${md5(jsonencode(local.s3))}"
      # A run is mostly short processes, which need not collect garbage until they are large.
      GOGC       = get_env("GOGC", "off")
      GOMEMLIMIT = get_env("GOMEMLIMIT", "1GiB")
      # These turn on the guard's rules for state. A name tells your project from others in a store.
      UNITGUARD_STATE_ROOT = "${local.root}/.state"
      UNITGUARD_PROJECT    = ""
      SHARED_STATE_URL     = local.shared_url
    }
  }

  # A saved plan would write to the local state of the checkout that made it. The guard asks with render.
  extra_arguments "use_this_checkouts_state" {
    commands  = local.s3 == null && (local.applies_saved_plan || get_terraform_command() == "render") ? ["apply"] : []
    arguments = ["-state=${local.state_dir}/terraform.tfstate"]
  }

  # The guard: see docs/guard.md. -var is left out because Terragrunt prints a hook's arguments when it fails.
  before_hook "unitguard" {
    commands = ["init", "plan", "apply", "destroy", "refresh", "import", "state"]
    execute = concat(
      [fileexists("${local.root}/.tools/bin/unitguard") ? "${local.root}/.tools/bin/unitguard" : "unitguard"],
      ["check", path_relative_to_include(), get_terragrunt_dir()],
      [for arg in get_terraform_cli_args() : arg if !can(regex("^(--?var(=|$)|\\w[\\w-]*=)", arg))],
    )
  }
}
