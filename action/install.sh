#!/usr/bin/env bash
# Provides the binary of the Action's own ref: the release that was built from the same source, else a new build.
set -euo pipefail

# Away from the repository under review, whose cargo and rustup settings could run its code.
cd "$GITHUB_ACTION_PATH"
# shellcheck source=action/release.sh
source action/release.sh

fail() {
  echo "::error title=prunelint::$1"
  exit 2
}

case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) target=x86_64-unknown-linux-musl ;;
  Linux-ARM64) target=aarch64-unknown-linux-musl ;;
  macOS-X64) target=x86_64-apple-darwin ;;
  macOS-ARM64) target=aarch64-apple-darwin ;;
  Windows-X64) target=x86_64-pc-windows-msvc ;;
  *) target= ;;
esac
fingerprint=$(source_fingerprint)
home=${RUNNER_TEMP//\\//}/prunelint-${fingerprint:0:16}
binary=$home/bin/prunelint
if [[ $RUNNER_OS == Windows ]]; then binary+=.exe; fi

asset() {
  curl --fail --silent --location --retry 2 --max-time 120 --output "$home/$1" \
    "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$(release_tag)/$1"
}

download() {
  local archive=prunelint-$target.tar.gz
  [[ -n $target && -n $ACTION_REPOSITORY ]] || return 1
  asset source.sha256 && [[ $(<"$home/source.sha256") == "$fingerprint" ]] || return 1
  asset "$archive" && asset "$archive.sha256" || return 1
  [[ $(sha256 <"$home/$archive") == "$(cut -d ' ' -f 1 "$home/$archive.sha256")" ]] ||
    fail "$archive does not match its checksum; run the job again"
  (cd "$home/bin" && tar -xzf "../$archive")
}

build() {
  command -v cargo >/dev/null ||
    fail "no release matches this ref of the Action, and there is no cargo to build it; use a release's tag, or install Rust"
  echo "No release matches this ref of the Action, so it is built from source. That takes some minutes."
  cargo install --locked --quiet --path . --root "$home" || fail "cannot build prunelint; the log says why"
}

mkdir -p "$home/bin"
[[ -x $binary ]] || download || build
{
  echo "binary=$binary"
  echo "cache=${PRUNELINT_CACHE_DIR:-${RUNNER_TEMP//\\//}/prunelint-cache}"
} >>"$GITHUB_OUTPUT"
