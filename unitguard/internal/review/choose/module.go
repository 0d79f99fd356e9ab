package choose

import (
	"maps"
	"slices"

	"unitguard/internal/engine"
	"unitguard/internal/estate"
	"unitguard/internal/trace"
)

// LocalModule reads what can be seen of the module of a unit that is not planned.
func LocalModule(u *estate.Unit) (module engine.Module) {
	module.Variables = map[string]engine.Variable{}
	for _, dir := range slices.Compact([]string{u.Config.Module(), u.Dir}) {
		part, _ := engine.ReadModule(dir, engine.AnyEngine) // a remote one is not on this disk
		module.Imports = module.Imports || part.Imports
		maps.Copy(module.Variables, part.Variables)
	}
	files, _ := u.Config.Generated()
	for _, file := range files {
		text, _ := trace.Text(file.Contents)
		module.Imports = module.Imports || engine.ParseModuleFile(file.Path, []byte(text)).Imports
	}
	return module
}
