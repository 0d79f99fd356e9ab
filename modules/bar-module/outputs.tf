output "output_val" {
  description = "input_val, as read back from the file."
  value       = tonumber(data.local_file.bar.content)
}
