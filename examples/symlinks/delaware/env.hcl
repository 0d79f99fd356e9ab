locals {
  max_val = 1000000
}
