#!/bin/sh
# Destroys the examples that may be deployed, so that an unused one costs nothing.
. scripts/lib.sh

for example in stacks symlinks autoinclude; do
  in_a_store=${SHARED_STATE_URL:-}$(find ".state/examples/$example" -name shared-url 2>/dev/null || true)
  deployed "examples/$example" >/dev/null || [ -n "$in_a_store" ] || continue
  [ $example != autoinclude ] || export TG_EXPERIMENT=stack-dependencies
  step "Destroying examples/$example/" tear_down "examples/$example"
done
