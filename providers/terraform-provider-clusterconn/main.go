// Command terraform-provider-clusterconn serves local/demo/clusterconn.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"terraform-provider-clusterconn/internal/provider"
)

var version = "dev" // set with -ldflags "-X main.version=..."

func main() {
	debug := flag.Bool("debug", false, "wait for a debugger and print TF_REATTACH_PROVIDERS")
	flag.Parse()

	opts := providerserver.ServeOpts{Address: "local/demo/clusterconn", Debug: *debug}
	if err := providerserver.Serve(context.Background(), provider.New(version), opts); err != nil {
		log.Fatal(err)
	}
}
