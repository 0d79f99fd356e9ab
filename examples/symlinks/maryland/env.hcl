locals {
  max_val = 2000000
}
