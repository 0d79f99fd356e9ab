package changes

import (
	"bytes"
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"unitguard/internal/digest"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/git"
	"unitguard/internal/state"
	"unitguard/internal/terragrunt"
)

// Files is the files that people write in a repository, as they are at one moment. It reads each once.
type Files struct {
	index *Index
	skip  string
	// isTracked has an entry for each file that git does not ignore. It is nil outside git.
	isTracked map[string]bool

	below   map[string][]string
	digests map[string]string
}

// Files leaves out the folder skip.
func (x *Index) Files(ctx context.Context, skip string) *Files {
	f := &Files{
		index: x, skip: skip, below: map[string][]string{}, digests: map[string]string{},
	}
	entries, err := git.List(ctx, x.root, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
	if err == nil {
		f.isTracked = map[string]bool{}
	}
	for _, entry := range entries {
		path := filepath.Join(x.root, entry[len("? "):])
		f.isTracked[path] = entry[0] != '?'
	}
	return f
}

// ReadBy lists those that the unit reads. The data that git does not track is apart: it may be a log, a secret, or
// what a run has written, and so differs between checkouts of one commit.
func (f *Files) ReadBy(u *estate.Unit) (counted, untracked []string) {
	for _, path := range f.inReach(u) {
		if f.isTracked[path] || IsWrittenByPeople(path) || IsScript(path) {
			counted = append(counted, path)
		} else {
			untracked = append(untracked, path)
		}
	}
	return counted, untracked
}

// CodeOf lists the HCL, the engine's code and the var files that any of the units reads.
func (f *Files) CodeOf(units []*estate.Unit) (paths []string) {
	for _, u := range units {
		paths = append(paths, slices.DeleteFunc(f.inReach(u), func(path string) bool { return !IsWrittenByPeople(path) })...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (f *Files) inReach(u *estate.Unit) (paths []string) {
	for _, path := range f.index.of(u).paths {
		if _, isWalked := f.below[path]; !isWalked && estate.Within(f.index.root, path) {
			f.below[path] = nil
			walk(path, func(file string, kind fs.FileMode) {
				if kind.IsRegular() && f.counts(file) {
					f.below[path] = append(f.below[path], file)
				}
			})
		}
		paths = append(paths, f.below[path]...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// counts leaves out documents, states, and what git ignores.
func (f *Files) counts(path string) bool {
	name, _ := filepath.Rel(f.index.root, path) // one holds the other
	_, isListed := f.isTracked[path]
	if f.isTracked == nil {
		isListed = !strings.Contains("/"+name, "/.")
	}
	switch {
	case !isListed || isGenerated(name) || terragrunt.InDownload(path) || estate.Within(f.skip, path):
		return false
	case filepath.Base(path) == estate.RemovalsFile || filepath.Ext(path) == ".md":
		return false
	}
	return isCode(path) || !state.IsFile(path)
}

// IsWrittenByPeople reports whether a file is code that no run is expected to write.
func IsWrittenByPeople(path string) bool {
	return isCode(path) && filepath.Base(path) != engine.LockFile
}

// IsScript goes by a file's name or its first line, since a resource may make any file executable.
func IsScript(path string) bool {
	if slices.Contains([]string{".sh", ".bash", ".py", ".rb", ".pl", ".js", ".ps1"}, filepath.Ext(path)) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	start := make([]byte, len("#!"))
	_, _ = file.Read(start) // an empty file is no script
	return string(start) == "#!"
}

// Digests maps the paths, from dir, to their digests. The values of the sensitive variables are left out.
func (f *Files) Digests(dir string, paths, sensitive []string) map[string]string {
	digests := map[string]string{}
	for _, path := range paths {
		key := strings.Join(append([]string{path}, sensitive...), "\x00")
		if f.digests[key] == "" {
			text, _ := os.ReadFile(path) // one that cannot be read counts as empty
			f.digests[key] = digest.Short(essence(path, text, sensitive))
		}
		name, _ := filepath.Rel(dir, path) // both are absolute
		digests[name] = f.digests[key]
	}
	return digests
}

// Digest is blind to the comments and the layout of HCL, to line ends, and to where the checkout is.
func Digest(root, path string, sensitive []string) string {
	text, _ := os.ReadFile(path) // one that cannot be read counts as empty
	return digest.Short(essence(path, bytes.ReplaceAll(text, []byte(root+"/"), nil), sensitive))
}

// essence drops the plain text that is assigned to a sensitive variable, so that no digest helps to guess it.
func essence(path string, text []byte, sensitive []string) (kept []byte) {
	switch {
	case filepath.Base(path) == engine.LockFile:
		return []byte(engine.LockedVersions(text))
	case strings.HasSuffix(path, ".tfvars.json") && len(sensitive) > 0:
		values := map[string]json.RawMessage{}
		_ = json.Unmarshal(text, &values) // the engine reports a file that is no object
		maps.DeleteFunc(values, func(name string, _ json.RawMessage) bool { return slices.Contains(sensitive, name) })
		kept, _ = json.Marshal(values)
		return kept
	case !isCode(path) || filepath.Ext(path) == ".json":
		return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	}
	tokens := engine.Essence(path, text)
	for i, token := range tokens {
		if !isSensitiveValue(tokens[:i+1], sensitive) {
			kept = append(append(kept, token.Bytes...), 0)
		}
	}
	return kept
}

// isSensitiveValue reports whether the last token is the text in NAME = "TEXT", or the number in NAME = NUMBER.
func isSensitiveValue(tokens hclsyntax.Tokens, sensitive []string) bool {
	end := len(tokens) - 1
	for end > 0 && tokens[end].Type == hclsyntax.TokenQuotedLit {
		end--
	}
	isValue := end < len(tokens)-1 && tokens[end].Type == hclsyntax.TokenOQuote ||
		tokens[end].Type == hclsyntax.TokenNumberLit
	return isValue && end >= 2 && tokens[end-1].Type == hclsyntax.TokenEqual &&
		slices.Contains(sensitive, string(tokens[end-2].Bytes))
}
