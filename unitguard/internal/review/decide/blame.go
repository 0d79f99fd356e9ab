package decide

// Stage says where an attempt to plan a unit has ended.
type Stage int

// The stages.
const (
	// NotTried is for a unit whose turn has not come.
	NotTried Stage = iota
	// Refused means that the review itself has found a reason against the unit.
	Refused
	// InTerragrunt is before any engine's plan: in reading the unit's files, or in a hook.
	InTerragrunt
	InInit
	InPlan
	// AfterPlan is a hook that has failed on a finished plan.
	AfterPlan
	Planned
)

// Symptoms is what was seen of an attempt's end.
type Symptoms struct {
	Stage Stage
	// IsLocked means that someone else holds the lock on its state.
	IsLocked bool
	// These faults are the unit's own.
	IsRefusedByGuard, IsInvalid, LacksVariable bool
	// IsProtected means that known values would destroy a resource which has prevent_destroy.
	IsProtected bool
	// UnknownVariable and UnknownSetting mean that such a value of the unit's is made from an output that is not final.
	UnknownVariable, UnknownSetting bool
	// UnknownOutput means that any unit above it has such an output.
	UnknownOutput bool
	HookFailed    bool
	// IsEmpty is looked at only in a teardown.
	IsEmpty bool
}

// result says what an attempt means for the unit.
type result int

const (
	hasPlan result = iota
	// mayWait is for an error that may go away once the unit's dependencies are applied.
	mayWait
	isOwnFault
	// isGone is for a unit of a teardown that has nothing left. Terragrunt cannot read it once its dependency is gone.
	isGone
)

func (s Symptoms) blame() result {
	isUnknown := s.UnknownVariable || s.UnknownSetting
	switch {
	case s.Stage == Planned:
		return hasPlan
	case s.IsEmpty && s.Stage != Refused:
		return isGone
	case s.IsLocked, s.IsRefusedByGuard, s.IsInvalid, s.LacksVariable, s.IsProtected:
		return isOwnFault
	case s.Stage == InPlan: // a plan may need more of a dependency than its outputs, such as a definition in a cluster
		return mayWait
	case s.Stage == InInit && s.UnknownSetting: // init reads no variable
		return mayWait
	case s.Stage == AfterPlan && isUnknown:
		return mayWait
	case s.Stage == InTerragrunt && (isUnknown || s.UnknownOutput || s.HookFailed):
		return mayWait
	}
	return isOwnFault
}
