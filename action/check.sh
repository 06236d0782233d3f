#!/usr/bin/env bash
# Turns the Action's inputs into the arguments of `prunelint ci`.
set -euo pipefail
# shellcheck source=action/release.sh
source "$GITHUB_ACTION_PATH/action/release.sh"

arguments=(ci -C "${INPUT_WORKING_DIRECTORY:-.}")

# Gives the option $1 once for each line of $2. After `=`, no value can be taken for an option.
option() {
  local value
  while read -r value; do
    if [[ -n $value ]]; then arguments+=("--$1=$value"); fi
  done <<<"$2"
}

# Whether the input $1, whose value is $2, is on.
is_on() {
  case $2 in
    true | True | TRUE) return 0 ;;
    false | False | FALSE) return 1 ;;
  esac
  echo "::error title=prunelint::the input \`$1\` must be true or false"
  echo result=error >>"$GITHUB_OUTPUT"
  exit 2
}

option config "$INPUT_CONFIG"
option allow "$INPUT_ALLOW"
option fail-on "$INPUT_FAIL_ON"
option cluster "$INPUT_CLUSTER"
option deployed "$INPUT_DEPLOYED"
option source "$INPUT_SOURCE"
option fleet "$INPUT_FLEET"
option comment-key "$INPUT_COMMENT_KEY"
option save "$INPUT_SAVE"
if is_on fetch "$INPUT_FETCH"; then arguments+=(--fetch); fi
if is_on diff "$INPUT_DIFF"; then arguments+=(--diff); fi
if ! is_on comment "$INPUT_COMMENT"; then arguments+=(--no-comment); fi

# An Actions cache cannot be changed, so its key follows its content, and a run that downloads nothing saves nothing.
name_cache() {
  [[ -d $PRUNELINT_CACHE_DIR ]] || return 0
  local content
  content=$(cd "$PRUNELINT_CACHE_DIR" && find . -type f -exec cksum {} + | LC_ALL=C sort | sha256)
  echo "cache-key=prunelint-$GITHUB_JOB-$content" >>"$GITHUB_OUTPUT"
}
if is_on cache "$INPUT_CACHE" && is_on fetch "$INPUT_FETCH"; then trap name_cache EXIT; fi

"$BINARY" "${arguments[@]}"
