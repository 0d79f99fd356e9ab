#!/bin/sh
# Destroys infrastructure/, and fails if anything is still deployed after that.
. scripts/lib.sh

rm -f .state/.orphans
step "Destroying infrastructure/" tear_down infrastructure

# The guard lists the state whose unit is gone, which may be in a store.
if deployed "" || [ -s .state/.orphans ]; then
  fail "That state is still deployed, but its unit was renamed or is unknown to make. See docs/state.md."
fi
