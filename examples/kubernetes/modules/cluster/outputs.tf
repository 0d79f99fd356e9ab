output "endpoint" {
  description = "The API server's URL, known only once the server is ready."
  value       = localkube_cluster.this.endpoint
}

output "ca_certificate" {
  description = "The PEM certificate that verifies the API server."
  value       = localkube_cluster.this.ca_certificate
}

output "token" {
  description = "An administrator's bearer token."
  value       = localkube_cluster.this.token
  sensitive   = true
}

output "kubeconfig_path" {
  description = "A kubeconfig for kubectl."
  value       = localkube_cluster.this.kubeconfig_path
}
