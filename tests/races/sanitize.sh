#!/usr/bin/env bash
# Runs each twin on a GPU under compute-sanitizer's racecheck, and prints what that reports: a line
# "NAME RACY CLEAN" with the number of hazards in each form, then the totals.
#
#   nvcc -arch=native -lineinfo tests/races/twins.cu -o twins && tests/races/sanitize.sh ./twins
set -euo pipefail

twins=$(realpath "${1:?give the program built from twins.cu}")
reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT

timeout 60 "$twins" | cut -d' ' -f1 >"$reports/names"
timeout 300 compute-sanitizer --tool racecheck --print-limit 0 --racecheck-report hazard \
  "$twins" >"$reports/log"
grep -q 'RACECHECK SUMMARY' "$reports/log"

while read -r name; do
  echo "$name $(grep -cE " $name<(\(bool\)1|true)>" "$reports/log") $(grep -cE " $name<(\(bool\)0|false)>" "$reports/log")"
done <"$reports/names" |
  awk '{ print; found += $2 > 0; alarms += $3 > 0 }
       END { printf "%d of %d races found, %d false alarms\n", found, NR, alarms }'
