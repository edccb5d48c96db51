// Measures the constants of the estimate (harness/cost/cards.cpp) on the first GPU:
//
//   nvcc -std=c++17 --extended-lambda -arch=native benchmarks/cost/rates.cu -o rates && ./rates
//
// Each kernel loads one resource and little else. A rate is printed as the cycles of one
// multiprocessor for one unit of work, on a full card, and a latency as the cycles of a lone warp.
#include <algorithm>
#include <cstdio>

namespace {

constexpr int block_threads = 256;
constexpr int block_warps = block_threads / 32;
constexpr int chains = 8;  // independent instructions in each round of a loop
constexpr int rounds = 512;
constexpr size_t buffer_bytes = size_t{2} << 30;

int multiprocessors = 0;
double cycles_per_ms = 0;
char* buffer = nullptr;

// The quickest of several launches, in cycles.
template <class Launch>
double cycles_of(Launch launch) {
  cudaEvent_t start = nullptr;
  cudaEvent_t end = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&end);
  float least_ms = 1e9;
  for (int sample = 0; sample < 5; ++sample) {
    cudaEventRecord(start);
    launch();
    cudaEventRecord(end);
    cudaEventSynchronize(end);
    float ms = 0;
    cudaEventElapsedTime(&ms, start, end);
    least_ms = std::min(least_ms, ms);
  }
  return least_ms * cycles_per_ms;
}

// In the instruction, %0 to %3 are the chain's word, float, double and long word, %4 is its
// address in global memory and %5 that in shared memory.
#define STEP(instruction)                                                                  \
  [] __device__(unsigned& word, float& real, double& wide, size_t& pair, char* global,     \
                unsigned shared) {                                                         \
    asm volatile("{ .reg .b32 a, b, c, d; .reg .b64 x, y; .reg .pred p;" instruction "; }" \
                 : "+r"(word), "+f"(real), "+d"(wide), "+l"(pair)                          \
                 : "l"(global), "r"(shared)                                                \
                 : "memory");                                                              \
  }

// In bytes. Warps take turns with `warps` places.
struct Spread {
  size_t lane = 4;
  size_t chain = 0;
  size_t warp = 0;
  size_t warps = 1;
  size_t round = 0;
};

template <int chain_count, class Step>
__global__ void repeat(char* memory, Spread spread, int round_count, Step step) {
  __shared__ uint4 tile[1024];
  const size_t warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32 % spread.warps;
  char* global = memory + warp * spread.warp + threadIdx.x % 32 * spread.lane;
  const auto shared = __cvta_generic_to_shared(tile) + threadIdx.x % 32 * spread.lane % 4096;
  unsigned words[chain_count];
  float reals[chain_count];
  double wides[chain_count];
  size_t pairs[chain_count];
  for (int chain = 0; chain < chain_count; ++chain) {
    pairs[chain] = words[chain] = (threadIdx.x + chain) / spread.warps / 4096;
    wides[chain] = reals[chain] = static_cast<float>(words[chain]);
  }
#pragma unroll 8
  for (int round = 0; round < round_count; ++round, global += spread.round) {
    for (int chain = 0; chain < chain_count; ++chain) {
      step(words[chain], reals[chain], wides[chain], pairs[chain], global + chain * spread.chain,
           shared);
    }
  }
  double sum = 0;
  for (int chain = 0; chain < chain_count; ++chain) {
    sum += words[chain] + reals[chain] + wides[chain] + static_cast<double>(pairs[chain]);
  }
  if (sum == 0.123) {
    *global = 1;
  }
}

// The difference of two lengths leaves out the start and the end of the kernel.
template <int chain_count, class Step>
double cycles_of_round(int blocks, int threads, Spread spread, int round_count, Step step) {
  const auto cycles = [&](int count) {
    return cycles_of(
        [&] { repeat<chain_count><<<blocks, threads>>>(buffer, spread, count, step); });
  };
  return (cycles(2 * round_count) - cycles(round_count)) / round_count;
}

