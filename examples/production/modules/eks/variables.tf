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
  description = "The cluster's name. A new one replaces the cluster."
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
  description = "The roles that administer the cluster. Leave out the one that creates it, which does so already."
  type        = set(string)
  nullable    = false
  default     = []
}
