package decide

import (
	"fmt"
	"strings"
	"testing"

	"unitguard/internal/fixture"
	"unitguard/internal/review/effect"
	"unitguard/internal/review/folder"
)

func TestAFailureWaitsOnlyIfADependencyCouldCureIt(t *testing.T) {
	for symptoms, want := range map[Symptoms]folder.Status{
		{Stage: InPlan}:                                                 folder.Waiting,
		{Stage: InPlan, IsInvalid: true}:                                folder.Failed,
		{Stage: InPlan, LacksVariable: true}:                            folder.Failed,
		{Stage: InPlan, IsProtected: true}:                              folder.Failed,
		{Stage: InPlan, IsLocked: true}:                                 folder.Failed,
		{Stage: InInit}:                                                 folder.Failed,
		{Stage: InInit, UnknownVariable: true, UnknownOutput: true}:     folder.Failed,
		{Stage: InInit, UnknownSetting: true}:                           folder.Waiting,
		{Stage: InTerragrunt}:                                           folder.Failed,
		{Stage: InTerragrunt, UnknownVariable: true}:                    folder.Waiting,
		{Stage: InTerragrunt, UnknownSetting: true}:                     folder.Waiting,
		{Stage: InTerragrunt, UnknownOutput: true}:                      folder.Waiting,
		{Stage: InTerragrunt, HookFailed: true}:                         folder.Waiting,
		{Stage: InTerragrunt, HookFailed: true, IsRefusedByGuard: true}: folder.Failed,
		{Stage: InTerragrunt, UnknownOutput: true, LacksVariable: true}: folder.Failed,
		{Stage: AfterPlan, UnknownOutput: true}:                         folder.Failed,
		{Stage: AfterPlan, UnknownVariable: true}:                       folder.Waiting,
		{Stage: Refused, UnknownVariable: true}:                         folder.Failed,
		{Stage: NotTried}:                                               folder.Failed,
		{Stage: InTerragrunt, IsEmpty: true}:                            folder.Unchanged,
		{Stage: Refused, IsEmpty: true}:                                 folder.Failed,
	} {
		r := tell(first(plan("a", "update"), failed("b", reads("a"), symptoms)))
		fixture.Equal(t, fmt.Sprintf("%+v", symptoms), r.Unit("b").Status, want)
	}
}

func TestNoPlanDestroysWhatAnotherImports(t *testing.T) {
	named := []effect.Object{{Address: "r.a", Type: "r", ID: "a"}}
	other, policy := []effect.Object{{Type: "r", ID: "b"}}, []effect.Object{{Type: "r_policy", ID: "a"}}
	destroys := func(objects []effect.Object) option { return func(a *Attempt) { a.Transfers.Destroyed = objects } }
	imports := func(objects []effect.Object) option { return func(a *Attempt) { a.Transfers.Imported = objects } }
	waives := func(a *Attempt) { a.Transfers.AllowsMovedUnit = true }
	unseen := failed("new", reads("old"), blocked)
	unseen.Transfers.MayImport = true
	later := first(plan("new", "update", withNewOutput, imports(named)), plan("old", "update", reading("new")))
	for name, c := range map[string]struct {
		story several
		want  string
	}{
		"another object":    {several{first(plan("old", "delete", destroys(named)), plan("new", "update", imports(other)))}, ""},
		"the same id":       {several{first(plan("old", "delete", destroys(named)), plan("new", "update", imports(named)))}, "`removed` block"},
		"that, overruled":   {several{first(plan("old", "delete", destroys(named)), plan("new", "update", imports(named), waives))}, ""},
		"by the other unit": {several{first(plan("old", "delete", destroys(named), waives), plan("new", "update", imports(named)))}, ""},
		"another type":      {several{first(plan("old", "delete", destroys(named)), plan("new", "update", imports(policy)))}, ""},
		"a removed unit":    {several{first(plan("old", "delete", destroys(named), removed), plan("new", "update", imports(named)))}, "state rm"},
		"its own import":    {several{first(plan("old", "delete", destroys(named), imports(named)))}, ""},
		"with no preview":   {several{first(plan("old", "delete", destroys(named)), unseen)}, "no preview to show what it imports"},
		"nothing destroyed": {several{first(plan("old", "update"), unseen)}, ""},
		"in a later round":  {several{later, applied("new"), round(plan("old", "delete", destroys(named)))}, "and new imports"},
	} {
		old := tell(c.story...).Unit("old")
		fixture.Equal(t, name+" fails", old.Is(folder.Failed), c.want != "")
		fixture.Equal(t, name+": "+old.Error, strings.Contains(old.Error, c.want), true)
	}
}
