package changes

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/dataflow"
	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/lazy"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
)

// Index finds what units read. It looks at each module and folder once.
type Index struct {
	root string
	// shared holds the paths that every unit reads, such as a var file on the command line.
	shared  []string
	units   map[*estate.Unit]*reads
	modules map[string][]string
	links   map[string][]string
	// commands has those of each module's provisioners.
	commands map[string][]command
}

type reads struct {
	// paths holds files and folders, whether they exist or not.
	paths []string
	// opaque means that the unit runs a program or makes up a path, and so may read any data file.
	opaque bool
	// unreadable means that nothing can be told.
	unreadable bool
}

// NewIndex is for the units below root.
func NewIndex(root string, shared []string) *Index {
	return &Index{
		root: root, shared: shared, units: map[*estate.Unit]*reads{},
		modules: map[string][]string{}, links: map[string][]string{}, commands: map[string][]command{},
	}
}

// Touch returns the first of the files that the unit reads. sure is false if it only may read that file.
func (x *Index) Touch(u *estate.Unit, files []string) (file string, sure bool) {
	r := x.of(u)
	for _, file := range files {
		if r.has(file) || pinsTools(file, u) {
			return file, true
		}
	}
	for _, file := range files {
		if r.unreadable || r.opaque && !isCode(file) {
			return file, false
		}
	}
	return "", false
}

// toolPin matches the files of tenv, tfenv, tfswitch, asdf, mise, aqua and proto, after the folder that they are for.
var toolPin = lazy.Regexp(
	`^(.*?)/(\.(terraform|opentofu|terragrunt)-version|\.t[fg]switch(rc|\.toml)|\.tool-versions|` +
		`(\.config/)?\.?mise(\.[^/]+)?\.(toml|lock)|(\.config/)?\.?mise/config\.toml|\.?aqua\.ya?ml|\.prototools)$`,
)

// pinsTools reports whether the file gives the version of a tool in the unit's folder.
func pinsTools(file string, u *estate.Unit) bool {
	if slices.Contains(u.Estate.Terragrunt.Settings("version-manager-file-name"), filepath.Base(file)) {
		return estate.Within(filepath.Dir(file), u.Dir)
	}
	match := toolPin().FindStringSubmatch(file)
	return match != nil && estate.Within(match[1], u.Dir)
}

// Unread returns those of the files that none of the units, and none of the stack files, is known to read.
func (x *Index) Unread(units []*estate.Unit, stacks []*unitconfig.Unit, files []string) []string {
	files = slices.Clone(files)
	for _, stack := range stacks {
		r := &reads{}
		x.addStack(r, stack)
		files = slices.DeleteFunc(files, r.has)
	}
	for _, u := range units {
		if len(files) > 0 {
			files = slices.DeleteFunc(files, x.of(u).has)
		}
	}
	return files
}

// has takes a link or a submodule that has changed to stand for all that is behind it.
func (r *reads) has(file string) bool {
	return slices.ContainsFunc(
		r.paths,
		func(path string) bool { return estate.Within(path, file) || estate.Within(file, path) },
	)
}

// MayBeConfiguration reports whether Terragrunt or an engine could take a changed path for its own.
func MayBeConfiguration(path string) bool {
	info, err := os.Stat(path)
	isSubmoduleOrLink := err == nil && info.IsDir() // git lists no other folder
	return isCode(path) || strings.HasPrefix(filepath.Base(path), ".terragrunt-") || isSubmoduleOrLink
}

func (x *Index) addStack(r *reads, stack *unitconfig.Unit) {
	x.addConfig(r, &unitconfig.Unit{Dir: stack.Dir, Inputs: trace.Null, Reads: stack.Reads})
}

func isCode(path string) bool {
	isVarFile, _ := engine.IsVarFile(path)
	return isVarFile || engine.IsModuleFile(path) || filepath.Ext(strings.TrimSuffix(path, ".json")) == ".hcl"
}

func (x *Index) of(u *estate.Unit) *reads {
	if x.units[u] != nil {
		return x.units[u]
	}
	origins, _, err := u.Origins()
	r := &reads{paths: append([]string{u.Dir}, x.shared...), unreadable: u.Err != nil || err != nil}
	x.addConfig(r, u.Config)
	for _, origin := range origins {
		x.addStack(r, origin.Stack)
		r.paths = append(r.paths, origin.Template)
		r.unreadable = r.unreadable || !isPlaced(origin.Template, origin.Source)
	}
	for _, d := range u.Config.Dependencies {
		if d.OnStack() { // its file says which outputs there are
			origins, _, _ := u.Estate.Unit(d.Dir).Origins()
			for _, origin := range origins {
				r.paths = append(r.paths, origin.Stack.Files...)
			}
		}
	}
	// A source that a program gives, or that is in Terragrunt's own store, may be any module.
	source, _ := trace.Prefix(u.Config.One("terraform").Get("source"))
	r.unreadable = r.unreadable || !isPlaced(u.Config.Module(), source)
	// The unit's own files are copied over the module's, so a path in one starts from the module.
	r.paths = slices.Concat(r.paths, x.module(u.Config.Module(), u.Config.Module()), x.module(u.Dir, u.Config.Module()))
	r.paths = append(r.paths, x.scripts(u.Config, r.paths)...)

	r.paths = slices.DeleteFunc(r.paths, func(path string) bool { return path == "" })
	for i := 0; i < len(r.paths); i++ {
		for _, target := range x.targets(r.paths[i]) {
			if !slices.Contains(r.paths, target) {
				r.paths = append(r.paths, target)
			}
		}
	}
	x.units[u] = r
	return r
}

