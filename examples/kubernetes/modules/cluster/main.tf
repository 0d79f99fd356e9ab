provider "localkube" {
  directory = var.directory
}

resource "localkube_cluster" "this" {
  name          = "servers"
  token_version = var.token_version
}
