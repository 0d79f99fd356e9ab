// Command terraform-provider-localkube serves local/demo/localkube.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"terraform-provider-localkube/internal/provider"
)

var version = "dev" // set with -ldflags "-X main.version=..."

func main() {
	debug := flag.Bool("debug", false, "wait for a debugger and print TF_REATTACH_PROVIDERS")
	flag.Parse()

	opts := providerserver.ServeOpts{Address: "local/demo/localkube", Debug: *debug}
	if err := providerserver.Serve(context.Background(), provider.New(version), opts); err != nil {
		log.Fatal(err)
	}
}