func isPlaced(local, source string) bool { return local != "" || unitconfig.IsRemote(source) }

// addConfig adds the files that Terragrunt reads, and the paths that it passes to the engine and to programs.
func (x *Index) addConfig(r *reads, config *unitconfig.Unit) {
	r.paths = append(r.paths, config.Paths...)
	r.opaque = r.opaque || len(config.Commands)+len(config.UnknownPaths) > 0
	values := append([]cty.Value{config.Inputs}, config.Commands...)
	for _, block := range config.All("extra_arguments", "before_hook", "after_hook", "generate") {
		if block.Name != "unitguard" {
			values = append(values, cty.ObjectVal(block.Values))
		}
	}
	for _, block := range config.All("extra_arguments") {
		files := cty.TupleVal([]cty.Value{block.Get("required_var_files"), block.Get("optional_var_files")})
		r.unreadable = r.unreadable || !files.IsWhollyKnown()
	}
	trace.Leaves(cty.TupleVal(values), func(_ []string, leaf cty.Value) {
		text, _ := trace.Text(leaf)
		for _, path := range x.pathsIn(text, config.Dir) {
			switch {
			case !estate.Within(path, config.Dir):
				r.paths = slices.Concat(r.paths, []string{path}, x.module(path, path))
			case path != config.Dir: // a module or a hook may read any file below a folder that holds the unit
				r.opaque = true
			}
		}
	})
}

// pathsIn finds paths in a value, in an argument such as -var-file=PATH, and between a generated file's quotes.
func (x *Index) pathsIn(text, dir string) (paths []string) {
	if !strings.Contains(text, x.root) && !strings.Contains(text, "../") {
		return nil
	}
	pieces := strings.FieldsFunc(text, func(c rune) bool { return strings.ContainsRune("\"'=\r\n", c) })
	for _, piece := range slices.Concat([]string{text}, pieces, strings.Fields(text)) {
		if estate.Within(x.root, piece) || strings.HasPrefix(strings.TrimPrefix(piece, "./"), "../") {
			paths = append(paths, unitconfig.Abs(dir, piece))
		}
	}
	return paths
}

// module lists a module's folder, and the local modules and files that its code names. Paths start from base.
func (x *Index) module(dir, base string) []string {
	key := dir + "\x00" + base
	if paths, seen := x.modules[key]; seen || dir == "" || base == "" {
		return paths
	}
	x.modules[key] = []string{dir}
	paths := []string{dir}
	dataflow.EachModuleFile(dir, func(_ string, body *hclsyntax.Body) {
		_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
			template, is := node.(*hclsyntax.TemplateExpr)
			for i := 0; is && i < len(template.Parts); i++ {
				if path := namedPath(template.Parts[i], i < len(template.Parts)-1); path != "" {
					path = filepath.Join(base, path)
					paths = append(paths, x.module(path, path)...)
				}
			}
			return nil
		})
	})
	slices.Sort(paths)
	x.modules[key] = slices.Compact(paths)
	return x.modules[key]
}

// namedPath returns the relative path in one part of a string. If more follows, only its folder is known.
func namedPath(part hclsyntax.Expression, unfinished bool) string {
	value, _ := part.Value(nil)
	text, _ := trace.Text(value)
	text = strings.TrimPrefix(text, "/") // as after ${path.module}
	if !estate.Within("..", text) && !strings.HasPrefix(text, "./") {
		return ""
	}
	if unfinished {
		return filepath.Dir(text)
	}
	return text
}

// targets lists where the links in a path, and those below it, lead.
func (x *Index) targets(path string) []string {
	if targets, seen := x.links[path]; seen || !estate.Within(x.root, path) {
		return targets
	}
	var targets []string
	follow := func(link, rest string) {
		if target, err := os.Readlink(link); err == nil {
			from, _ := filepath.EvalSymlinks(filepath.Dir(link)) // it holds the link
			targets = append(targets, filepath.Join(unitconfig.Abs(from, target), rest))
		}
	}
	for above := filepath.Dir(path); estate.Within(x.root, above) && above != x.root; above = filepath.Dir(above) {
		follow(above, strings.TrimPrefix(path, above))
	}
	walk(path, func(entry string, kind fs.FileMode) {
		if _, err := os.Stat(entry); kind == fs.ModeSymlink && (err == nil || os.IsNotExist(err)) { // and so no loop
			follow(entry, "")
		}
	})
	x.links[path] = targets
	return targets
}

// walk passes over hidden folders, which Terragrunt does not copy, and over what it cannot read.
func walk(root string, visit func(path string, kind fs.FileMode)) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		} else if err == nil {
			visit(path, entry.Type())
		}
		return nil
	})
}
