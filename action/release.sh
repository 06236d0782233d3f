# shellcheck shell=bash
# What the Action and the release workflow must agree on. Source it at the root of the project.

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

release_tag() {
  sed -n '/^version = /{s/.*"\(.*\)".*/v\1/p;q;}' Cargo.toml
}

# Identifies all that the binary is built from, whichever ref or archive it came by.
source_fingerprint() {
  local files
  files=$(find Cargo.toml Cargo.lock src rules docs/config.md docs/config.schema.json -type f | LC_ALL=C sort)
  { echo "$files" && tr '\n' '\0' <<<"$files" | xargs -0 cat; } | sha256
}

# Packs the binary $1, built for the target $2, into the directory $3.
package() {
  local archive=prunelint-$2.tar.gz
  tar -czf - -C "$(dirname "$1")" "$(basename "$1")" -C "$PWD" LICENSE >"$3/$archive"
  echo "$(sha256 <"$3/$archive")  $archive" >"$3/$archive.sha256"
}
