variable "input_val" {
  description = "The number that configures the clusterconn provider and is written to the file."
  type        = number
  nullable    = false

  validation {
    condition = (
      var.input_val == floor(var.input_val) &&
      var.input_val >= -9223372036854775808 && var.input_val <= 9223372036854775807
    )
    error_message = "input_val must be a whole number from -2^63 to 2^63-1."
  }
}
