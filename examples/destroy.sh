#!/bin/sh
# Destroys the examples that may be deployed, so that an unused one costs nothing.
. scripts/lib.sh

# Only local state can be read without Terragrunt, so with any other backend each example is destroyed.
may_be_deployed() { ! grep -q 'backend *= *"local"' root.hcl || deployed "$1" >/dev/null; }

for example in stacks symlinks autoinclude; do
  [ -d "examples/$example" ] || continue
  may_be_deployed "examples/$example" || continue
  scripts/build.sh --if-missing clusterconn unitguard
  [ $example != autoinclude ] || export TG_EXPERIMENT=stack-dependencies
  step "Destroying examples/$example/" tear_down "examples/$example"
done
