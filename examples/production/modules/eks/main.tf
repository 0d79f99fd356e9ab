provider "aws" {
  region              = var.region
  allowed_account_ids = [var.account_id]
}

resource "aws_eks_cluster" "this" {
  name     = var.cluster_name
  version  = var.kubernetes_version
  role_arn = aws_iam_role.this["cluster"].arn

  deletion_protection = var.deletion_protection

  access_config {
    authentication_mode = "API"
    # The creator's automatic access entry would clash with the one that admin_role_arns gives it.
    bootstrap_cluster_creator_admin_permissions = false
  }

  vpc_config {
    subnet_ids              = var.subnet_ids
    endpoint_private_access = true
    public_access_cidrs     = var.api_allowed_cidrs
  }

  # AWS refuses only the cluster's own deletion, when the nodes are already gone. This stops the plan.
  lifecycle {
    prevent_destroy = true
  }

  depends_on = [aws_iam_role_policy_attachment.this]
}

resource "aws_eks_node_group" "this" {
  cluster_name           = aws_eks_cluster.this.name
  node_group_name_prefix = "default-"
  node_role_arn          = aws_iam_role.this["node"].arn
  subnet_ids             = var.subnet_ids
  version                = aws_eks_cluster.this.version

  scaling_config {
    min_size     = var.node_count
    desired_size = var.node_count
    max_size     = var.node_count
  }

  # A new subnet replaces the group. The prefix lets both groups exist while the pods move.
  lifecycle {
    create_before_destroy = true
  }
}

locals {
  # Helm keeps each release in a Secret, which the plain view policy does not show.
  access = merge(
    { for arn in var.reader_role_arns : arn => "AmazonEKSAdminViewPolicy" },
    { for arn in var.admin_role_arns : arn => "AmazonEKSClusterAdminPolicy" },
  )
}

resource "aws_eks_access_entry" "this" {
  for_each = local.access

  cluster_name  = aws_eks_cluster.this.name
  principal_arn = each.key
}

resource "aws_eks_access_policy_association" "this" {
  for_each = aws_eks_access_entry.this

  cluster_name  = each.value.cluster_name
  principal_arn = each.value.principal_arn
  policy_arn    = "arn:aws:eks::aws:cluster-access-policy/${local.access[each.key]}"

  access_scope {
    type = "cluster"
  }
}
