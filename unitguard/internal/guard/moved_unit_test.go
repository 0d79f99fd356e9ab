package guard

import (
	"strings"
	"testing"

	"unitguard/internal/fixture"
)

func TestMovedUnit(t *testing.T) {
	const old, refusal = ".state/live/old/terraform.tfstate", "may be live/old in a new folder"
	moved := func(pattern string) change {
		return all(remove(old), backend("local", "ROOT/"+strings.ReplaceAll(pattern, "*", "app")),
			file(strings.ReplaceAll(pattern, "*", "old"), deployedState))
	}
	inBlue := func(unit string) change { return file(".state/live/"+unit+"/blue/terraform.tfstate", deployedState) }
	blue := all(remove(old), inBlue("old"), sets("TF_WORKSPACE", "blue"), file(download+".terraform/terraform.tfstate",
		`{"backend": {"type": "local",
			"config": {"path": "ROOT/.state/live/app/terraform.tfstate", "workspace_dir": "ROOT/.state/live/app"}}}`))
	says := func(blocks string) change { return file("live/removed-units.hcl", fixture.HCL(blocks)) }
	quiet := exported("UNITGUARD_REVIEW", "since") // no warning of the orphan
	check(
		t,
		movedUnit,
		all(quiet, file(old, deployedState)),
		row{"renamed", asIs, refusal},
		row{"a destroy, which would find nothing", typed("destroy"), refusal},
		row{"one file for each unit", moved("states/live/*.tfstate"), refusal},
		row{"in the unit's folder", moved("live/*/terraform.tfstate"), refusal},
		row{"a backend in a lower include", moved("live/.state/*/terraform.tfstate"), "may be old in"},
		row{"encrypted", file(old, `{"encrypted_data": "x"}`), refusal},
		row{"unrelated", file(old, strings.ReplaceAll(deployedState, "helm_release", "aws_vpc")), ""},
		row{"the author has left it alone", says(`removed {;from = "old";destroy = false;}`), ""},
		row{"the author speaks of another", says(`removed {;from = "older";destroy = false;}`), refusal},
		row{"a second unit of one module", file("live/old/terragrunt.hcl", ""), ""},
		row{"the state was copied", file(".state/live/app/terraform.tfstate", deployedState), ""},
		row{"renamed, in a workspace", blue, refusal},
		row{"deployed in its workspace, beside a removed unit", all(blue, inBlue("app")), ""},
		row{"the move itself", typed("state push old"), ""},
		row{"another unit's workspace", all(remove(old), backend("local", "ROOT/states/live/app.tfstate"),
			file("states/live/net/prod/terraform.tfstate", deployedState)), ""},
	)
}
