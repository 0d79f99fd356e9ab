#!/bin/sh
# Applies infrastructure/, and shows that each foo's number reached its bar's provider.
. scripts/lib.sh

if grep -q 'before_hook "unitguard"' root.hcl && ! command -v unitguard >/dev/null; then
  fail 'unitguard/ is gone, so delete the block before_hook "unitguard" at the end of root.hcl too.'
fi

find infrastructure -name '.*' -prune -o -type l -exec test -d {} \; -print |
  sed 's/$/ is a symlink to a folder, so Terragrunt skips it. Link files, not folders./' >&2

step "Applying infrastructure/" run_all infrastructure apply

row() { printf '%-10s %-12s %-12s %s\n' "$@"; }
echo
row stack foo bar provider
for folder in infrastructure/*; do
  [ -d "$folder" ] && [ ! -L "$folder" ] || continue
  [ -d "$folder/foo" ] && [ -d "$folder/bar" ] || fail "$folder is applied, but has no foo and bar to compare."
  foo=$(ask "$folder/foo" output -raw output_val)
  bar=$(ask "$folder/bar" output -raw output_val)
  provider=$(ask "$folder/bar" state show -no-color clusterconn_testme.bar | sed -n 's/.*input_val *= //p')
  row "${folder##*/}" "$foo" "$bar" "$provider"
  if [ -z "$foo" ] || [ "$foo" != "$bar" ] || [ "$foo" != "$provider" ]; then
    fail "${folder##*/}: foo, bar and the provider do not agree"
  fi
done
