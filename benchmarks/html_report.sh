#!/usr/bin/env bash
# Usage: benchmarks/html_report.sh REPORT.json [KERNELS]
#
# Repeats the kernels of a report that was made with --listings until there are KERNELS (2,000),
# and times how long Chromium takes from the start of loading to the laid-out matrix. The baseline
# is the report as it is. Needs the program (or TWINPTX), jq and chromium.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/../scripts/common.sh"

[[ -f ${1-} ]] || die "give a JSON report; see the head of this script"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

chromium=(chromium --headless --disable-gpu --no-first-run --disable-sync --dump-dom
  --disable-background-networking --disable-component-update "--user-data-dir=$scratch/profile")
if ((EUID == 0)); then chromium+=(--no-sandbox); fi

# Prints the median of five openings.
time_page() {
  local page=$scratch/page.html times
  "${TWINPTX:-$twinptx}" report "$1" --out "html=$page" >/dev/null || (($? == 1))
  echo "<script>addEventListener('load', () => {
    document.querySelector('.matrix').getBoundingClientRect();
    document.documentElement.innerHTML = 'ms=' + Math.round(performance.now());
  });</script>" >>"$page"
  times=$(for _ in 1 2 3 4 5; do "${chromium[@]}" "file://$page" 2>/dev/null; done |
    grep -o 'ms=[0-9]\+' | cut -c4- | sort -n)
  echo "$(jq '.kernels | length' "$1") kernels, $(du -m "$page" | cut -f1) MiB: $(sed -n 3p <<<"$times") ms"
}

jq --compact-output --argjson wanted "${2:-2000}" '
  ($wanted / (.kernels | length) | ceil) as $copies
  | (.kernels, .findings, .listings) |= [range($copies) as $n | .[] | .source = "\($n)/\(.source)"]
' "$1" >"$scratch/large.json"
time_page "$1"
time_page "$scratch/large.json"
