package guard

// Only a warning: the dependency may be new, or destroyed on purpose.
var lostUpstream = Rule{
	Name: "lost_upstream", Severity: Warns, Commands: []string{"plan"},
	Reason: "A deployed unit is planned from a mock, so its dependency's state may be lost.",
	Remedy: "If the dependency was deployed too, restore its state before you apply.",
	Check:  checkUpstreams,
}

func checkUpstreams(run *Run) (findings []Finding, err error) {
	allPassed, err := run.LikeMocks()
	if len(allPassed) == 0 { // so an ordinary plan reads no state
		return nil, err
	}
	if destroys, err := run.Destroys(); destroys || err != nil {
		return nil, err
	}
	stored, err := run.ReadState().Contents()
	if err != nil || len(stored.Blocks) == 0 {
		return nil, err
	}
	declares, _ := run.Declares() // LikeMocks has read the module
	mocks, err := run.Config.Mocks(declares)
	for _, mock := range mocks {
		if !mock.Unread && !run.Config.HasOutputs(mock.Dir) {
			findings = append(findings, found(
				"If "+mock.Dependency+" was deployed too, its state is lost: restore it before you apply.",
				"this unit is deployed, but its dependency %s has no outputs, so this plan is made from a mock",
				mock.Dependency)...)
		}
	}
	return findings, err
}
