output "revision" {
  description = "The release's revision: 1 after the install, and one more for each upgrade."
  value       = helm_release.hello.metadata.revision
}
