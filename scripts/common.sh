# shellcheck shell=bash
# What the scripts share: where things are, how they speak, and how they build.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
build=$root/build
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Progress goes to stderr, so that stdout holds only the result.
say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 2
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

# quietly LOG COMMAND...: the command's output goes to LOG, whose end is shown if it fails.
quietly() {
  local log=$1
  shift
  "$@" >"$log" 2>&1 </dev/null && return
  tail -n 60 "$log" >&2
  say "Failed: $*"
  say "The whole log is $log"
  return 2
}

# configure [OPTION...]: a folder that is already configured keeps its generator and its options.
configure() {
  mkdir -p "$build"
  quietly "$build/configure.log" cmake -S "$root" -B "$build" "$@"
}
