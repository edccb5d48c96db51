# shellcheck shell=bash
# What the scripts share: where things are, how they speak, and how they build.

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
build=$root/build
twinptx=$build/bin/twinptx
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

# Progress goes to stderr, so that stdout holds only the result.
say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 2
}

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

# quietly NAME COMMAND...: the command's output goes to build/NAME.log, and is shown if it fails.
quietly() {
  local log=$build/$1.log
  shift
  mkdir -p "$build" || return 2
  "$@" >"$log" 2>&1 </dev/null && return
  tail -n 50 "$log" >&2
  say "$1 failed; its whole output is in $log"
  return 2
}

# The value of a variable in CMake's cache.
cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt" 2>/dev/null || true; }

# A build folder that was copied or moved with the project still refers to the old place.
build_is_ours() { [[ $(cached CMAKE_HOME_DIRECTORY) -ef $root ]]; }

# configure [OPTION...]: a build folder that exists keeps its generator and its options.
configure() {
  if ! build_is_ours; then
    set -- --fresh -G "${CMAKE_GENERATOR:-Ninja}" "$@"
  fi
  quietly configure cmake -S "$root" -B "$build" "$@"
}

# build_sanitized NAME FLAGS TARGET...: builds in build/NAME, under AddressSanitizer and UBSan.
build_sanitized() {
  "$root/scripts/setup" --quiet --sanitize || exit 2
  quietly "$1-configure" cmake -S "$root" -B "$build/$1" -G Ninja \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG= \
    -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_SCAN_FOR_MODULES=OFF \
    -DCMAKE_CXX_FLAGS="$2 -w -D_GLIBCXX_ASSERTIONS -fsanitize=address,undefined -fno-sanitize-recover=all"
  quietly "$1-build" cmake --build "$build/$1" --target "${@:3}"
  # LLVM's demangler is not instrumented, so containers that it touches would seem to overflow.
  export ASAN_OPTIONS=detect_container_overflow=0
}

# Installs what the program needs, and brings $twinptx up to date.
prepare_program() {
  # Status 1 means that only nvdisasm is missing, which the program reports where it matters.
  "$root/scripts/setup" --quiet || (($? == 1)) || exit 2
  (
    mkdir -p "$build" && exec 9>"$build/.lock" && flock 9 || exit
    "$root/scripts/setup" --check --tests 2>/dev/null || export TWINPTX_WITHOUT_TESTS=1
    [[ -x $twinptx ]] ||
      say "Building twinptx, which takes a few minutes the first time; see $build/build.log"
    if ! build_is_ours || [[ ! -e $build/build.ninja && ! -e $build/Makefile ]]; then
      configure || exit
    fi
    quietly build cmake --build "$build" --target twinptx
  ) || exit 2
}
