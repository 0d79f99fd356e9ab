package rules

// Through a symlink, Terragrunt loses the edge between two units and runs both at once.
func unorderedUnits(f Facts) string {
	if !f.ManyUnits || f.Dir == f.RealDir {
		return ""
	}
	return "this path goes through a symlink, so Terragrunt would not order the units. Run `cd -P .` and try again."
}
