#!/bin/sh
# Destroys the example, from whatever condition a crash has left it in.
. scripts/lib.sh
example=examples/kubernetes

# A run that was killed while the servers started has left their folder, and no state.
has_servers=$(find .state/$example/cluster -name id 2>/dev/null || true)
deployed $example >/dev/null || [ -n "$has_servers" ] || exit 0
make --no-print-directory kubernetes-tools

# The apply takes such servers over, and restarts dead ones: nothing can be uninstalled from those.
revive() { run_all $example init && run_all $example/cluster apply; }
[ -z "$has_servers" ] || step "Checking the cluster" revive
step "Destroying $example/" tear_down $example
