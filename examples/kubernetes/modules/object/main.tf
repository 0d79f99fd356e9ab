provider "kubernetes" {
  host                   = var.endpoint
  cluster_ca_certificate = var.cluster_exists ? var.ca_certificate : null
  token                  = var.token
}

# The provider asks the cluster for this kind's schema during the plan, so
# there is no plan for it until the app's chart has installed the definition.
resource "kubernetes_manifest" "hello" {
  count = var.cluster_exists ? 1 : 0

  manifest = {
    apiVersion = "demo.example.com/v1"
    kind       = "Greeting"
    metadata   = { name = "hello", namespace = "default" }
    spec       = { text = "Hello from a custom resource" }
  }
}
