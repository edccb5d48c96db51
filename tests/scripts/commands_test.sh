#!/usr/bin/env bash
# scripts/compare, scripts/diff-codegen, scripts/test and .ci/run, over a mock of the program.
# Usage: commands_test.sh PROGRAM
# shellcheck source=tests/scripts/machine.sh
source "$(dirname "$0")/machine.sh"

program=$1

# What to run is the real program's decision.
fake_twinptx() {
  if [[ $1 == runnable ]]; then exec "$MACHINE/twinptx" "$@"; fi
  echo "in $PWD" >>"$CALLS"
  return "$(cat "$MACHINE/status-of-$1" 2>/dev/null)"
}

fake_cmake() {
  echo "without tests: ${TWINPTX_WITHOUT_TESTS-no}" >>"$CALLS"
  echo "cmake's chatter"
  if [[ $1 == -S ]]; then
    mkdir -p "$4"
    echo "CMAKE_HOME_DIRECTORY:INTERNAL=$2" >"$4/CMakeCache.txt"
    touch "$4/build.ninja"
  fi
}

# ends COMMAND STATUS
ends() { echo "$2" >"$MACHINE/status-of-$1"; }

prepare() {
  ln -s "$program" "$MACHINE/twinptx"
  mock_with cmake fake_cmake
  mock_with "$tree/build/bin/twinptx" fake_twinptx
  ends compare 0 && ends crosscheck 0 && ends diff 0 && ends doctor 0
  mkdir -p "$tree"/kernels/{strided_copy,reverse}
  echo 'TWINPTX_CASE(a, c) {}' | tee "$tree"/kernels/{strided_copy,reverse}/cases.cu >cases.cu
  printf '// int main() {}\n/* TWINPTX_CASE(a, c)\n*/ __global__ void domain() {}\n' |
    tee "$tree/kernels/reverse/bare.cu" >bare.cu
}

test_no_argument_takes_the_shipped_kernels() {
  run 0 scripts/compare
  called '^twinptx compare --arch sm_90 .*/faulty.cu .*/staged_reverse.cu$'
  called "^in $tree$"
  called '^cmake --build .* --target twinptx$'
  never_said 'chatter|NOT'
}

test_results_are_checked_with_no_gpu_too() {
  ends doctor 1
  run 0 scripts/compare cases.cu
  never_said NOT
  called '^twinptx crosscheck'
}

test_file_with_no_case_is_run_too() {
  run 0 scripts/compare bare.cu cases.cu
  called '^twinptx compare --all bare.cu cases.cu$'
  called "^in $MACHINE$"
  called '^twinptx crosscheck bare.cu cases.cu$'
  never_said NOT
}

test_compile_database_gets_invented_launches_and_no_link() {
  mkdir project && cp cases.cu project && touch project/compile_commands.json
  run 0 scripts/compare project
  called '^twinptx crosscheck project --invent all$'
}

test_ready_made_code_is_said_to_be_unchecked() {
  cp "$program" ready.so
  run 0 scripts/compare ready.so
  said 'NOT checked for ready.so: it is ready-made'
  never_called '^twinptx crosscheck'
}

test_no_value_of_an_option_is_taken_for_an_input() {
  cp cases.cu ./-k.cu
  run 0 scripts/compare --base HEAD --timeout 9 -k.cu
  never_said NOT
  called '^twinptx crosscheck ./-k.cu --timeout 9$'
}

test_program_is_run_however_it_was_saved() {
  printf '\xef\xbb\xbfint\r\nmain(void) {} // caf\xe9\r\n' >'my prøgram.cu'
  run 0 scripts/compare 'my prøgram.cu'
  called '^twinptx crosscheck my prøgram.cu$'
}

test_results_use_the_same_build_options_but_keep_the_report() {
  run 0 scripts/compare --with a=nvcc --out json=r.json cases.cu --arch sm_80 -j2 -- -DX bare.cu
  called '^twinptx crosscheck cases.cu --with a=nvcc -j2 -- -DX bare.cu$'
  never_said NOT
}

test_status_is_the_worst_of_the_steps() {
  ends compare 1
  run 1 scripts/compare cases.cu
  ends crosscheck 2
  run 2 scripts/compare cases.cu
  ends compare 0 && ends crosscheck 1
  run 1 scripts/compare cases.cu
  ends compare 2
  run 2 scripts/compare missing.cu --with
  never_said NOT
}

test_failed_build_shows_its_output_and_runs_nothing() {
  mock cmake 'echo "error: no such thing"; exit 1'
  run 2 scripts/compare
  said 'error: no such thing'
  never_called '^twinptx'
}

test_missing_nvdisasm_does_not_stop_the_comparison() {
  remove micromamba
  rm cuda/bin/nvdisasm
  run 0 scripts/compare
  said 'micromamba create'
  called '^twinptx compare'
}

test_comparison_needs_no_test_library() {
  lacks_packages librapidcheck-dev
  run 0 scripts/compare
  never_called '^apt-get|without tests: no'
  run 0 scripts/test
  called '^apt-get .*librapidcheck-dev'
  never_called 'without tests: 1'
}

test_existing_build_folder_keeps_its_generator() {
  echo "CMAKE_HOME_DIRECTORY:INTERNAL=$tree" >"$tree/build/CMakeCache.txt"
  run 0 scripts/test -R unit
  never_called ' -G |--fresh|WERROR'
  called '^ctest .* -R unit$'
}

test_build_folder_of_another_checkout_is_configured_afresh() {
  echo "CMAKE_HOME_DIRECTORY:INTERNAL=$MACHINE" >"$tree/build/CMakeCache.txt"
  touch "$tree/build/Makefile"
  run 0 scripts/compare
  called '^cmake -S .* --fresh'
}

test_diff_codegen_passes_arguments_and_status_through() {
  ends diff 2
  run 2 scripts/diff-codegen bare.cu --level sass
  called '^twinptx diff bare.cu --level sass$'
  called "^in $MACHINE$"
}

test_help_builds_nothing() {
  local script
  for script in compare diff-codegen test setup lint; do
    run 0 "scripts/$script" --help
    said "^Usage: scripts/$script"
    never_called .
  done
}

test_ci_fails_if_the_tests_the_sanitizers_or_the_linters_do() {
  mock "$tree/scripts/lint"
  run 0 .ci/run
  called '^cmake .*-DTWINPTX_WERROR=ON'
  called '^cmake .*-fsanitize=address,undefined'
  called '^ctest .*build/sanitize '
  mock ctest 'exit 8'
  run 8 .ci/run
  called '^lint'
  mock ctest '[[ $* != *build/sanitize* ]]'
  run 1 .ci/run
  mock ctest
  mock "$tree/scripts/lint" 'exit 1'
  run 1 .ci/run
}

run_tests
