package rules

import "unitguard/internal/engine"

// Facts is what is known about one command that is about to reach one unit's engine.
// A fact that cannot matter to the command is left empty.
type Facts struct {
	Run
	Module engine.Module
	// Generated maps each generated file's path to its text, without the backend.
	Generated map[string]string
	HasSource bool
	Backend   engine.Backend
	// Settings lists, for each declared variable, what sets it. The last one wins.
	Settings map[string][]Setting
	// TypedVarFiles maps each -var-file that the user typed, now or for the saved plan, to its text.
	TypedVarFiles map[string]string
	Mocks         []Mock
	// Sent holds inputs as the configuration has them, and UpstreamText every string in a dependency's outputs.
	Sent         map[string]any
	UpstreamText []string
	// Planned is the record in the saved plan that is to be applied. Unreadable says why there is none.
	Planned    *Record
	Unreadable string
	Leftovers  []Leftover
	// ErroredState is the path of a state that the engine could not write to its backend.
	ErroredState string
	// DroppedFrom is the stack file that once generated this unit and no longer declares it.
	DroppedFrom string
	// Vanished names the dependencies that have no outputs although this unit is deployed.
	Vanished []string
	State    *State
}

// Run is how the command was started.
type Run struct {
	Unit, Dir, RealDir, WorkDir string
	Command                     string
	// Args is all that reaches the engine, and OwnArgs the part that Terragrunt itself understands.
	Args, OwnArgs engine.Args
	// UserEnv is the environment that Terragrunt was started with.
	UserEnv engine.Env
	// ManyUnits means that Terragrunt orders this unit among others.
	ManyUnits bool
	// OrdersDestroy means that whatever applies this plan will know that it destroys.
	OrdersDestroy bool
	// MirrorBypassed means that Terragrunt's provider cache replaces a CLI configuration with a mirror in it.
	MirrorBypassed bool
}

// SavedPlan is the plan file that the command applies, or "".
func (r Run) SavedPlan() string {
	if r.Command != "apply" || len(r.Args.Words) < 2 {
		return ""
	}
	return r.Args.Words[len(r.Args.Words)-1]
}

// SavesPlan reports whether the command writes a plan file.
func (r Run) SavesPlan() bool { return r.Command == "plan" && r.Args.Value("out") != "" }

// Destroys reports whether the arguments ask for a teardown.
func (r Run) Destroys() bool { return r.Command == "destroy" || r.Args.On("destroy") }

// Evaluates reports whether the engine will evaluate the module.
func (r Run) Evaluates() bool { return r.Command != "init" && r.Command != "state" }

// Place is a way for a value to reach the engine.
type Place struct {
	// Source is "inputs", a file, an environment variable, "extra_arguments" or "the command line".
	Source string
	// Variable is "" for a value that is not a variable's, such as a generated file.
	Variable string
}

// Inputs is the Source of what Terragrunt's inputs attribute sets.
const Inputs = "inputs"

func (p Place) String() string {
	switch {
	case p.Source == Inputs:
		return "input " + p.Variable
	case p.Variable == "":
		return p.Source
	}
	return p.Variable + " in " + p.Source
}

// Setting is one value for a variable.
type Setting struct {
	Place
	// Value is canonical JSON. Arrived is the same before any conversion to the declared type,
	// or "" if the engine cannot read it.
	Value, Arrived string
	// Typed means that the user gave it for this one command.
	Typed bool
	// Wired means that it changes when a dependency's outputs do. It is known only where settings disagree.
	Wired bool
}

// Mock says that some of a dependency's mock outputs reach the engine.
type Mock struct {
	Dependency, Dir string
	Outputs         []string
	// Places is empty if the configuration uses the mocks in a way that could not be followed.
	Places []string
}

// State is what is known in a project that lets the guard keep track of its state.
type State struct {
	Key string
	// Store is the URL in force, and LastStore the one where this checkout last left the unit deployed.
	Store, LastStore string
	DeployedLocally  bool
	// Stored is what the store's state holds, when this checkout first meets it.
	Stored  []string
	Project Project
	Owners  []Project
	Claims  bool
	Orphans []Orphan
}

// Project holds digests of what tells a project from others, the surest first. One that is unknown is "".
type Project [3]string

// The parts of a Project.
const (
	ProjectName = iota
	FirstCommit
	Origin
)

// Orphan is deployed state whose unit is gone.
type Orphan struct{ Key, Where string }
