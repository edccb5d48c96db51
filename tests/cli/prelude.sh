# shellcheck shell=bash
# What the shell of every text test starts with.

set -o pipefail
unset GITHUB_ACTIONS TWINPTX_UPDATE_COMMAND
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null
export GIT_{AUTHOR,COMMITTER}_NAME=test GIT_{AUTHOR,COMMITTER}_EMAIL=test@example.invalid

# ptx KERNEL...: prints a module, which needs only ptxas and so is far quicker than a CUDA source.
# Each kernel stores its thread's id plus 7.
ptx() {
  local kernel
  printf '%s\n' '.version 8.0' '.target sm_90' '.address_size 64'
  for kernel; do
    cat <<END
.visible .entry $kernel(.param .u64 out) {
  .reg .b32 %r<3>;
  .reg .b64 %rd<2>;
  ld.param.u64 %rd1, [out];
  mov.u32 %r1, %tid.x;
  add.s32 %r2, %r1, 7;
  st.global.u32 [%rd1], %r2;
  ret;
}
END
  done
}

# emulate run|crosscheck ARGUMENT...: that command on the emulator, with its JSON in report.json.
# The config is the test's own, also for a program that lies in the project. Only cases and programs
# run, as most hold the kernels of many scenes. Nothing is built again to find undefined behaviour.
emulate() {
  if [[ $1 == crosscheck ]]; then launch --invent none "${@:2}"; else on_emulator "$@"; fi
}

# launch ARGUMENT...: the same for a crosscheck that invents launches.
launch() { on_emulator crosscheck "$@"; }

on_emulator() {
  local status
  touch twinptx.toml
  rm -f report.json
  twinptx "$1" --config twinptx.toml --on cpu --no-sanitize --out json=report.json "${@:2}"
  status=$?
  # However the run ends, it must leave a report.
  jq empty report.json
  return "$status"
}

# without_cvise: from here on PATH has all its programs but C-Vise, and first the folder `tools`.
without_cvise() {
  local program folder
  mkdir -p tools
  while program=$(command -v cvise); do
    folder=$(mktemp -d "$PWD/.path.XXXXXX")
    ln -s "${program%/*}"/* "$folder" && rm "$folder/cvise"
    PATH=:$PATH:
    PATH=${PATH/":${program%/*}:"/":$folder:"}
    PATH=${PATH:1:-1}
  done
  PATH=$PWD/tools:$PATH
}

# reduce ARGUMENT...: into the folder `bug`, with no times in its progress.
reduce() { twinptx reduce --into bug "$@" 2>&1 | sed -E 's/^[0-9]+:[0-9]{2}  //'; }
