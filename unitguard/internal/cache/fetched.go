package cache

import (
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"unitguard/internal/digest"
	"unitguard/internal/engine"
	"unitguard/internal/terragrunt"
)

// IsFetched reports whether a file of a module is as Terragrunt or init has fetched it.
func IsFetched(e engine.Engine, path string) bool {
	fetched := filepath.Join(Root(e.Dir), terragrunt.VersionFile)
	switch modules := filepath.Join(e.DataDir(), "modules"); {
	case strings.HasPrefix(path, modules+"/"):
		fetched = filepath.Join(modules, "modules.json")
	case !strings.HasPrefix(path, filepath.Dir(fetched)+"/") || ChangedAt(fetched).IsZero():
		return true
	}
	return !ChangedAt(path).After(ChangedAt(fetched))
}

// IsUnitsOwn reports whether a file in the cache is the copy of one in the unit's folder, which every run makes anew.
func IsUnitsOwn(unitDir, workDir, path string) bool {
	name, _ := filepath.Rel(workDir, path) // both are absolute
	own, err := digest.OfFile(filepath.Join(unitDir, name))
	if err != nil {
		return false
	}
	copied, _ := digest.OfFile(path) // one that cannot be read is no copy
	return own == copied
}

// ChangedAt is zero for a file that is missing. It is not the time of modification, which an archive can set.
func ChangedAt(path string) time.Time {
	var status unix.Stat_t
	if unix.Lstat(path, &status) != nil {
		return time.Time{}
	}
	return time.Unix(status.Ctim.Unix())
}
