# The first three only configure the provider. Ephemeral keeps them out of state and saved plans.
variable "endpoint" {
  description = "The API server's URL."
  type        = string
  nullable    = false
  ephemeral   = true

  validation {
    condition     = can(regex("^https://[^/:]", var.endpoint))
    error_message = "endpoint must be an https:// URL with a host, or the provider would pick a default one."
  }
}

variable "ca_certificate" {
  description = "The PEM certificate that verifies the API server."
  type        = string
  nullable    = false
  ephemeral   = true

  validation {
    condition     = var.ca_certificate != ""
    error_message = "ca_certificate must not be empty."
  }
}

variable "token" {
  description = "A bearer token for the API server."
  type        = string
  nullable    = false
  ephemeral   = true
  sensitive   = true

  validation {
    condition     = var.token != ""
    error_message = "token must not be empty."
  }
}

variable "cluster_exists" {
  description = "False while the three above are mocks, so that a plan opens no connection."
  type        = bool
  nullable    = false
  default     = true
}

variable "greeting" {
  description = "The text that the chart stores in its ConfigMap."
  type        = string
  nullable    = false

  validation {
    condition     = var.greeting != ""
    error_message = "greeting must not be empty."
  }
}
