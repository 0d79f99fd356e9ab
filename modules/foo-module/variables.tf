variable "max_val" {
  description = "The largest number that may be drawn. Changing it draws again."
  type        = number
  nullable    = false

  validation {
    condition     = var.max_val == floor(var.max_val) && var.max_val >= 1 && var.max_val <= 9223372036854775807
    error_message = "max_val must be a whole number from 1 to 2^63-1."
  }
}
