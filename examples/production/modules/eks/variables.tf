variable "account_id" {
  description = "The only account that this module may change."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[0-9]{12}$", var.account_id))
    error_message = "account_id must have twelve digits."
  }
}

variable "region" {
  description = "The cluster's region."
  type        = string
  nullable    = false
}

variable "cluster_name" {
  description = "The cluster's name. A new one would replace the cluster, so the plan refuses it."
  type        = string
  nullable    = false
}

variable "kubernetes_version" {
  description = "The version of the control plane and the nodes, such as 1.35."
  type        = string
  nullable    = false
}

variable "subnet_ids" {
  description = "The subnets of the cluster and its nodes."
  type        = list(string)
  nullable    = false

  validation {
    condition     = length(var.subnet_ids) >= 2
    error_message = "EKS needs subnets in two availability zones or more."
  }
}

variable "api_allowed_cidrs" {
  description = "The addresses outside the VPC that may reach the API server."
  type        = set(string)
  nullable    = false

  validation {
    condition     = length(var.api_allowed_cidrs) > 0
    error_message = "api_allowed_cidrs must name an address, or EKS would let the whole internet in."
  }
}

variable "deletion_protection" {
  description = "Whether AWS refuses to delete the cluster."
  type        = bool
  nullable    = false
  default     = true
}

variable "node_count" {
  description = "How many nodes run."
  type        = number
  nullable    = false

  validation {
    condition     = var.node_count >= 1 && floor(var.node_count) == var.node_count
    error_message = "node_count must be a whole number from 1 on."
  }
}

variable "reader_role_arns" {
  description = "The roles that may read everything in the cluster, and change nothing."
  type        = set(string)
  nullable    = false
  default     = []
}

variable "admin_role_arns" {
  description = "The roles that administer the cluster. The one that creates it has no access unless it is here."
  type        = set(string)
  nullable    = false

  validation {
    condition     = length(var.admin_role_arns) > 0
    error_message = "admin_role_arns must name a role, or nobody could install a chart."
  }
}
