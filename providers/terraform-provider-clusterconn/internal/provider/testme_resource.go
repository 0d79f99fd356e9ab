package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

var (
	_ resource.ResourceWithConfigure  = &testme{}
	_ resource.ResourceWithModifyPlan = &testme{}
)

// testme exists because an engine configures only the providers that something
// uses. It lives in state alone, so there is nothing to read or delete.
type testme struct {
	ID       string      `tfsdk:"id"`
	InputVal types.Int64 `tfsdk:"input_val"`
}

func (*testme) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_testme"
}

func (*testme) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		Description: "Records the value that the provider was configured with.",
		Attributes: map[string]schema.Attribute{
			"id":        schema.StringAttribute{Computed: true, Description: `Always "testme".`},
			"input_val": schema.Int64Attribute{Computed: true, Description: "The provider's input_val."},
		},
	}
}

func (r *testme) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	if value, configured := req.ProviderData.(types.Int64); configured {
		*r = testme{ID: "testme", InputVal: value}
	}
}

// ModifyPlan shows a new provider value as a change. With no argument of its
// own to differ, the resource would otherwise keep its first value for ever.
func (r *testme) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if !req.Plan.Raw.IsNull() {
		resp.Diagnostics.Append(resp.Plan.Set(ctx, r)...)
	}
}

func (r *testme) Create(ctx context.Context, _ resource.CreateRequest, resp *resource.CreateResponse) {
	resp.Diagnostics.Append(resp.State.Set(ctx, r)...)
}

func (r *testme) Update(ctx context.Context, _ resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.Diagnostics.Append(resp.State.Set(ctx, r)...)
}

func (*testme) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (*testme) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
