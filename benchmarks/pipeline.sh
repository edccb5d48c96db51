#!/usr/bin/env bash
# Usage: benchmarks/pipeline.sh [compile|library|scaling|diff|inputs]...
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
    cold no_run "$twinptx" compare src --no-run -j "$jobs"
    cold cold "$twinptx" compare src -j "$jobs"
    measure repeat "$twinptx" compare src -j "$jobs"
  done
  ratio "cold compare / compilers and ptxas" cold bare
  ratio "the same with --no-run" no_run bare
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

# tenfold TITLE SIZE PREPARE ARGUMENT...: times twinptx in a folder that `PREPARE SIZE` fills, and in
# one for ten times that size. A first run leaves the tools' work in the cache.
tenfold() {
  local title=$1 small=$2 prepare=$3 size
  shift 3
  for size in "$small" $((10 * small)); do
    mkdir "$size" && cd "$size"
    "$prepare" "$size"
    "$twinptx" "$@" >/dev/null || die "$title failed"
    for _ in $(seq "$rounds"); do measure "../$size" "$twinptx" "$@"; done
    cd .. && rm -r "$size"
  done
  ratio "$title" $((10 * small)) "$small"
  rm "$small.times" $((10 * small)).times
}

# Files of 500 kernels, since ptxas takes many minutes over 10,000 in one.
write_library() {
  local file
  write_ptx 500 10 >unit.ptx
  for file in $(seq $(($1 / 500))); do cp unit.ptx "$file.ptx"; done
  printf 'sources = [%s]\n' "$(seq -f '"%g.ptx",' $(($1 / 500)))" >twinptx.toml
}

write_goldens() { write_library "$1" && "$twinptx" check --update --out json=saved.json >/dev/null; }

time_scaling() {
  tenfold "compare of 10,000 / 1,000 kernels" 1000 write_library compare -j "$jobs" --out json=out
  tenfold "check --exact of 10,000 / 1,000 kernels" 1000 write_goldens check -j "$jobs" --exact
  tenfold "report of 10,000 / 1,000 kernels" 1000 write_goldens report saved.json
}

write_edited_pair() { write_ptx 1 "$1" >a.ptx && write_ptx 1 "$1" 5000 >b.ptx; }

time_diff() { tenfold "diff of 100,000 / 10,000 instructions" 10000 write_edited_pair diff a.ptx b.ptx; }

# A kernel of 1,000 instructions has 26 kB.
write_megabytes() { write_ptx $(($1 * 1000 / 26)) 1000 >a.ptx; }

write_archive() {
  write_sources
  nvcc -c -arch=sm_90 src/1.cu -o member.o
  yes member.o | head -n "$1" | xargs ar qcS a.a || (($? == 141))
}

write_database() {
  write_sources
  jq -n --argjson count "$1" '[range($count) | {directory: ".", file: "src/\(.).cu",
    command: ("nvcc -c src/\(.).cu" + " -Iinclude -DNAME=1 -O3" * 20)}]' >compile_commands.json
}

write_response_file() {
  write_sources
  seq -f '-DNAME_%g' "$1" >flags.rsp
  echo '[{"directory": ".", "file": "src/1.cu", "command": "nvcc -c src/1.cu"},
    {"directory": ".", "file": "src/2.cu", "command": "nvcc -optf flags.rsp -c src/2.cu"}]' \
    >compile_commands.json
}

write_results() {
  local side
  echo '#include <twinptx/case.cuh>
    __global__ void touch(float* v) { v[threadIdx.x] = 1; }
    TWINPTX_CASE(big, c) {
      auto v = c.random<float>('"$1"' * 250000);
      touch<<<1, 32>>>(v.data());
      c.output("v", v, twinptx::ulps(1));
    }' >big.cu
  for side in nvcc clang; do
    "$twinptx" cc --with "$side" big.cu -o big.o && "$twinptx" cc --with "$side" big.o -o big
    TWINPTX_RESULTS=$PWD/$side "$twinptx" run --no-races ./big >/dev/null
  done
}

time_inputs() {
  tenfold "diff of 250 / 25 MB of PTX with itself" 25 write_megabytes diff a.ptx a.ptx -j "$jobs"
  tenfold "archive of 2,000 / 200 objects" 200 write_archive compare --facts-only a.a -j "$jobs"
  tenfold "database of 20,000 / 2,000 entries" 2000 write_database compare . src/1.cu
  tenfold "response file of 200,000 / 20,000 flags" 20000 write_response_file compare . src/1.cu
  tenfold "results of 400 / 40 MB" 40 write_results crosscheck nvcc clang
}

if (($# == 0)); then set -- compile library scaling diff inputs; fi
for part; do
  case $part in
    compile | library | scaling | diff | inputs) "time_$part" ;;
    -h | --help) usage ;;
    *) die "unknown part $part; see --help" ;;
  esac
done
