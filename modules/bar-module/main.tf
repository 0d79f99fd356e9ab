# The point of the demo: a provider that is configured from an input.
provider "clusterconn" {
  input_val = var.input_val
}

resource "clusterconn_testme" "bar" {}

resource "local_file" "bar" {
  filename        = "${path.module}/value.txt"
  content         = var.input_val
  file_permission = "0644"
}

data "local_file" "bar" {
  filename = local_file.bar.filename
}
