# Without its experiment, Terragrunt 1.0.x ignores every autoinclude block in
# silence. The generated file proves nothing, as an earlier run may have left
# it; an input that only autoinclude sets does.
terraform {
  before_hook "refuse_ignored_autoinclude" {
    commands = ["validate", "plan", "apply", "destroy", "refresh", "import"]
    execute = [
      "sh", "-c", "test -n \"$TF_VAR_wired_by_autoinclude\" || { echo \"$0\" >&2; exit 1; }",
      "Terragrunt ignored autoinclude. Pass --experiment stack-dependencies, or export it as TG_EXPERIMENT.",
    ]
  }
}
