#!/usr/bin/env bash
# Usage: readme_test.sh BUILD_FOLDER
#
# Runs the README's commands, but for scripts/test, which is what runs this.
set -euo pipefail
cd "$(dirname "$(realpath "$0")")/../.."
if [[ ! $1 -ef build ]]; then
  echo "skipped: the README's commands use the folder build" && exit 77
fi
export TWINPTX_CACHE=$1/cache

commands=$(awk '/^```/ { inside = $0 == "```sh"; next } inside && !/^scripts\/test/' README.md)
bash -exc "$commands" | tee "$1/readme.out"

# The README shows real output.
awk '/^```/ { inside = !inside; shown = inside && $0 == "```"; next } shown' README.md |
  while IFS= read -r line; do
    grep -qxF -e "$line" "$1/readme.out" || { echo "No command printed: $line" && exit 1; }
  done
