resource "random_integer" "foo" {
  min = 1
  max = var.max_val
}

resource "local_file" "foo" {
  filename        = "${path.module}/value.txt"
  content         = random_integer.foo.result
  file_permission = "0644"
}

# Reading the file back holds the output until the thing it names exists.
data "local_file" "foo" {
  filename = local_file.foo.filename
}
