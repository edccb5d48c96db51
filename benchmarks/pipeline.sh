#!/usr/bin/env bash
# Usage: benchmarks/pipeline.sh [compile|library|scaling|diff]...
#
# Times twinptx's own work against a peer or a baseline in the same run, and prints the ratios.
# Needs a Release build, GNU time and cuobjdump. JOBS sets -j, and ROUNDS the number of rounds, of
# which the quickest counts. docs/speed.md has the method and the figures.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(realpath "$0")")/../scripts/common.sh"

twinptx=${TWINPTX:-$twinptx}
jobs=${JOBS:-$(nproc)}
rounds=${ROUNDS:-3}
cuda=$(dirname "$(dirname "$(realpath "$(cached TWINPTX_NVCC)")")")
PATH=$cuda/bin:$PATH:$root/.toolchains/cuda-tools/bin
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export TWINPTX_CACHE=$work/cache

# measure NAME COMMAND...: adds a line "wall user system KiB" to NAME.times.
measure() {
  local name=$1
  shift
  local start=$EPOCHREALTIME
  command time -o last -f '%U %S %M' "$@" >/dev/null || die "$* failed"
  awk -v start="$start" -v end="$EPOCHREALTIME" '{ print end - start, $0 }' last >>"$name.times"
}

cold() { rm -rf "$TWINPTX_CACHE" && measure "$@"; }

# ratio TITLE NAME BASELINE
ratio() {
  paste <(sort -g "$2.times") <(sort -g "$3.times") | awk -v title="$1" 'NR == 1 {
    printf "%-44s %7.3f s / %7.3f s = %5.3f   CPU %5.3f   %4d MB / %4d MB\n",
      title, $1, $5, $1 / $5, ($2 + $3) / ($6 + $7), $4 / 1000, $8 / 1000 }'
}

# Twelve files of twenty kernels with nothing to report, as most of a project is.
write_sources() {
  local file kernel
  mkdir -p src
  for file in {1..12}; do
    for kernel in {1..20}; do
      echo "__global__ void k${file}_$kernel(const int* in, int* out, int n) {
        const int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) out[i] = in[i] * $kernel + (in[n - i] >> $file);
      }"
    done >"src/$file.cu"
  done
}

bare_commands() {
  local file
  for file in src/*.cu; do
    echo "nvcc -ptx -arch=sm_90 $file -o $file.a.ptx && ptxas -arch=sm_90 $file.a.ptx -o $file.a.cubin"
    echo "clang++-22 -S -O3 -w --cuda-device-only --cuda-gpu-arch=sm_90 --cuda-path=$cuda $file \
      -o $file.b.ptx && ptxas -arch=sm_90 $file.b.ptx -o $file.b.cubin"
  done
}

time_compile() {
  write_sources
  bare_commands >commands
  for _ in $(seq "$rounds"); do
    measure bare xargs --arg-file commands --delimiter '\n' --max-args 1 --max-procs "$jobs" sh -c
    cold cold "$twinptx" compare src -j "$jobs"
    measure repeat "$twinptx" compare src -j "$jobs"
  done
  ratio "cold compare / compilers and ptxas" cold bare
  ratio "repeat / cold compare" repeat cold
}

time_library() {
  local library
  library=$(find -L "$cuda"/{lib64,lib} -maxdepth 1 -name 'libcurand.so' -print -quit 2>/dev/null || true)
  for _ in $(seq "$rounds"); do
    measure dump_one cuobjdump -res-usage -arch sm_90 "$library"
    cold facts_one "$twinptx" compare --facts-only --arch sm_90 "$library" -j "$jobs"
    measure dump_all cuobjdump -res-usage "$library"
    cold facts_all "$twinptx" compare --facts-only "$library" -j "$jobs"
  done
  ratio "libcurand, sm_90: facts / cuobjdump" facts_one dump_one
  ratio "libcurand, all: facts / cuobjdump" facts_all dump_all
}

# write_ptx KERNELS INSTRUCTIONS [EDITED_INSTRUCTION]
write_ptx() {
  awk -v kernels="$1" -v count="$2" -v edited="${3:--1}" 'BEGIN {
    split("add.s32 xor.b32 mul.lo.s32 sub.s32", opcodes)
    print ".version 8.0\n.target sm_90\n.address_size 64"
    for (k = 0; k < kernels; k++) {
      printf ".visible .entry k%d(.param .u64 p) {\n.reg .b32 %%r<%d>;\n.reg .b64 %%rd1;\n", k, count + 2
      print "ld.param.u64 %rd1, [p];\nmov.u32 %r0, %tid.x;\nmov.u32 %r1, %ctaid.x;"
      for (i = 0; i < count; i++) {
        opcode = i == edited ? "and.b32" : opcodes[int(rand() * 4) + 1]
        printf "%s %%r%d, %%r%d, %%r%d;\n", opcode, i + 2, i + 1, i
        if (i == edited) rand()
      }
      printf "st.global.u32 [%%rd1], %%r%d;\nret;\n}\n", count + 1
    }
  }'
}

# Files of 500 kernels, since ptxas takes many minutes over 10,000 in one. It runs once beforehand,
# so that only twinptx's own work is timed.
time_scaling() {
  local kernels file
  write_ptx 500 10 >unit.ptx
  "$twinptx" compare unit.ptx >/dev/null
  for kernels in 1000 10000; do
    mkdir "$kernels"
    for file in $(seq $((kernels / 500))); do cp unit.ptx "$kernels/$file.ptx"; done
    for _ in $(seq "$rounds"); do
      measure "$kernels" "$twinptx" compare "$kernels"/*.ptx -j "$jobs" --out json=report.json
    done
  done
  ratio "10,000 kernels / 1,000 kernels" 10000 1000
}

time_diff() {
  local count
  for count in 10000 100000; do
    write_ptx 1 "$count" >a.ptx
    write_ptx 1 "$count" 5000 >b.ptx
    for _ in $(seq "$rounds"); do cold "diff_$count" "$twinptx" diff a.ptx b.ptx; done
  done
  ratio "diff of 100,000 / 10,000 instructions" diff_100000 diff_10000
}

if (($# == 0)); then set -- compile library scaling diff; fi
for part; do
  case $part in
    compile | library | scaling | diff) "time_$part" ;;
    -h | --help) usage ;;
    *) die "unknown part $part; see --help" ;;
  esac
done
