terraform {
  required_version = ">= 1.11"

  required_providers {
    clusterconn = { source = "local/demo/clusterconn", version = "0.1.0" }
    local       = { source = "hashicorp/local", version = "~> 2.9" }
  }
}
