package changes

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/dataflow"
	"unitguard/internal/estate"
	"unitguard/internal/lazy"
	"unitguard/internal/trace"
	"unitguard/internal/unitconfig"
)

// command is a hook, a run_cmd or a provisioner.
type command struct {
	// texts has all that is known of its arguments and its working folder, and inputs the variables that it uses.
	texts, inputs []string
}

// scripts lists the files that the unit's commands name, and those beside each script. modules has the unit's folders.
func (x *Index) scripts(config *unitconfig.Unit, modules []string) (paths []string) {
	commands := []command{{texts: textsIn(config.Commands...)}}
	for _, hook := range config.All("before_hook", "after_hook", "error_hook") {
		if hook.Name != "unitguard" {
			commands = append(commands, command{texts: textsIn(hook.Get("working_dir"), hook.Get("execute"))})
		}
	}
	for _, dir := range modules {
		commands = append(commands, x.provisioners(dir)...)
	}
	for _, c := range commands {
		texts := slices.Clone(c.texts)
		for _, name := range c.inputs {
			texts = append(texts, textsIn(trace.Or(trace.Attributes(config.Inputs)[name]))...)
		}
		for _, file := range x.filesIn(texts, config.Dir, config.Module()) {
			paths = append(paths, x.withNeighbours(file)...)
		}
	}
	return paths
}

func textsIn(values ...cty.Value) (texts []string) {
	trace.Leaves(cty.TupleVal(values), func(_ []string, leaf cty.Value) {
		if text, isKnown := trace.Text(leaf); isKnown {
			texts = append(texts, text)
		}
	})
	return texts
}

var word = lazy.Regexp(`[^\s"'=;&|()<>{}]+`)

// filesIn follows each word from the folders that a command starts in, and from those that it names, as for a cd.
// A path that is left over after an unknown start, such as a variable of the shell, may start at the repository's top.
func (x *Index) filesIn(texts []string, starts ...string) (files []string) {
	var words []string
	for _, text := range texts {
		words = slices.Concat(words, []string{text}, word().FindAllString(text, -1))
	}
	kindOf := func(path string) os.FileMode {
		if info, err := os.Stat(path); err == nil && estate.Within(x.root, path) {
			return info.Mode().Type()
		}
		return os.ModeIrregular
	}
	dirs := slices.Clone(starts)
	for _, w := range words {
		for _, start := range starts {
			if dir := unitconfig.Abs(start, w); kindOf(dir).IsDir() && !slices.Contains(dirs, dir) {
				dirs = append(dirs, dir)
			}
		}
	}
	for _, w := range words {
		candidates := []string{w}
		if strings.HasPrefix(w, "/") {
			candidates = append(candidates, x.root+w)
		}
		for _, dir := range dirs {
			candidates = append(candidates, filepath.Join(dir, w))
		}
		for _, path := range candidates {
			if filepath.IsAbs(path) && kindOf(path).IsRegular() {
				files = append(files, filepath.Clean(path))
			}
		}
	}
	return files
}

// withNeighbours takes the files beside a script too, since it may import them.
func (x *Index) withNeighbours(file string) []string {
	files, dir := []string{file}, filepath.Dir(file)
	if dir == x.root || !IsScript(file) {
		return files
	}
	entries, _ := os.ReadDir(dir) // the script was found there
	for _, entry := range entries {
		if entry.Type().IsRegular() {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files
}

// provisioners reads those of the module in dir, with the locals that they use. A data source may run a program too.
func (x *Index) provisioners(dir string) []command {
	if found, isRead := x.commands[dir]; isRead {
		return found
	}
	var bodies []hclsyntax.Node
	locals := map[string]*hclsyntax.Attribute{}
	dataflow.EachModuleFile(dir, func(_ string, file *hclsyntax.Body) {
		for _, block := range file.Blocks {
			if block.Type == "locals" {
				maps.Copy(locals, block.Body.Attributes)
			} else if block.Type == "data" && slices.Index(block.Labels, "external") == 0 {
				bodies = append(bodies, block.Body)
			}
			for _, inner := range block.Body.Blocks {
				if inner.Type == "provisioner" {
					bodies = append(bodies, inner.Body)
				}
			}
		}
	})
	var found []command
	for _, body := range bodies {
		c := command{texts: []string{dir}}
		c.add(body, maps.Clone(locals))
		found = append(found, c)
	}
	x.commands[dir] = found
	return found
}

// add takes each local out of the map as it follows it.
func (c *command) add(code hclsyntax.Node, locals map[string]*hclsyntax.Attribute) {
	_ = hclsyntax.VisitAll(code, func(node hclsyntax.Node) hcl.Diagnostics {
		switch node := node.(type) {
		case *hclsyntax.LiteralValueExpr:
			c.texts = append(c.texts, textsIn(node.Val)...)
		case *hclsyntax.ScopeTraversalExpr:
			names := append(dataflow.Names(node.Traversal), "")
			if local := locals[names[1]]; names[0] == "local" && local != nil {
				delete(locals, names[1])
				c.add(local, locals)
			} else if names[0] == "var" {
				c.inputs = append(c.inputs, names[1])
			}
		}
		return nil
	})
}
