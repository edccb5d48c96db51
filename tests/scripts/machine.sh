# shellcheck shell=bash
# A make-believe machine for testing the scripts, and a runner for the functions named test_*.
# PATH holds only basic utilities and mocks, so nothing is ever installed for real. Each mock adds
# its command line to $CALLS.

project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# mock PATH [BODY]: a bare name goes on the machine's PATH.
mock() {
  local path=$1
  [[ $path == */* ]] || path=$MACHINE/bin/$path
  mkdir -p "${path%/*}"
  rm -f "$path"
  cat >"$path" <<END
#!$BASH
echo "\${0##*/} \$*" >>"\$CALLS"
${2-}
END
  chmod +x "$path"
}

# mock_with NAME FUNCTION: the mock runs that function.
mock_with() { mock "$1" "$(declare -f mock mock_toolkit "$2"); $2 \"\$@\""; }

remove() { (cd "$MACHINE/bin" && rm "$@"); }

# mock_toolkit FOLDER VERSION
mock_toolkit() {
  mock "$1/bin/nvcc" "echo 'Cuda compilation tools, release $2, V$2.88'"
  mock "$1/bin/nvdisasm"
  mkdir -p "$1/include"
  touch "$1/include/curand_mtgp32_kernel.h"
}

fake_dpkg_query() { ! grep -qx "${*: -1}" "$MACHINE/absent" && echo installed; }

fake_apt_get() {
  local word
  for word; do sed -i "/^$word\$/d" "$MACHINE/absent"; done
}

fake_sudo() {
  if [[ $1 == -n ]]; then shift; fi
  "$@"
}

fake_conda() {
  case $* in
    *cuda-nvcc-tools*) mock_toolkit "$4" "${*: -1}" && sed -i 's/cuda-version=//g' "$4/bin/nvcc" ;;
    *clangxx*) mock "$4/bin/clang++" ;;
    *) mock "$4/bin/nvdisasm" ;;
  esac
}

lacks_packages() { printf '%s\n' "$@" >"$MACHINE/absent"; }

use_real() {
  local tool
  for tool; do ln -sf "$(command -v "$tool")" "$MACHINE/bin/$tool"; done
}

# Everything is installed, the user is root, and the project lies in a folder with an awkward name.
new_machine() {
  export MACHINE=$1 CALLS=$1/calls
  tree="$MACHINE/my prøject"
  mkdir -p "$MACHINE/bin" "$tree"
  touch "$CALLS" "$MACHINE/absent"
  cp -r "$project/scripts" "$project/.ci" "$tree"
  sed -i "s|/usr/local/cuda|$MACHINE/cuda|; s| /usr/include||" "$tree/scripts/setup"
  use_real bash cat chmod dirname env find flock grep ln mkdir nproc realpath rm sed sort tail touch
  local tool
  for tool in g++ cmake ctest make ninja ld git clang++-22 jq cvise; do mock "$tool"; done
  mock id 'echo 0'
  mock_with dpkg-query fake_dpkg_query
  mock_with apt-get fake_apt_get
  mock_with sudo fake_sudo
  mock_with micromamba fake_conda
  mock_toolkit "$MACHINE/cuda" 13.0
  cd "$MACHINE" || exit
}

on_machine() { env -i MACHINE="$MACHINE" CALLS="$CALLS" PATH="$MACHINE/bin" "$@"; }

# run STATUS SCRIPT [ARGUMENT...]: with no terminal, and expecting that status.
run() {
  local status=0
  : >"$CALLS"
  on_machine "$tree/$2" "${@:3}" >"$MACHINE/output" 2>&1 </dev/null || status=$?
  ((status == $1)) || fail "status $status, expected $1"
}

fail() {
  printf '%s\n--- output\n%s\n--- calls\n%s\n' "$1" "$(cat "$MACHINE/output")" "$(cat "$CALLS")"
  exit 1
}

# Each takes an extended regular expression.
said() { grep -qE -- "$1" "$MACHINE/output" || fail "did not say: $1"; }
never_said() { ! grep -qE -- "$1" "$MACHINE/output" || fail "said: $1"; }
called() { grep -qE -- "$1" "$CALLS" || fail "did not call: $1"; }
never_called() { ! grep -qE -- "$1" "$CALLS" || fail "called: $1"; }

# A test file redefines this to change the machine before each of its tests.
prepare() { :; }

run_tests() {
  local name failures=0
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  for name in $(compgen -A function test_); do
    (
      set -eE
      trap 'echo "$name: this failed: $BASH_COMMAND" >&2' ERR
      new_machine "$scratch/$name"
      prepare
      "$name"
    )
    # shellcheck disable=SC2181 # as the condition of `if`, the subshell would ignore `set -e`
    if (($?)); then echo "FAILED $name" && failures=$((failures + 1)); else echo "ok $name"; fi
  done
  ((failures == 0))
}
