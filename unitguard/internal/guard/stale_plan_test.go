package guard

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/zclconf/go-cty/cty"

	"unitguard/internal/digest"
	"unitguard/internal/engine"
	"unitguard/internal/fixture"
)

// savedPlan makes a plan with those arguments, and turns the scene into its apply.
func savedPlan(arguments string) change {
	return all(typed("plan -out=ROOT/plan "+arguments), passes, func(s *scene) {
		plan := fixture.Plan{
			Made: time.Now(), Destroys: strings.Contains(arguments, "-destroy"), Backend: "local",
			Settings:  map[string]cty.Value{"path": cty.StringVal(s.path(".state/live/app/terraform.tfstate"))},
			Variables: map[string]cty.Value{}, Files: fixture.Files{"main.tf": s.read(download + "main.tf")},
		}
		settings := strings.Fields(arguments)
		for _, env := range []engine.Env{s.users, s.unitsEnv} { // a later setting wins
			settings = append(env.List(), settings...)
		}
		for _, setting := range settings {
			name, value, _ := strings.Cut(setting, "=")
			plan.Variables[strings.TrimPrefix(name, "TF_VAR_")] = cty.StringVal(value)
		}
		must(s.t, os.WriteFile(s.path("plan"), []byte(plan.Bytes(s.t)), 0o600))
	}, typed("apply ROOT/plan"))
}

const planNote = "live/app/.terragrunt-cache/a/.unitguard-plan-b"

func TestStalePlan(t *testing.T) {
	changed, moved, elsewhere := sets("TF_VAR_size", "2"), backend("local", "/other/state"), remove(planNote)
	withoutNote := all(elsewhere, remove("plan.unitguard"), typed("apply -var typed=1 ROOT/plan"))
	unset, wired := func(s *scene) { delete(s.unitsEnv, "TF_VAR_size") }, edit(`"one"`, "dependency.net.outputs.host")
	ofLastRelease := file(planNote, `{"Made": "2020-01-01T00:00:00Z", "Typed": ["typed"], "Salt": "s",
		"Files": {"a.txt": "`+digest.Short("sone")+`"}}`)
	fromVarFile := all(file(download+"prod.tfvars", "typed = 1"), savedPlan("-var-file=prod.tfvars"))
	start := all(
		declares("token", "ephemeral = true"), declares("typed", ""), declares("new", ""), sets("TF_VAR_token", "first"),
		generates("a.txt", "overwrite", `"one"`), file(download+"a.txt", "one"), savedPlan("-var typed=1"))
	check(
		t,
		stalePlan,
		start,
		row{"the same", asIs, ""},
		row{"the same, in another checkout", elsewhere, ""},
		row{"another value", changed, "input size changed"},
		row{"another value, in another checkout", all(changed, elsewhere), "input size changed"},
		row{"the same, with no note", withoutNote, ""},
		row{"another value, with no note", all(changed, withoutNote), "input size changed"},
		row{"unset, in another checkout", all(unset, elsewhere), "input size changed"},
		row{"unset, with no note", all(unset, withoutNote), "carry the file plan.unitguard"},
		row{"a note of the last release", all(remove("plan.unitguard"), ofLastRelease), ""},
		row{
			"a file that such a note has",
			all(remove("plan.unitguard"), ofLastRelease, file(download+"a.txt", "two")),
			"a.txt",
		},
		row{"a var file with a new comment", all(fromVarFile, file(download+"prod.tfvars", "typed = 1 # why")), ""},
		row{"a var file that stayed in the plan's job", all(fromVarFile, remove(download+"prod.tfvars")), ""},
		row{"an edited var file", all(fromVarFile, file(download+"prod.tfvars", "typed = 2")), "var file prod.tfvars"},
		row{"another source", file(download+"terraform.tfvars", "size = 1.0"), ""},
		row{"unset", unset, "input size changed"},
		row{"newly set", sets("TF_VAR_new", "1"), "input new changed"},
		row{"ephemeral", sets("TF_VAR_token", "second"), ""},
		row{"undeclared", exported("TF_VAR_job", "2"), ""},
		row{"typed over an input", sets("TF_VAR_typed", "2"), ""},
		row{"typed again", typed("apply -var typed=1 ROOT/plan"), ""},
		row{"typed otherwise", typed("apply -var typed=2 ROOT/plan"), "input typed changed"},
		row{"a generated file", file(download+"a.txt", "two"), "generated file a.txt"},
		row{"one less", remove(download + "a.txt"), "generated file a.txt"},
		row{"one more", all(generates("b.tf", "overwrite", `""`), file(download+"b.tf", "")), "generated file b.tf"},
		row{"one from a dependency, in another checkout", all(wired, elsewhere), ""},
		row{"one from a dependency, with no note", all(wired, withoutNote), "does not show whether generated file a.txt"},
		row{"another backend", backend("s3", ""), "the backend changed"},
		row{"another state file", moved, "the backend changed"},
		row{"another workspace", sets("TF_WORKSPACE", "blue"), "the workspace changed"},
		row{"sent to that file", all(moved, typed("apply -state=/other/state ROOT/plan")), ""},
		row{"named like a setting", all(changed, typed("apply env=prod"), func(s *scene) {
			must(s.t, os.Rename(s.path("plan"), s.path(download+"env=prod")))
		}), "input size changed"},
		row{"named in extra_arguments", all(changed, typed("apply"), extra("apply", `arguments = ["ROOT/plan"]`)), "size"},
		row{"in a review, which checks for itself", all(changed, sets("UNITGUARD_REVIEW", "1")), ""},
		row{"no plan", file("plan", "text"), "cannot"},
	)
}

func TestSavingAPlanWritesNothingIntoTheModule(t *testing.T) {
	s := newScene(t)
	before, err := os.ReadDir(s.path(download))
	must(t, err)
	all(file(download+"unitguard_record.tf", ""), file(download+".unitguard-files", "{}"), savedPlan(""))(s)
	after, err := os.ReadDir(s.path(download))
	must(t, err)
	fixture.Equal(t, "the module's files", fmt.Sprint(after), fmt.Sprint(before))
	note := s.read("plan.unitguard")
	fixture.Equal(t, "a note is kept, with no value in it", note != "" && !strings.Contains(note, secret), true)
}