// `units` is the work of one instruction of a warp.
template <class Step>
void rate(const char* name, Step step, Spread spread = {}, double units = 1, int count = rounds) {
  constexpr int blocks_each = 16;
  const auto cycles =
      cycles_of_round<chains>(blocks_each * multiprocessors, block_threads, spread, count, step);
  std::printf("%-44s %9.3f\n", name, cycles / (blocks_each * block_warps * chains * units));
}

template <class Step>
void latency(const char* name, Step step, Spread spread = {}, int threads = 32) {
  std::printf("latency of %-33s %9.1f\n", name,
              cycles_of_round<1>(1, threads, spread, 4 * rounds, step));
}

__global__ void copy(uint4* out, const uint4* in) {
  const size_t at = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  out[at] = in[at];
}

__global__ void nothing() {}

// More than the L2 cache holds lies between two loads of one line.
__global__ void chase(const char* memory, size_t stride, int count, char* out) {
  size_t offset = 0;
  for (int step = 0; step < count; ++step) {
    offset += stride + __ldcg(reinterpret_cast<const unsigned*>(memory + offset));
  }
  *out = static_cast<char>(offset == 1);
}

void measure_pipes() {
  rate("issue: FFMA", STEP("fma.rn.f32 %1, %1, %1, %1"));
  rate("multiplier: IMAD", STEP("mad.lo.u32 %0, %0, %0, %0"));
  rate("multiplier: IMAD.WIDE", STEP("cvt.u32.u64 a, %3; mad.wide.u32 %3, a, a, %3"));
  rate("multiplier: IMAD.HI", STEP("mul.hi.u32 %0, %0, %0"));
  rate("multiplier: IDP", STEP("dp4a.u32.u32 %0, %0, %0, %0"));
  rate("multiplier: HFMA2", STEP("fma.rn.f16x2 %0, %0, %0, %0"));
  rate("logic: SHF", STEP("shf.l.wrap.b32 %0, %0, %5, %0"));
  rate("logic: F2FP", STEP("mov.b32 a, %0; cvt.rn.f16x2.f32 %0, a, %1"));
  rate("logic: I2FP", STEP("cvt.rn.f32.s32 a, %0; mov.b32 %0, a"));
  rate("fp64: DFMA", STEP("fma.rn.f64 %2, %2, %2, %2"));
  rate("special: MUFU", STEP("ex2.approx.ftz.f32 %1, %1"));
  rate("special: F2I", STEP("cvt.rzi.s32.f32 a, %1; mov.b32 %1, a"));
  rate("special: F2F.F64.F32", STEP("mov.b64 {a, b}, %2; cvt.f64.f32 %2, b"));
  rate("special: F2F.F32.F64", STEP("cvt.rn.f32.f64 a, %2; mov.b64 %2, {a, a}"));
  rate("special: POPC", STEP("popc.b32 %0, %0"));
  rate("tensor: HMMA.16816.F16",
       STEP("mov.b64 {a, b}, %3; mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {a, b}, "
            "{%5, %5, %5, %5}, {%5, %5}, {a, b}; mov.b64 %3, {a, b}"));
  rate("shuffle: SHFL", STEP("shfl.sync.bfly.b32 %0, %0, 1, 31, -1"));
  rate("shuffle: REDUX", STEP("redux.sync.add.u32 %0, %0, -1"));
  rate("barrier: BAR", STEP("bar.sync 0"));
}

#define LOAD_4(space) STEP("ld" space ".b32 a, [%4]; xor.b32 %0, %0, a")
#define LOAD_16(space) \
  STEP("ld" space      \
       ".v4.b32 {a, b, c, d}, [%4]; lop3.b32 a, a, b, c, 0x96; lop3.b32 %0, %0, a, d, 0x96")

