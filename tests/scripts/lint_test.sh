#!/usr/bin/env bash
# What scripts/lint gives to each linter, and the layering check.
# shellcheck source=tests/scripts/machine.sh
source "$(dirname "$0")/machine.sh"

# write FILE LINE...
write() {
  mkdir -p "$(dirname "$tree/$1")"
  printf '%s\n' "${@:2}" >"$tree/$1"
}

prepare() {
  use_real awk git head jq xargs
  mock clang-format-22 && mock clang-tidy-22 && mock shellcheck && mock tsc && mock eslint
  git init -q "$tree"
  write .gitignore /build
  # shellcheck disable=SC2016 # Markdown's backquotes
  write docs/architecture.md '| 1 | `ptx`, `sass` | uses `support` |' '| 0 | `support` | |'
  write harness/support/text.h
  write harness/support/text.cpp '#include "support/text.h"' '#include <sys/wait.h>'
  write harness/ptx/parse.cpp '#include "support/text.h"'
  write build/Unity/support.cxx "#include \"$tree/harness/support/text.cpp\""
  write build/Unity/ptx.cxx "#include \"$tree/harness/ptx/parse.cpp\""
  write build/compile_commands.json \
    "[{\"file\": \"$tree/build/Unity/support.cxx\"}, {\"file\": \"$tree/build/Unity/ptx.cxx\"}]"
  write build/CMakeCache.txt "TWINPTX_NVCC:FILEPATH=$MACHINE/cuda/bin/nvcc"
}

test_one_tracked_file_deep_in_the_tree_is_found() {
  git -C "$tree" add harness
  run 0 scripts/lint "$tree/harness/support/text.h"
  called '^clang-tidy-22 .*Unity/support.cxx$'
}

test_every_source_is_checked_once() {
  write tests/fuzz/unbuilt.cpp
  write kernels/copy.cu
  write tests/fixtures/broken.cu
  run 0 scripts/lint
  called '^clang-tidy-22 .*Unity/ptx.cxx$'
  called '^clang-tidy-22 .*tests/fuzz/unbuilt.cpp$'
  called '^clang-tidy-22 .*kernels/copy.cu$'
  never_called '^clang-tidy-22 .*(parse.cpp|broken.cu)$'
  called '^clang-format-22 --dry-run -Werror .*broken.cu'
  called '^shellcheck .*\.ci/run .*scripts/common.sh'
}

test_header_is_checked_through_its_own_module() {
  run 0 scripts/lint "$tree/harness/support/text.h"
  called '^clang-tidy-22 .*Unity/support.cxx$'
  never_called 'ptx.cxx|^shellcheck'
}

test_each_linter_can_fail_the_run() {
  local tool
  write harness/report/html/page.js
  for tool in clang-format-22 clang-tidy-22 shellcheck tsc eslint; do
    mock "$tool" 'exit 1'
    run 1 scripts/lint
    mock "$tool"
  done
}

test_only_lower_rows_may_be_included() {
  write harness/support/up.h '#include "ptx/parse.h"'
  write harness/sass/across.h '' '#  include "../ptx/parse.h"'
  write harness/unlisted/new.h '#pragma once'
  run 1 scripts/lint
  said '^harness/support/up.h:1: .*support \(row 0\) includes ptx \(row 1\)'
  said '^harness/sass/across.h:2: .*sass \(row 1\) includes ptx \(row 1\)'
  said 'unlisted is not in the table'
}

# Gives the tree an emulator whose layers keep to their rules.
write_emulator() {
  # shellcheck disable=SC2016 # Markdown's backquotes
  echo '| 2 | `emulator` | |' >>"$tree/docs/architecture.md"
  write harness/emulator/device.h '#include "emulator/checks/races/clock.h"' '#include "emulator/ptx/load.h"'
  write harness/emulator/core/warp.h '#include "emulator/device.h"' '#include "support/text.h"'
  write harness/emulator/checks/races/clock.h '#include "emulator/core/warp.h"'
  write harness/emulator/ptx/load.h '#include "emulator/semantics/add.h"' '#include "ptx/module.h"'
}

test_emulator_layers_may_include_those_below() {
  write_emulator
  run 0 scripts/lint
}

test_emulator_core_knows_no_front_end_and_no_check() {
  write_emulator
  write harness/emulator/core/up.h '#include "emulator/ptx/load.h"' \
    '#include "emulator/checks/races/clock.h"' '#include "ptx/module.h"' '#include "../checks/bounds.h"'
  write harness/emulator/semantics/add.h '#include "sass/instruction.h"'
  write harness/emulator/unlisted/new.h '#pragma once'
  run 1 scripts/lint
  said '^harness/emulator/core/up.h:1: .*emulator/core includes emulator/ptx'
  said '^harness/emulator/core/up.h:2: .*emulator/core includes emulator/checks'
  said '^harness/emulator/core/up.h:3: .*emulator/core includes ptx, but is not its front end'
  said '^harness/emulator/core/up.h:4: .*a relative include'
  said '^harness/emulator/semantics/add.h:1: .*includes sass'
  said 'emulator/unlisted is not among the layers'
}

run_tests
