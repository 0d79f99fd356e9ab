package rules

import "fmt"

// Leftover is a file in the cache that an earlier run may have put there.
type Leftover struct {
	Path string
	// Proven means that Terragrunt is known to have generated or downloaded it.
	Proven bool
	// Belongs means that an empty cache would get a file of that name, with the text Should.
	Belongs      bool
	Text, Should string
}

// Repairs says how to make the cache what the configuration says. Only what Terragrunt made is touched.
func Repairs(leftovers []Leftover) (remove, rewrite []Leftover) {
	for _, file := range leftovers {
		switch {
		case file.Proven && !file.Belongs:
			remove = append(remove, file)
		case file.Proven && file.Text != file.Should:
			rewrite = append(rewrite, file)
		}
	}
	return remove, rewrite
}

func unexplainedFile(f Facts) string {
	for _, file := range f.Leftovers {
		if !file.Proven && !file.Belongs {
			return fmt.Sprintf("%s is in the cache but not in the module's source, and may be from an older version. "+
				"Delete it.", file.Path)
		}
	}
	return ""
}
