// Package provider offers a Kubernetes control plane on loopback as a resource.
package provider

import (
	"context"
	"path/filepath"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

var _ provider.Provider = localkube{}

type localkube struct{ version string }

// New returns the constructor that the plugin server takes.
func New(version string) func() provider.Provider {
	return func() provider.Provider { return localkube{version: version} }
}

func (p localkube) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "localkube", p.version
}

func (localkube) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = schema.Schema{
		Description: "Runs the etcd and kube-apiserver on PATH. No pod starts, and deleting a namespace hangs.",
		Attributes: map[string]schema.Attribute{
			// Here and not on the resource, so that state survives a move of the checkout.
			"directory": schema.StringAttribute{
				Required:    true,
				Description: "An absolute path outside every cache. Each cluster keeps its data and secrets in a folder there.",
			},
		},
	}
}

func (localkube) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	attribute := path.Root("directory")
	var directory types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, attribute, &directory)...)
	if !filepath.IsAbs(directory.ValueString()) {
		resp.Diagnostics.AddAttributeError(attribute, "directory is not an absolute path",
			"Give an absolute path that is known at plan time. A relative one would put the cluster's data in a cache.")
	}
	resp.ResourceData = directory.ValueString()
}

func (localkube) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{newClusterResource}
}

func (localkube) DataSources(context.Context) []func() datasource.DataSource { return nil }
