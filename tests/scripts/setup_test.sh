#!/usr/bin/env bash
# shellcheck source=tests/scripts/machine.sh
source "$(dirname "$0")/machine.sh"

installers='^(apt-get|sudo|micromamba|mamba|conda) '

test_complete_machine_is_left_alone() {
  run 0 scripts/setup --tests
  never_called "$installers"
  [[ ! -e $tree/.toolchains && ! -e $tree/build ]]
}

test_installs_only_what_is_missing_and_only_once() {
  lacks_packages libfmt-dev librapidcheck-dev
  run 0 scripts/setup
  said '^To install from apt: libfmt-dev$'
  [[ $(grep ^apt-get "$CALLS" | tr '\n' ';') == *' update;'*' --no-install-recommends libfmt-dev;' ]]
  never_called '^sudo'
  run 0 scripts/setup
  never_called "$installers"
}

test_test_libraries_and_linters_wait_until_asked_for() {
  lacks_packages librapidcheck-dev
  run 1 scripts/setup --check --tests
  said 'apt: librapidcheck-dev$'
  never_called "$installers"
  run 0 scripts/setup --lint
  called 'install .* librapidcheck-dev clang-format-22 clang-tidy-22 shellcheck$'
}

test_sudo_never_prompts_without_a_terminal() {
  mock id 'echo 1000'
  remove clang++-22
  run 0 scripts/setup
  called '^sudo -n env DEBIAN_FRONTEND=noninteractive apt-get .*install --yes .* clang-22$'
}

test_sudo_may_prompt_on_a_terminal() {
  mock id 'echo 1000'
  remove clang++-22
  use_real script
  on_machine SHELL="$BASH" script -qec "'$tree/scripts/setup'" /dev/null >output </dev/null
  called '^sudo env .* clang-22$'
}

test_refused_sudo_prints_the_command() {
  mock id 'echo 1000'
  mock sudo 'echo "sudo: a password is required"; exit 1'
  lacks_packages libfmt-dev
  run 2 scripts/setup
  said 'a password is required'
  said '^  sudo apt-get update; sudo apt-get install .*libfmt-dev$'
}

test_no_sudo_prints_the_command_for_root() {
  mock id 'echo 1000'
  remove sudo
  lacks_packages libfmt-dev
  run 2 scripts/setup
  said '^  apt-get update; apt-get install .*libfmt-dev$'
}

test_failed_update_does_not_stop_the_installation() {
  mock apt-get '[[ $* != *update ]]'
  lacks_packages libfmt-dev
  run 0 scripts/setup
  said 'could not all be refreshed'
  called 'install .*libfmt-dev'
}

test_distribution_without_the_llvm_version_is_explained() {
  mock apt-get 'echo "E: Unable to locate package clang-22"; exit 100'
  remove clang++-22
  run 2 scripts/setup
  said "LLVM's own apt repository"
}

test_machine_without_apt_works_once_it_has_the_tools() {
  remove apt-get dpkg-query
  run 0 scripts/setup
  remove cmake
  run 2 scripts/setup
  said '^  cmake$'
}

test_toolkit_without_nvdisasm_gets_only_that_in_its_own_version() {
  mock_toolkit "$MACHINE/cuda" 12.8
  rm cuda/bin/nvdisasm
  run 0 scripts/setup
  called 'override-channels -c conda-forge cuda-nvdisasm cuda-cuobjdump cuda-version=12.8$'
  [[ -x $tree/.toolchains/cuda-tools/bin/nvdisasm ]]
  run 0 scripts/setup
  never_called "$installers"
}

test_no_toolkit_gets_a_whole_one_through_any_conda() {
  rm -r cuda
  local previous=micromamba conda
  for conda in mamba conda; do
    mv "bin/$previous" "bin/$conda"
    previous=$conda
    rm -rf "$tree/.toolchains"
    run 0 scripts/setup
    called "^$conda create .* libcurand-dev .*cuda-version=13.0$"
    [[ $(ls "$tree/.toolchains") == cuda-13.0 ]]
  done
  run 0 scripts/setup
  never_called "$installers"
}

test_no_conda_prints_the_command() {
  remove micromamba
  rm cuda/bin/nvdisasm
  run 1 scripts/setup
  said "^  micromamba create .*/.toolchains/cuda-tools' .*cuda-nvdisasm"
  rm -r cuda
  run 2 scripts/setup
  said "^  micromamba create .*/.toolchains/cuda-13.0' .*cuda-nvcc-tools"
}

killed_conda() { mock "$4/bin/nvcc" && touch "$4/half-done" && kill -KILL "$PPID"; }

test_killed_installation_leaves_no_prefix_and_is_redone() {
  rm -r cuda
  mock_with micromamba killed_conda
  run 2 scripts/setup
  [[ -z $(ls "$tree/.toolchains") ]]
  mock_with micromamba fake_conda
  run 0 scripts/setup
  [[ -x $tree/.toolchains/cuda-13.0/bin/nvcc && ! -e $tree/.toolchains/cuda-13.0/half-done ]]
}

test_toolchains_may_be_a_link() {
  mkdir elsewhere
  ln -s "$MACHINE/elsewhere" "$tree/.toolchains"
  rm -r cuda
  run 0 scripts/setup
  [[ -L $tree/.toolchains && -x elsewhere/cuda-13.0/bin/nvcc ]]
}

test_toolkit_without_curand_is_explained() {
  rm cuda/include/*
  run 2 scripts/setup
  said 'lacks curand_mtgp32_kernel.h'
  said 'install libcurand-dev-13-0$'
  mkdir cuda/conda-meta
  run 2 scripts/setup
  said '^  micromamba install .* libcurand-dev$'
}

test_matrix_adds_the_versions_that_are_not_there() {
  mock_toolkit "$MACHINE/cuda" 13.2
  run 0 scripts/setup --matrix
  called 'install .* clang-19$'
  [[ $(ls "$tree/.toolchains") == $'clang-23\ncuda-12.6' ]]
}

test_unknown_argument_is_refused() {
  run 2 scripts/setup --matirx
  said 'unknown argument --matirx'
}

run_tests
