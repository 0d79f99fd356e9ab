terraform {
  required_version = ">= 1.11"

  required_providers {
    localkube = { source = "local/demo/localkube", version = "0.1.0" }
  }
}
