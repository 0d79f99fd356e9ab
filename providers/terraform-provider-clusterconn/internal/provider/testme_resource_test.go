package provider

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	framework "github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
)

// The test framework also fails a step whose next plan is not empty.
func TestResourceFollowsTheProviderExactly(t *testing.T) {
	const address = "clusterconn_testme.bar"
	seeded := rand.New(rand.NewPCG(1, 2))
	action := plancheck.ResourceActionCreate
	var steps []resource.TestStep
	for _, value := range []int64{7, 0, math.MaxInt64, math.MinInt64, 1<<53 + 1, seeded.Int64(), -seeded.Int64()} {
		steps = append(steps, resource.TestStep{
			Config: config(strconv.FormatInt(value, 10)),
			ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
				plancheck.ExpectResourceAction(address, action),
				plancheck.ExpectKnownValue(address, tfjsonpath.New("input_val"), knownvalue.Int64Exact(value)),
			}},
			ConfigStateChecks: []statecheck.StateCheck{
				statecheck.ExpectKnownValue(address, tfjsonpath.New("id"), knownvalue.StringExact("testme")),
				statecheck.ExpectKnownValue(address, tfjsonpath.New("input_val"), knownvalue.Int64Exact(value)),
			},
		})
		action = plancheck.ResourceActionUpdate
	}
	onBothEngines(t, steps...)
}

func TestWrongProviderDataIsADiagnostic(t *testing.T) {
	for data, wantError := range map[any]bool{nil: false, &client{}: false, "text": true} {
		var resp framework.ConfigureResponse
		(&testmeResource{}).Configure(t.Context(), framework.ConfigureRequest{ProviderData: data}, &resp)
		if resp.Diagnostics.HasError() != wantError {
			t.Errorf("%T: %v", data, resp.Diagnostics)
		}
	}
}
