output "output_val" {
  description = "The number that was drawn, as read back from the file."
  value       = tonumber(data.local_file.foo.content)
}
