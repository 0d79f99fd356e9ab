# For each unit with a dependency "cluster": it talks to that cluster, or it fails.
locals {
  refuse = ["sh", "-c", "echo \"Error: $0\" >&2; exit 1"]
  state  = "${dirname(find_in_parent_folders("root.hcl"))}/.state/"
}

terraform {
  # The providers fill unset arguments from these, and KUBE_CONFIG_PATHS wins even over set ones.
  extra_arguments "ignore_other_clusters" {
    commands = ["validate", "plan", "apply", "destroy", "refresh", "import", "console", "test"]
    env_vars = { for name in [
      "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS", "KUBE_CTX", "KUBE_CTX_AUTH_INFO", "KUBE_CTX_CLUSTER",
      "KUBE_HOST", "KUBE_PROXY_URL", "KUBE_INSECURE", "KUBE_TLS_SERVER_NAME", "KUBE_CLUSTER_CA_CERT_DATA",
      "KUBE_TOKEN", "KUBE_USER", "KUBE_PASSWORD", "KUBE_CLIENT_CERT_DATA", "KUBE_CLIENT_KEY_DATA", "HELM_DRIVER",
    ] : name => "" }
  }

  # A copy of a deployed checkout starts with the original's endpoint and token. After a move, the old path is gone.
  before_hook "refuse_another_checkouts_cluster" {
    commands = ["plan", "apply", "destroy", "refresh", "import"]
    if = (
      !startswith(dependency.cluster.outputs.kubeconfig_path, local.state) &&
      fileexists(dependency.cluster.outputs.kubeconfig_path)
    )
    execute = concat(local.refuse, ["This is another checkout's cluster. Apply the cluster unit to start your own."])
  }
}
