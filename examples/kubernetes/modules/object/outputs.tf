output "name" {
  description = "The Greeting's name, once it exists."
  value       = one(kubernetes_manifest.hello[*].object.metadata.name)
}
