#!/bin/sh
# build.sh NAME: builds a provider into .mirror/, or unitguard into .tools/, if its source has changed.
. scripts/lib.sh
name=$1 version=0.1.0
unset GOOS GOARCH

if [ "$name" = unitguard ]; then
  source=unitguard binary=.tools/bin/unitguard stamp=.tools/unitguard.built
else
  source=providers/terraform-provider-$name stamp=.mirror/.$name.built
  binary=.mirror/local/demo/$name/$version/$(go env GOOS)_$(go env GOARCH)/terraform-provider-${name}_v$version
fi

sum=$({ go version && find "$source" \( -name '*.go' -o -name 'go.*' \) -exec cksum {} + | sort; } | cksum)
[ ! -e "$binary" ] || [ "$sum" != "$(cat "$stamp" 2>/dev/null)" ] || exit 0

step "Building $name" go build -C "$source" -ldflags "-s -w -X main.version=$version" -o "$PWD/$binary"
[ "$name" = unitguard ] || drop_locks
# Caches from before unitguard hold these, and the engine would warn of one.
find_generated -path '*/.terragrunt-cache/*' -name 'inputs_checksum.*' -exec rm {} +
echo "$sum" >"$stamp"
