package guard

import (
	"strings"
	"testing"
)

func TestMovedUnit(t *testing.T) {
	const old, refusal = ".state/live/old/terraform.tfstate", "looks like live/old in a new folder"
	moved := func(pattern string) change {
		return all(remove(old), backend("local", "ROOT/"+strings.ReplaceAll(pattern, "*", "app")),
			file(strings.ReplaceAll(pattern, "*", "old"), deployedState))
	}
	inBlue := func(unit string) change { return file(".state/live/"+unit+"/blue/terraform.tfstate", deployedState) }
	blue := all(remove(old), inBlue("old"), sets("TF_WORKSPACE", "blue"), file(download+".terraform/terraform.tfstate",
		`{"backend": {"type": "local",
			"config": {"path": "ROOT/.state/live/app/terraform.tfstate", "workspace_dir": "ROOT/.state/live/app"}}}`))
	copiedFor := func(name string) change {
		return all(file(".state/live/other/terraform.tfstate", deployedState), file(name, ""))
	}
	quiet := exported("UNITGUARD_REVIEW", "since") // no warning of the orphan
	check(t, movedUnit, all(quiet, file(old, deployedState)),
		row{"renamed", asIs, refusal},
		row{"a destroy, which would find nothing", typed("destroy"), refusal},
		row{"one file for each unit", moved("states/live/*.tfstate"), refusal},
		row{"in the unit's folder", moved("live/*/terraform.tfstate"), refusal},
		row{"a backend in a lower include", moved("live/.state/*/terraform.tfstate"), "looks like old in"},
		row{"encrypted", file(old, `{"encrypted_data": "x"}`), "may be live/old in a new folder"},
		row{"unrelated", file(old, strings.ReplaceAll(deployedState, "helm_release", "aws_vpc")), ""},
		row{"a second unit of one module", file("live/old/terragrunt.hcl", ""), ""},
		row{"the state was copied", file(".state/live/app/terraform.tfstate", deployedState), ""},
		row{"the state was copied for another unit", copiedFor("live/other/terragrunt.hcl"), ""},
		row{"the state was copied for no unit", copiedFor("live/README.md"), refusal},
		row{"another unit has equal objects", all(copiedFor("live/other/terragrunt.hcl"),
			file(old, `{"lineage": "old", `+deployedState[1:])), refusal},
		row{"renamed, in a workspace", blue, refusal},
		row{"deployed in its workspace, beside a removed unit", all(blue, inBlue("app")), ""},
		row{"the move itself", typed("state push old"), ""},
		row{"another unit's workspace", all(remove(old), backend("local", "ROOT/states/live/app.tfstate"),
			file("states/live/net/prod/terraform.tfstate", deployedState)), ""},
	)
}
