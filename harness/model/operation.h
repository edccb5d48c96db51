// What an instruction does, in the terms that PTX and SASS share. The TWINPTX_OPERATION facts of
// facts.def are made of these.
#pragma once

#include <compare>
#include <cstdint>

namespace twinptx {

enum class OperationKind : std::uint8_t {
  other,
  call,  // or a trap
  volatile_access,
  async_load,    // cp.async
  bulk_copy,     // cp.async.bulk, to or from shared memory
  matrix_load,   // ldmatrix
  matrix_store,  // stmatrix
  mma,
  async_mma,  // wgmma and tcgen05.mma
  barrier,    // of a block or a cluster, or an arrival at an mbarrier
  warp_barrier,
  wait,  // for asynchronous work, an mbarrier or an earlier grid
  fence,
  proxy_fence,  // orders asynchronous work against a thread's own accesses
  atomic,       // on global or generic memory
  shared_atomic,
};

enum class MemoryScope : std::uint8_t { block, cluster, device, system };

struct Operation {
  OperationKind kind = OperationKind::other;
  MemoryScope scope = MemoryScope::device;  // of one that synchronises
  // Memory that outlives the block: global, generic and constant memory, textures and surfaces.
  bool reads_memory = false;
  bool writes_memory = false;
  bool acquires = false;
  bool releases = false;
  bool is_compare_and_swap = false;
  bool is_commit = false;     // it closes a group, and is of the kind `wait`
  bool is_reduction = false;  // a bulk copy that updates each element atomically
  bool is_system_call = false;
  bool is_special_fp64 = false;
  // The bits that a thread moves, or the products of a matrix instruction. 0 if that is not stated.
  int size = 0;

  auto operator<=>(const Operation&) const = default;
};

// A bulk copy moves whole units of this size.
inline constexpr int bulk_copy_bits = 128;

struct MatrixShape {
  int m = 0;
  int n = 0;
  int k = 0;
};

// A warp's hardware takes tiles of at most 16 by 8, so a larger wmma counts as one of its parts.
inline int products_of(OperationKind kind, MatrixShape shape) {
  constexpr int largest_warp_tile = 16 * 8;
  const int tile = shape.m * shape.n;
  if (kind == OperationKind::mma && tile > largest_warp_tile) {
    return largest_warp_tile * shape.k;
  }
  return tile * shape.k;
}

}  // namespace twinptx
