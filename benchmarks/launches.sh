#!/usr/bin/env bash
# Usage: benchmarks/launches.sh [INPUT...] [-- NVCC_FLAGS]
#
# Times the search for launches on every kernel of the inputs, by default the shipped hazards. It
# prints the time a kernel, and the ratios to the compiles, to one job and to a cached run. JOBS sets
# -j. docs/speed.md has the method and the figures.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/../scripts/common.sh"

case ${1-} in
  -h | --help) usage && exit ;;
  '') set -- "$root/kernels/hazards" ;;
esac
twinptx=${TWINPTX:-$twinptx}
jobs=${JOBS:-$(nproc)}
inputs=("$@")
TWINPTX_CACHE=$(mktemp -d)
export TWINPTX_CACHE
trap 'rm -rf "$TWINPTX_CACHE"' EXIT

# seconds JOBS: of one run. Findings are no fault here.
seconds() {
  local start=$EPOCHREALTIME
  "$twinptx" crosscheck --on cpu --code ptx --invent all -j "$1" "${inputs[@]}" >/dev/null || (($? == 1))
  awk -v start="$start" -v end="$EPOCHREALTIME" 'BEGIN { print end - start }'
}

# The launcher notes each search's time in its outcome, which the cache keeps.
forget_searches() { grep -rlZ '"search_seconds":' "$TWINPTX_CACHE" | xargs -0 rm; }

print_search_times() {
  grep -rahoP '"search_seconds":\K[0-9.e-]+' "$TWINPTX_CACHE" | sort -g | awk '
    { ms[NR] = 1000 * $1 }
    END { printf "%d kernels: median %.1f ms, 9 in 10 within %.1f ms, longest %.0f ms\n",
      NR, ms[int((NR + 1) / 2)], ms[int(0.9 * NR + 0.5)], ms[NR] }'
}

# ratio TITLE SECONDS BASELINE
ratio() {
  awk -v title="$1" -v a="$2" -v b="$3" \
    'BEGIN { printf "%-40s %7.2f s / %7.2f s = %5.3f\n", title, a, b, a / b }'
}

cold=$(seconds "$jobs")
forget_searches
parallel=$(seconds "$jobs")
forget_searches
serial=$(seconds 1)
cached=$(seconds "$jobs")
print_search_times
ratio "launches alone / with the compiles" "$parallel" "$cold"
ratio "$jobs jobs / 1 job" "$parallel" "$serial"
ratio "cached / searched" "$cached" "$parallel"
