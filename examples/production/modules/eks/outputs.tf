output "endpoint" {
  description = "The API server's URL, held back until there are nodes to run a chart, and access to install it."
  value       = aws_eks_cluster.this.endpoint
  depends_on  = [aws_eks_node_group.this, aws_eks_access_policy_association.this]
}

output "ca_certificate" {
  description = "The certificate that verifies the API server, in base64."
  value       = aws_eks_cluster.this.certificate_authority[0].data
}
