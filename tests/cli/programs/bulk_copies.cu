// Prints digests of what tensor maps hold, and of what bulk and tensor copies leave in memory.
// bulk_copies.txt is its output on an H200 under CUDA 13.0:
//   nvcc -std=c++20 -arch=sm_90a bulk_copies.cu && ./a.out
#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdio>
#include <random>
#include <vector>

constexpr int tile_bytes = 8192;
constexpr int data_bytes = 32768;

enum class Action { load, store, add, min, max, inc, dec, bit_and, bit_or, bit_xor };

struct Copy {
  Action action;
  int rank;
  bool is_im2col;
  int tile_offset;
  int bytes;
  int at[5];
  short offsets[3];
};

__device__ unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// It gives up, so that a wrong count cannot hang a GPU.
__device__ void wait_at(unsigned barrier) {
  for (unsigned tries = 0, done = 0; done == 0; ++tries) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0, 1000; selp.u32 %0, 1, 0, "
        "p; }"
        : "=r"(done)
        : "r"(barrier)
        : "memory");
    if (tries == 100'000) {
      __trap();
    }
  }
}

__device__ void expect(unsigned barrier, unsigned bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
               : "memory");
}

__device__ void wait_for_stores() {
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

// Each block fills its tile, and makes its mbarrier.
__device__ void prepare(uint4* tile, const uint4* from, unsigned barrier) {
  for (unsigned at = threadIdx.x; at < tile_bytes / 16; at += blockDim.x) {
    tile[at] = from[at + blockIdx.x];
  }
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barrier) : "memory");
  }
  asm volatile("fence.proxy.async; barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

__device__ void show(const uint4* tile, uint4* to) {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
  for (unsigned at = threadIdx.x; at < tile_bytes / 16; at += blockDim.x) {
    to[blockIdx.x * tile_bytes / 16 + at] = tile[at];
  }
}

#define TENSOR(condition, text)                                                                  \
  if (condition) {                                                                               \
    asm volatile(text ";" ::"r"(tile), "l"(map), "r"(barrier), "r"(copy.at[0]), "r"(copy.at[1]), \
                 "r"(copy.at[2]), "r"(copy.at[3]), "r"(copy.at[4]), "h"(copy.offsets[0]),        \
                 "h"(copy.offsets[1]), "h"(copy.offsets[2])                                      \
                 : "memory");                                                                    \
  }
#define IS(kind, n, im2col) \
  copy.action == Action::kind&& copy.rank == (n) && copy.is_im2col == (im2col)
#define LOAD(n) "cp.async.bulk.tensor." #n "d.shared::cluster.global.mbarrier::complete_tx::bytes"
#define STORE(n) "cp.async.bulk.tensor." #n "d.global.shared::cta.bulk_group"
#define TILED(n, at)                                                \
  TENSOR(IS(load, n, false), LOAD(n) " [%0], [%1, {" at "}], [%2]") \
  TENSOR(IS(store, n, false), STORE(n) " [%1, {" at "}], [%0]")
#define IM2COL(n, at, offsets)                                                           \
  TENSOR(IS(load, n, true), LOAD(n) ".im2col [%0], [%1, {" at "}], [%2], {" offsets "}") \
  TENSOR(IS(store, n, true), STORE(n) ".im2col_no_offs [%1, {" at "}], [%0]")
#define REDUCE(kind, name)                                                             \
  TENSOR(IS(kind, 2, false), "cp.reduce.async.bulk.tensor.2d.global.shared::cta." name \
                             ".bulk_group [%1, {%3, %4}], [%0]")

__device__ void run_copy(const Copy& copy, const CUtensorMap* map, unsigned tile,
                         unsigned barrier) {
  expect(barrier, copy.action == Action::load ? copy.bytes : 0);
  TILED(1, "%3")
  TILED(2, "%3, %4")
  TILED(3, "%3, %4, %5")
  TILED(4, "%3, %4, %5, %6")
  TILED(5, "%3, %4, %5, %6, %7")
  IM2COL(3, "%3, %4, %5", "%8")
  IM2COL(4, "%3, %4, %5, %6", "%8, %9")
  IM2COL(5, "%3, %4, %5, %6, %7", "%8, %9, %10")
  REDUCE(add, "add")
  REDUCE(min, "min")
  REDUCE(max, "max")
  REDUCE(inc, "inc")
  REDUCE(dec, "dec")
  REDUCE(bit_and, "and")
  REDUCE(bit_or, "or")
  REDUCE(bit_xor, "xor")
  wait_for_stores();
  wait_at(barrier);
}

// With `changed`, it copies by a map that it has altered and put there.
__global__ void copy_tensor(const __grid_constant__ CUtensorMap map, Copy copy, const uint4* fill,
                            uint4* out, CUtensorMap* changed) {
  alignas(1024) __shared__ uint4 tile[tile_bytes / 16];
  alignas(128) __shared__ unsigned own_map[32];
  __shared__ std::uint64_t barrier;
  own_map[threadIdx.x] = reinterpret_cast<const unsigned*>(&map)[threadIdx.x];
  prepare(tile, fill, shared_address(&barrier));
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  if (changed != nullptr && threadIdx.x == 0) {
#define REPLACE(field, type, rest) \
  "tensormap.replace.tile." field ".shared::cta.b1024." type " [%0], " rest ";"
    asm volatile(
        REPLACE("global_address", "b64", "%1") REPLACE("rank", "b32", "1")
            REPLACE("box_dim", "b32", "0, 8") REPLACE("box_dim", "b32", "1, 10")
                REPLACE("global_dim", "b32", "0, 6") REPLACE("global_dim", "b32", "1, 7") REPLACE(
                    "global_stride", "b64", "0, 48") REPLACE("element_stride", "b32", "0, 1")
                    REPLACE("element_stride", "b32", "1, 2") REPLACE("elemtype", "b32", "11")
                        REPLACE("interleave_layout", "b32", "0") REPLACE("swizzle_mode", "b32", "1")
                            REPLACE("fill_mode", "b32", "1")::"r"(shared_address(own_map)),
        "l"(fill + 9)
        : "memory");
  }
#endif
  if (changed != nullptr) {
    __syncwarp();
    asm volatile(
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned "
        "[%0], [%1], 128;"
        "fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(changed),
        "r"(shared_address(own_map))
        : "memory");
  }
  if (threadIdx.x == 0) {
    run_copy(copy, changed != nullptr ? changed : &map, shared_address(tile) + copy.tile_offset,
             shared_address(&barrier));
  }
  show(tile, out);
}

constexpr int linear_forms = 28;

// Two of the four blocks start a copy. `next` is the tile of the block after them.
__global__ void copy_in_cluster(const __grid_constant__ CUtensorMap map, int form,
                                const uint4* fill, uint4* out, uint4* data) {
  alignas(1024) __shared__ uint4 tile[tile_bytes / 16];
  __shared__ std::uint64_t own_barrier;
  const unsigned barrier = shared_address(&own_barrier);
  prepare(tile, fill, barrier);
  unsigned next = 0;
  unsigned next_barrier = 0;
  asm("mapa.shared::cluster.u32 %0, %2, %4; mapa.shared::cluster.u32 %1, %3, %4;"
      : "=&r"(next), "=r"(next_barrier)
      : "r"(shared_address(tile)), "r"(barrier), "r"(blockIdx.x | 1));
  const bool sends = blockIdx.x % 2 == 0;
  const auto both = static_cast<short>(3 << blockIdx.x);
#define LINEAR(number, received, text)                                                    \
  if (form == (number) && threadIdx.x == 0) {                                             \
    expect(barrier, received);                                                            \
    if (sends) {                                                                          \
      asm volatile(text ";" ::"r"(shared_address(tile)), "r"(barrier), "r"(next),         \
                   "r"(next_barrier), "l"(data + 128 * blockIdx.x), "h"(both), "l"(&map), \
                   "r"(blockIdx.x * 77 + 5)                                               \
                   : "memory");                                                           \
    }                                                                                     \
    wait_for_stores();                                                                    \
    wait_at(barrier);                                                                     \
  }
#define SIGNAL ".mbarrier::complete_tx::bytes"
#define TO_GLOBAL(number, how) \
  LINEAR(number, 0, "cp.reduce.async.bulk.global.shared::cta.bulk_group." how " [%4], [%0], 4096")
  LINEAR(0, sends ? 272 : 0,
         "cp.async.bulk.shared::cluster.global" SIGNAL " [%0+16], [%4+48], 272, [%1]")
  LINEAR(1, sends ? 0 : 64, "cp.async.bulk.shared::cluster.global" SIGNAL " [%2], [%4], 64, [%3]")
  LINEAR(2, 96,
         "cp.async.bulk.shared::cluster.global" SIGNAL
         ".multicast::cluster [%0+32], [%4], 96, [%1], %5")
  LINEAR(3, 512, LOAD(2) ".multicast::cluster [%0+128], [%6, {4, %7}], [%1], %5")
  LINEAR(4, sends ? 0 : 80,
         "cp.async.bulk.shared::cluster.shared::cta" SIGNAL " [%2+64], [%0+16], 80, [%3]")
  LINEAR(5, 0, "cp.async.bulk.global.shared::cta.bulk_group [%4+16], [%0+32], 1040")
  LINEAR(6, sends ? 0 : 128,
         "cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNAL ".add.u64 [%2], [%0], 128, [%3]")
  LINEAR(7, sends ? 0 : 128,
         "cp.reduce.async.bulk.shared::cluster.shared::cta" SIGNAL ".min.s32 [%2], [%0], 128, [%3]")
  LINEAR(8, sends ? 0 : 28,
         "st.async.weak.shared::cluster" SIGNAL
         ".u32 [%2+4], %7, [%3];"
         "st.async.weak.shared::cluster" SIGNAL
         ".u64 [%2+8], 0x123456789, [%3];"
         "st.async.weak.shared::cluster" SIGNAL ".v4.u32 [%2+32], {%7, 1, 2, %7}, [%3]")
  LINEAR(9, sends ? 0 : 20,
         "red.async.relaxed.cluster.shared::cluster" SIGNAL
         ".add.u64 [%2+8], 0xffffffff1, [%3];"
         "red.async.relaxed.cluster.shared::cluster" SIGNAL
         ".max.s32 [%2], %7, [%3];"
         "red.async.relaxed.cluster.shared::cluster" SIGNAL
         ".dec.u32 [%2+4], %7, [%3];"
         "red.async.relaxed.cluster.shared::cluster" SIGNAL ".xor.b32 [%2+16], %7, [%3]")
  TO_GLOBAL(10, "add.u32")
  TO_GLOBAL(11, "add.u64")
  TO_GLOBAL(12, "add.f32")
  TO_GLOBAL(13, "add.f64")
  TO_GLOBAL(14, "add.noftz.f16")
  TO_GLOBAL(15, "add.noftz.bf16")
  TO_GLOBAL(16, "min.f16")
  TO_GLOBAL(17, "max.bf16")
  TO_GLOBAL(18, "min.s32")
  TO_GLOBAL(19, "max.u32")
  TO_GLOBAL(20, "min.s64")
  TO_GLOBAL(21, "max.u64")
  TO_GLOBAL(22, "inc.u32")
  TO_GLOBAL(23, "dec.u32")
  TO_GLOBAL(24, "and.b32")
  TO_GLOBAL(25, "or.b64")
  TO_GLOBAL(26, "xor.b32")
  LINEAR(27, sends ? 0 : 48,
         "mbarrier.expect_tx.shared::cluster.b64 [%3], 0; mbarrier.complete_tx.shared::cluster.b64 "
         "[%3], 48")
  show(tile, out);
}

namespace {

constexpr int type_bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};  // by CUtensorMapDataType

struct Tensor {
  int type = 0;
  int interleave = 0;
  int swizzle = 0;
  int promotion = 0;
  int fills_with_nan = 0;
  int offset = 0;
  cuuint64_t sizes[5]{};
  cuuint64_t strides[5]{};
  cuuint32_t box[5]{};
  cuuint32_t steps[5]{1, 1, 1, 1, 1};
  int lower[3]{};
  int upper[3]{};
  int pixels = 0;
  Copy copy{};
};

std::mt19937 generator(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
int from_to(int least, int most) {
  return least + static_cast<int>(generator() % (most - least + 1));
}

std::uint64_t digest = 0;
void add_to_digest(const void* bytes, std::size_t count) {
  for (std::size_t at = 0; at < count; ++at) {
    digest = (digest ^ static_cast<const unsigned char*>(bytes)[at]) * 0x100000001b3 + 1;
  }
}

void print_digest(const char* name, int number) {
  std::printf("%s %d: %016llx, error %d\n", name, number, static_cast<unsigned long long>(digest),
              cudaDeviceSynchronize());
  digest = 0;
}

// The tensor, what the tiles start as, and what they end as.
char* memory = nullptr;
std::vector<std::uint32_t> first_contents;
uint4* part(int index) { return reinterpret_cast<uint4*>(memory + index * data_bytes); }

void run_and_digest(void (*launch)(const CUtensorMap&, const Copy&), const CUtensorMap& map,
                    const Copy& copy) {
  std::vector<char> results(3 * data_bytes);
  cudaMemcpy(memory, first_contents.data(), results.size(), cudaMemcpyHostToDevice);
  launch(map, copy);
  cudaMemcpy(results.data(), memory, results.size(), cudaMemcpyDeviceToHost);
  add_to_digest(results.data(), results.size());
}

void launch_tensor(const CUtensorMap& map, const Copy& copy) {
  copy_tensor<<<1, 32>>>(map, copy, part(1), part(2), nullptr);
}

template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr);
  return reinterpret_cast<Function*>(function);
}

// The digest gets the answer, and the map but for its address.
CUtensorMap encode(const Tensor& tensor) {
  static auto* const tiled =
      driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  static auto* const im2col =
      driver_function<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col");
  const auto type = static_cast<CUtensorMapDataType>(tensor.type);
  const auto interleave = static_cast<CUtensorMapInterleave>(tensor.interleave);
  const auto swizzle = static_cast<CUtensorMapSwizzle>(tensor.swizzle);
  const auto promotion = static_cast<CUtensorMapL2promotion>(tensor.promotion);
  const auto fill = static_cast<CUtensorMapFloatOOBfill>(tensor.fills_with_nan);
  auto* const start = memory + tensor.offset;
  CUtensorMap map{};
  const auto answer =
      tensor.copy.is_im2col
          ? im2col(&map, type, tensor.copy.rank, start, tensor.sizes, tensor.strides, tensor.lower,
                   tensor.upper, tensor.box[0], tensor.pixels, tensor.steps, interleave, swizzle,
                   promotion, fill)
          : tiled(&map, type, tensor.copy.rank, start, tensor.sizes, tensor.strides, tensor.box,
                  tensor.steps, interleave, swizzle, promotion, fill);
  add_to_digest(&answer, sizeof answer);
  if (answer == CUDA_SUCCESS) {
    add_to_digest(&map.opaque[1], sizeof map - 8);
  }
  return map;
}

Tensor random_tensor(Action action, int rank, int type) {
  constexpr int most_sizes[] = {0, 1, 20, 8, 4, 3};
  constexpr int most_boxes[] = {0, 1, 16, 5, 3, 2};
  const int bytes = type_bytes[type];
  const int least = action == Action::load ? -1 : 0;
  Tensor tensor;
  tensor.type = type;
  tensor.swizzle = from_to(0, 3);
  tensor.promotion = from_to(0, 3);
  tensor.fills_with_nan = type >= 6 ? from_to(0, 1) : 0;
  tensor.offset = 32 * from_to(0, 7);
  tensor.copy = {action, rank, false, 128 * from_to(0, 7)};
  tensor.sizes[0] = from_to(1, 200 / bytes);
  tensor.box[0] = 16 * from_to(1, tensor.swizzle == 0 ? 6 : 1 << tensor.swizzle) / bytes;
  tensor.copy.at[0] = from_to(least, static_cast<int>(tensor.sizes[0]) * bytes / 16) * 16 / bytes;
  tensor.copy.bytes = static_cast<int>(tensor.box[0]) * bytes;
  auto extent = tensor.sizes[0] * bytes;
  for (int axis = 1; axis < rank; ++axis) {
    tensor.strides[axis - 1] = (extent + 31) / 32 * 32 + 32 * from_to(0, 1);
    tensor.sizes[axis] = from_to(1, most_sizes[rank]);
    tensor.box[axis] = from_to(1, most_boxes[rank]);
    tensor.steps[axis] = from_to(0, 2) == 0 ? from_to(2, 3) : 1;
    tensor.copy.at[axis] = from_to(least, static_cast<int>(tensor.sizes[axis]) / 2);
    tensor.copy.bytes *=
        static_cast<int>((tensor.box[axis] + tensor.steps[axis] - 1) / tensor.steps[axis]);
    extent = tensor.strides[axis - 1] * tensor.sizes[axis];
  }
  return tensor;
}

Tensor random_im2col(Action action, int rank) {
  auto tensor = random_tensor(action, rank, from_to(0, 12));
  tensor.copy.is_im2col = true;
  tensor.pixels = from_to(1, action == Action::load ? 40 : 8);
  tensor.copy.bytes = static_cast<int>(tensor.box[0]) * type_bytes[tensor.type] * tensor.pixels;
  tensor.steps[rank - 1] = 1;
  for (int axis = 0; action == Action::load && axis < rank - 2; ++axis) {
    tensor.lower[axis] = from_to(-2, -1);
    tensor.upper[axis] = from_to(-1, 1);
    tensor.copy.offsets[axis] = static_cast<short>(from_to(0, 2));
    tensor.copy.at[axis + 1] = from_to(
        tensor.lower[axis], static_cast<int>(tensor.sizes[axis + 1]) - 1 + tensor.upper[axis]);
  }
  return tensor;
}

// Of three dimensions. `channels` is the middle size of its box.
Tensor interleaved(Action action, int interleave, int channels) {
  Tensor tensor{
      2, interleave, 0, 0, 0, 0, {6, 4, 3}, {224, 960}, {4, static_cast<cuuint32_t>(channels), 2}};
  tensor.swizzle = interleave == 2 ? 1 : 0;
  tensor.copy = {action, 3, false, 256, 4 * 16 * interleave * 2, {3, 1, 1}};
  return tensor;
}

// One argument is at a limit, or past it.
Tensor at_a_limit() {
  auto tensor = from_to(0, 2) == 0 ? random_im2col(Action::load, from_to(3, 5))
                                   : random_tensor(Action::load, from_to(2, 5), 7);
  const auto any = [](std::initializer_list<long long> values) {
    return values.begin()[generator() % values.size()];
  };
  const int axis = from_to(0, 1);
  switch (from_to(0, 9)) {
    case 0:
      tensor.type = from_to(0, 16);
      break;
    case 1:
      tensor.swizzle = from_to(0, 7);
      break;
    case 2:
      tensor.fills_with_nan = from_to(0, 2);
      break;
    case 3:
      tensor.offset = static_cast<int>(any({1, 8, 16, 48}));
      break;
    case 4:
      tensor.sizes[axis] = any({0, 1, 1LL << 31, 1LL << 32, (1LL << 32) + 1});
      break;
    case 5:
      tensor.strides[0] = any({0, 8, 24, 48, 1LL << 37, (1LL << 40) - 16, 1LL << 40});
      break;
    case 6:
      tensor.box[axis] = any({0, 1, 3, 32, 64, 256, 257});
      break;
    case 7:
      tensor.steps[axis] = any({0, 8, 9});
      break;
    case 8:
      tensor.pixels = static_cast<int>(any({0, 256, 1024, 1025}));
      break;
    default:
      tensor.lower[0] = static_cast<int>(any({-32769, -32768, -129, -128, -17, -16, 3}));
      break;
  }
  return tensor;
}

void copy_and_digest(const Tensor& tensor) {
  run_and_digest(launch_tensor, encode(tensor), tensor.copy);
}

void try_tensor_copies() {
  for (const auto action : {Action::load, Action::store}) {
    for (int rank = 1; rank <= 5; ++rank) {
      for (int type = 0; type <= 12; ++type) {
        copy_and_digest(random_tensor(action, rank, type));
      }
      print_digest(action == Action::load ? "loads of rank" : "stores of rank", rank);
    }
    for (int rank = 3; rank <= 5; ++rank) {
      for (int count = 0; count < 8; ++count) {
        copy_and_digest(random_im2col(action, rank));
      }
      print_digest(action == Action::load ? "im2col loads of rank" : "im2col stores of rank", rank);
    }
  }
}

// By the type, the last action that it has.
void try_reductions() {
  using enum Action;
  constexpr Action last[] = {store, store, bit_xor, max, max, max, max,
                             add,   add,   max,     add, add, add};
  for (int type = 2; type <= 12; ++type) {
    for (int action = static_cast<int>(type == 5 ? min : add);
         action <= static_cast<int>(last[type]); ++action) {
      Tensor tensor{type,
                    0,
                    3,
                    0,
                    0,
                    0,
                    {120U / type_bytes[type] + 1, 30},
                    {128},
                    {128U / type_bytes[type], 32}};
      tensor.copy = {static_cast<Action>(action), 2};
      copy_and_digest(tensor);
    }
    print_digest("reductions of type", type);
  }
}

}  // namespace

