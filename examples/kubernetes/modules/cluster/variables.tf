variable "directory" {
  description = "Where the cluster keeps its data and secrets, outside every cache."
  type        = string
  nullable    = false

  validation {
    condition     = startswith(var.directory, "/")
    error_message = "directory must be an absolute path."
  }
}

variable "token_version" {
  description = "Change it to rotate the token."
  type        = string
  nullable    = false

  validation {
    condition     = var.token_version != ""
    error_message = "token_version must not be empty."
  }
}