void measure_caches() {
  const auto shared_load = STEP("ld.volatile.shared.b32 a, [%5]; xor.b32 %0, %0, a");
  rate("L1: shared load", shared_load);
  rate("L1: wavefront of a conflict", shared_load, {128}, 32, 64);
  rate("L1: shared store", STEP("st.volatile.shared.b32 [%5], %0"));
  rate("L1: shared atomic", STEP("red.shared.max.u32 [%5], %0"));
  rate("L1: global load of 4 bytes a lane", LOAD_4(".global.ca"), {4, 128});
  rate("L1: global load of 16 bytes a lane", LOAD_16(".global.ca"), {16, 512});
  rate("L1: line of a load, 4 sectors each", LOAD_4(".global.ca"), {32, 1024}, 8, 64);
  rate("L1: line of a load, in one bank", LOAD_4(".global.ca"), {128, 4096}, 32, 64);
  rate("L1: line of a load, in all banks", LOAD_4(".global.ca"), {132, 4352}, 32, 64);
  rate("L2: loaded sector", LOAD_16(".global.cg"), {16, 512, 4096, 4096}, 16, 64);
  rate("L2: loaded sector, alone in its line", LOAD_4(".global.cg"), {128, 4096, 32768, 512}, 32,
       32);
  const auto store_4 = STEP("st.global.b32 [%4], %0");
  const auto store_16 = STEP("st.global.v4.b32 [%4], {%0, %0, %0, %0}");
  rate("L2: stored sector", store_16, {16, 512, 4096, 4096}, 16, 32);
  rate("L2: stored sector, 4 bytes a lane", store_4, {4, 128, 1024, 16384}, 4, 64);
  rate("L2: partly stored sector", store_4, {16, 512, 4096, 4096}, 16, 32);
  rate("L2: stored sector, alone in its line", store_4, {128, 4096, 32768, 512}, 32, 16);
  rate("L2: stored sector, a word at a time", store_4, {32, 4, 1024, 16384}, 32, 16);
  rate("L2: merged sector", STEP("st.global.u16 [%4], %0"), {16, 2, 512, 16384}, 16, 32);
  rate("L2: store of one word", store_4, {0, 128, 1024, 16384}, 1, 64);
}

__constant__ unsigned table[16384];

// Each lane walks the first bytes of the table in its own order.
void measure_constants(const char* name, unsigned bytes) {
  const auto step = [=] __device__(unsigned& word, float&, double&, size_t& pair, char*, unsigned) {
    pair = pair * 5 + 2 * threadIdx.x + 1 + word;
    word ^= table[(pair >> 2) & (bytes / 4 - 1)];
  };
  rate(name, step, {}, 32, 8);
}

__device__ __noinline__ float outlined(float value) { return fmaf(value, value, value); }

void measure_jumps() {
  rate("jumps: call and return", [] __device__(unsigned&, float& real, double&, size_t&, char*,
                                               unsigned) { real = outlined(real); });
  const auto short_loop = [] __device__(unsigned& word, float& real, double&, size_t&, char*,
                                        unsigned) {
#pragma unroll 1
    for (unsigned turn = word; turn < 16; ++turn) {
      real = fmaf(real, real, real);
    }
  };
  rate("jumps: turn of a loop of 4 instructions", short_loop, {}, 16, 32);
}

void measure_atomics() {
  const auto add = STEP("red.global.add.f32 [%4], %1");
  const auto exchange = STEP("atom.global.exch.b32 %0, [%4], %0");
  const auto swap = STEP("atom.global.cas.b32 %0, [%4], %0, %0");
  const auto first_lane =
      STEP("mov.u32 a, %%laneid; setp.eq.u32 p, a, 0; @p red.global.add.f32 [%4], %1");
  rate("atomics: sector of a reduction", add, {4, 128, 1024, 16384}, 4, 16);
  rate("atomics: sector of an exchange", exchange, {4, 128, 1024, 16384}, 4, 16);
  rate("atomics: sector of a compare-and-swap", swap, {4, 128, 1024, 16384}, 4, 16);
  rate("atomics: sector alone in its line", add, {128, 4096, 32768, 512}, 32, 4);
  rate("atomics: lane, on a word for each warp", add, {0, 128, 1024, 16384}, 32, 4);
  rate("contention: lane, on one word", add, {0}, 32, 1);
  rate("contention: one lane a warp, on one word", first_lane, {0}, 1, 2);
  rate("contention: warp, on one line", add, {4}, 1, 2);
  rate("contention: warp, on eight lines", add, {4, 128}, 1, 2);
  rate("contention: lane, on one word, exchanged", exchange, {0}, 32, 1);
  rate("fence: block", STEP("fence.sc.cta"), {}, 1, 16);
  rate("fence: device", STEP("fence.sc.gpu"), {}, 1, 4);
  rate("fence: device, acquire and release", STEP("fence.acq_rel.gpu"), {}, 1, 4);
  rate("fence: system", STEP("fence.sc.sys"), {}, 1, 2);
}

