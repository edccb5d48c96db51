// SPECIMEN: an in-place reverse that is wrong on purpose. Use twinptx::reverse instead.
//
// Each block stages its tile in shared memory and writes it to the mirrored tile. __syncthreads()
// orders only the threads of one block, so a block that finishes early overwrites a tile that
// another has yet to read. While all blocks are resident at once, the result is usually right.

#include <twinptx/case.cuh>

constexpr int tile_elements = 256;

__global__ void staged_reverse(int* data, int size) {
  __shared__ int tile[tile_elements];
  const int lane = static_cast<int>(threadIdx.x);
  const int start = static_cast<int>(blockIdx.x) * tile_elements;
  const int count = min(tile_elements, size - start);
  if (lane < count) {
    tile[lane] = data[start + lane];
  }
  __syncthreads();
  if (lane < count) {
    data[size - start - count + lane] = tile[count - 1 - lane];
  }
}

static void check_staged_reverse(twinptx::Case& c, int size) {
  const auto data = c.random<int>(size);
  const auto before = data.to_host();
  staged_reverse<<<(size + tile_elements - 1) / tile_elements, tile_elements>>>(data.data(), size);
  c.expect("data", data, {before.rbegin(), before.rend()});
  c.output("data", data);
}

// One block has nothing to race with.
TWINPTX_CASE(staged_reverse_one_block, c) { check_staged_reverse(c, 201); }

// Fails: far more blocks than a GPU can hold at once.
TWINPTX_CASE(DISABLED_staged_reverse_4m, c) { check_staged_reverse(c, 4 << 20); }
