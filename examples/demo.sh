#!/bin/sh
# Drops one line from a copy of examples/fleet, and checks that change.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
repo=$(mktemp -d)
trap 'rm -rf "$repo"' EXIT

cp -R "$examples/fleet/." "$repo"
git -C "$repo" init -q -b main
git -C "$repo" add -A
git -C "$repo" -c user.name=demo -c user.email=demo@example.com -c commit.gpgsign=false commit -q --no-verify -m Start
grep -v database.yaml "$examples/fleet/apps/store/kustomization.yaml" > "$repo/apps/store/kustomization.yaml"

if [ -n "${PRUNELINT:-}" ]; then
  "$PRUNELINT" -C "$repo" check "$@"
else
  cargo run --manifest-path "$examples/../Cargo.toml" -- -C "$repo" check "$@"
fi