void measure_latencies() {
  latency("FFMA", STEP("fma.rn.f32 %1, %1, %1, %1"));
  latency("DFMA", STEP("fma.rn.f64 %2, %2, %2, %2"));
  latency("MUFU", STEP("ex2.approx.ftz.f32 %1, %1"));
  latency("SHFL", STEP("shfl.sync.bfly.b32 %0, %0, 1, 31, -1"));
  latency("a barrier", STEP("bar.sync 0"), {}, block_threads);
  latency("a shared load", STEP("and.b32 a, %0, 4; add.u32 a, a, %5; ld.shared.b32 %0, [a]"));
  latency("a hit in L1", STEP("mad.wide.u32 x, %0, 0x100, %4; ld.global.ca.b32 %0, [x]"));
  latency("a hit in L2", STEP("mad.wide.u32 x, %0, 0x100, %4; ld.global.cg.b32 %0, [x]"));
  latency("an atomic", STEP("atom.global.exch.b32 %0, [%4], %0"));
  latency("a block's fence", STEP("st.global.b32 [%4], %0; fence.sc.cta"));
  latency("a device's fence", STEP("st.global.b32 [%4], %0; fence.sc.gpu"));
  latency("a system's fence", STEP("st.global.b32 [%4], %0; fence.sc.sys"));
  constexpr int steps = 4096;
  const auto walk = [&] {
    cudaMemsetAsync(buffer + buffer_bytes / 2, 0, buffer_bytes / 8);
    chase<<<1, 1>>>(buffer, 4096, steps, buffer + buffer_bytes - 1);
  };
  const auto flush = [&] { cudaMemsetAsync(buffer + buffer_bytes / 2, 0, buffer_bytes / 8); };
  std::printf("latency of %-33s %9.1f\n", "DRAM", (cycles_of(walk) - cycles_of(flush)) / steps);
}

void measure_card() {
  constexpr size_t vectors = buffer_bytes / 2 / sizeof(uint4);
  auto* const in = reinterpret_cast<uint4*>(buffer);
  const auto copying =
      cycles_of([&] { copy<<<vectors / block_threads, block_threads>>>(in + vectors, in); });
  std::printf("%-44s %9.3f\n", "DRAM: sector", copying * multiprocessors * 32 / buffer_bytes);
  constexpr int blocks = 1 << 20;
  for (const int threads : {32, 256, 1024}) {
    const auto starting = cycles_of([&] { nothing<<<blocks, threads>>>(); });
    std::printf("start of a block of %-24d %9.3f\n", threads, starting * multiprocessors / blocks);
  }
}

}  // namespace

int main() {
  int kilohertz = 0;
  cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0);
  cudaDeviceGetAttribute(&kilohertz, cudaDevAttrClockRate, 0);
  cycles_per_ms = kilohertz;
  cudaMalloc(&buffer, buffer_bytes);
  cudaMemset(buffer, 0, buffer_bytes);
  std::printf("%d multiprocessors at %d MHz\n", multiprocessors, kilohertz / 1000);
  measure_card();
  measure_latencies();
  measure_pipes();
  measure_caches();
  measure_constants("constants: lane, in 1 KiB", 1 << 10);
  measure_constants("constants: lane, in 2 KiB", 2 << 10);
  measure_constants("constants: lane, in 4 KiB", 4 << 10);
  measure_constants("constants: lane, in 8 KiB", 8 << 10);
  measure_constants("constants: lane, in 64 KiB", 64 << 10);
  measure_jumps();
  measure_atomics();
  return cudaDeviceSynchronize();
}