int main() {
  constexpr std::uint32_t edges[] = {0,          1,          0x80000000, 0x7fffff,
                                     0x7f800000, 0x7f800001, 0xffc01234, 0x3f801000,
                                     0x3f803000, 0x7f7ff000, 0x7ff00000, 0x7ff80001};
  for (int at = 0; at < 3 * data_bytes / 4; ++at) {
    const auto bits = static_cast<std::uint32_t>(generator());
    first_contents.push_back(from_to(0, 3) == 0 ? edges[bits % std::size(edges)] : bits);
  }
  cudaMalloc(&memory, 3 * data_bytes + sizeof(CUtensorMap));
  for (int round = 0; round < 4; ++round) {
    for (int count = 0; count < 250; ++count) {
      encode(at_a_limit());
    }
    print_digest("maps at a limit", round);
  }
  try_tensor_copies();
  try_reductions();
  Tensor plain{2, 0, 0, 0, 0, 0, {40, 200}, {160}, {32, 4}};
  plain.copy.rank = 2;
  const auto map = encode(plain);
  for (int form = 0; form < linear_forms; ++form) {
    const auto launch = [](const CUtensorMap& given, const Copy& copy) {
      cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
      cluster.val.clusterDim = {4, 1, 1};
      const cudaLaunchConfig_t config{4, 32, 0, nullptr, &cluster, 1};
      cudaLaunchKernelEx(&config, copy_in_cluster, given, copy.rank, part(1), part(2), part(0));
    };
    run_and_digest(launch, map, {Action::load, form});
    print_digest("copy in a cluster", form);
  }
  const auto launch_changed = [](const CUtensorMap& given, const Copy& copy) {
    copy_tensor<<<1, 32>>>(given, copy, part(1), part(2), reinterpret_cast<CUtensorMap*>(part(3)));
  };
  run_and_digest(launch_changed, map, {Action::load, 2, false, 0, 8 * 4 * 5, {0, 1}});
  print_digest("changed map", 0);
  for (const int channels : {1, 2, 4, 8, 16}) {
    for (const int interleave : {1, 2}) {
      copy_and_digest(interleaved(Action::store, interleave, channels));
      copy_and_digest(interleaved(Action::load, interleave, channels));
    }
    print_digest("interleaved, with channels", channels);
  }
}
