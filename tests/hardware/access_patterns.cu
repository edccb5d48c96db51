// Each kind of memory access in 160 patterns of lanes, for holding the counts of `twinptx profile`
// to Nsight Compute's. Every pattern has an instruction of its own, so the profiler's source page
// shows what each one costs.
#include <cstdint>

namespace {

constexpr int pattern_count = 160;
constexpr int lanes = 32;
constexpr int elements = 1088;  // that a pattern may reach
constexpr int idle = -1;

// The element that each lane accesses.
__constant__ int patterns[pattern_count][lanes];

int regular_element(int pattern, int lane) {
  constexpr int strides[] = {0, 1, 2, 3, 4, 8, 16, 32, 33};
  if (pattern < 9) {
    return lane * strides[pattern];
  }
  const int group = 2 << (pattern - 9) % 4;
  switch ((pattern - 9) / 4) {
    case 0:
      return lane / group;
    case 1:
      return lane % group;
    case 2:
      return lane / group * 32;
    case 3:
      return lane % group * 32;
    case 4:
      return lane / (2 * group) * 2 + lane % 2;
    case 5:
      return lane < group ? lane : idle;
    case 6:
      return lane % group == 0 ? lane : idle;
    case 7:
      return lane % group == 0 ? lane / group : idle;
    case 8:
      return lane + group - 1;
    default:
      return lane % group * 8 + lane / group;
  }
}

// The later patterns are random, in ever wider ranges. Some have lanes in pairs, or idle ones.
void make_patterns(int (&table)[pattern_count][lanes]) {
  constexpr int regular_patterns = 49;
  std::uint32_t state = 1;
  const auto next = [&] { return static_cast<int>((state = state * 1664525 + 1013904223) >> 12); };
  for (int pattern = 0; pattern < pattern_count; ++pattern) {
    const int range = 2 << pattern % 9;
    const int partner = pattern % 4;
    for (int lane = 0; lane < lanes; ++lane) {
      auto& element = table[pattern][lane];
      if (pattern < regular_patterns) {
        element = regular_element(pattern, lane);
      } else if (pattern % 5 < 2 && next() % 4 <= 2 * (pattern % 5)) {
        element = idle;
      } else if ((lane ^ partner) < lane && table[pattern][lane ^ partner] != idle) {
        element = table[pattern][lane ^ partner];
      } else {
        element = next() % range;
      }
    }
  }
}

enum class Memory : std::uint8_t { global, shared, local };

template <Memory memory, int bytes, class Access>
__device__ void run_patterns(char* global, Access access) {
  __shared__ uint4 shared[elements];
  uint4 local[elements];
  std::uint64_t base = __cvta_generic_to_global(global);
  if (memory == Memory::shared) {
    base = __cvta_generic_to_shared(shared);
  } else if (memory == Memory::local) {
    base = __cvta_generic_to_local(local);
  }
  unsigned sum = 0;
#pragma unroll
  for (const auto& pattern : patterns) {
    const int element = pattern[threadIdx.x];
    sum += access(base + static_cast<std::int64_t>(element) * bytes, element);
  }
  asm volatile("cp.async.wait_all;");
  reinterpret_cast<unsigned*>(global + elements * sizeof(uint4))[threadIdx.x] = sum;
}

}  // namespace

// In the instruction, %1 is the address and %2 the element. `p` is false in an idle lane, and `s`
// is an address in shared memory that follows the lane. a to d and x to y are free registers.
#define PATTERNS(name, memory, bytes, instruction)                                            \
  __global__ void name(char* global) {                                                        \
    run_patterns<Memory::memory, bytes>(global, [=](std::uint64_t address, int element) {     \
      __shared__ uint4 tile[lanes];                                                           \
      unsigned result = 0;                                                                    \
      asm volatile(                                                                           \
          "{ .reg .pred p; .reg .b32 a, b, c, d, s; .reg .b64 x, y, g; setp.ge.s32 p, %2, 0;" \
          "mov.b32 a, %2; mov.b32 b, %2; mov.b32 c, %2; mov.b32 d, %2; mov.b64 x, %1;"        \
          "mov.b64 y, %1; cvt.u32.u64 s, %3; mov.b64 g, %4;" instruction                      \
          "; cvt.u32.u64 s, x; lop3.b32 a, a, b, s, 0x96; lop3.b32 %0, a, c, d, 0x96; }"      \
          : "=r"(result)                                                                      \
          : "l"(address), "r"(element),                                                       \
            "l"(__cvta_generic_to_shared(tile) + threadIdx.x * (bytes)),                      \
            "l"(global + threadIdx.x * (bytes))                                               \
          : "memory");                                                                        \
      return result;                                                                          \
    });                                                                                       \
  }

#define WIDTHS(X, name, memory, space)                                        \
  X(load_##name##_1, memory, 1, "@p ld" space ".u8 a, [%1]")                  \
  X(load_##name##_4, memory, 4, "@p ld" space ".b32 a, [%1]")                 \
  X(load_##name##_8, memory, 8, "@p ld" space ".v2.b32 {a, b}, [%1]")         \
  X(load_##name##_16, memory, 16, "@p ld" space ".v4.b32 {a, b, c, d}, [%1]") \
  X(store_##name##_2, memory, 2, "@p st" space ".u16 [%1], a")                \
  X(store_##name##_4, memory, 4, "@p st" space ".b32 [%1], a")                \
  X(store_##name##_8, memory, 8, "@p st" space ".v2.b32 [%1], {a, b}")        \
  X(store_##name##_16, memory, 16, "@p st" space ".v4.b32 [%1], {a, b, c, d}")

#define ROW "max.s32 s, %2, 0; sub.s32 s, s, %2; mad.wide.s32 y, s, 16, %1;"

#define KERNELS(X)                                                                               \
  WIDTHS(X, global, global, ".global")                                                           \
  WIDTHS(X, shared, shared, ".volatile.shared")                                                  \
  WIDTHS(X, local, local, ".local")                                                              \
  X(reduce_global_4, global, 4, "@p red.global.add.f32 [%1], a")                                 \
  X(reduce_global_8, global, 8, "@p red.global.add.u64 [%1], x")                                 \
  X(exchange_global_4, global, 4, "@p atom.global.exch.b32 a, [%1], b")                          \
  X(add_global_8, global, 8, "@p atom.global.add.u64 x, [%1], y")                                \
  X(swap_global_4, global, 4, "@p atom.global.cas.b32 a, [%1], b, c")                            \
  X(swap_global_8, global, 8, "@p atom.global.cas.b64 x, [%1], y, g")                            \
  X(add_shared_4, shared, 4, "@p atom.shared.add.u32 a, [%1], b")                                \
  X(reduce_shared_4, shared, 4, "@p red.shared.max.u32 [%1], b")                                 \
  X(count_shared_4, shared, 4, "@p red.shared.add.u32 [%1], 1")                                  \
  X(exchange_shared_8, shared, 8, "@p atom.shared.exch.b64 x, [%1], y")                          \
  X(swap_shared_4, shared, 4, "@p atom.shared.cas.b32 a, [%1], b, c")                            \
  X(swap_shared_8, shared, 8, "@p atom.shared.cas.b64 x, [%1], y, g")                            \
  X(add_float_shared, shared, 4, "cvt.rn.f32.s32 b, %2; @p red.shared.add.f32 [%1], b")          \
  X(load_matrix_1, shared, 16, ROW "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {a}, [y]")          \
  X(load_matrix_4, shared, 16, ROW "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {a, b, c, d}, [y]") \
  X(store_matrix_2, shared, 16, ROW "stmatrix.sync.aligned.m8n8.x2.shared.b16 [y], {a, b}")      \
  X(copy_from_4, global, 4, "@p cp.async.ca.shared.global [s], [%1], 4")                         \
  X(copy_from_8, global, 8, "@p cp.async.ca.shared.global [s], [%1], 8")                         \
  X(copy_from_16, global, 16, "@p cp.async.ca.shared.global [s], [%1], 16")                      \
  X(copy_past_cache_from_16, global, 16, "@p cp.async.cg.shared.global [s], [%1], 16")           \
  X(copy_to_4, shared, 4, "@p cp.async.ca.shared.global [%1], [g], 4")                           \
  X(copy_to_16, shared, 16, "@p cp.async.ca.shared.global [%1], [g], 16")                        \
  X(copy_past_cache_to_16, shared, 16, "@p cp.async.cg.shared.global [%1], [g], 16")

// The recorded counts are of this very code.
KERNELS(PATTERNS)  // NOLINT(bugprone-implicit-widening-of-multiplication-result)

int main() {
  static int table[pattern_count][lanes];
  make_patterns(table);
  cudaMemcpyToSymbol(patterns, table, sizeof table);
  char* global = nullptr;
  cudaMalloc(&global, (elements + lanes) * sizeof(uint4));
  cudaMemset(global, 0, (elements + lanes) * sizeof(uint4));
#define LAUNCH(name, ...) name<<<1, lanes>>>(global);
  KERNELS(LAUNCH)
  return cudaDeviceSynchronize();
}
