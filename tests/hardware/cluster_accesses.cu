// Bulk copies and accesses to the shared memory of another block, for Nsight Compute's counts.
#include <cstdint>
#include <initializer_list>

namespace {

struct Places {
  unsigned tile;
  unsigned barrier;
  unsigned other_tile;
  unsigned other_barrier;
};

__device__ void synchronize_cluster() {
  asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

// The wait comes after a pause, so that it takes one try on a GPU too.
template <class Body>
__device__ void in_pair(unsigned expected_bytes, Body body) {
  alignas(128) __shared__ unsigned tile[1024];
  __shared__ std::uint64_t barrier;
  Places places{static_cast<unsigned>(__cvta_generic_to_shared(tile)),
                static_cast<unsigned>(__cvta_generic_to_shared(&barrier))};
  asm("mapa.shared::cluster.u32 %0, %2, %4; mapa.shared::cluster.u32 %1, %3, %4;"
      : "=&r"(places.other_tile), "=r"(places.other_barrier)
      : "r"(places.tile), "r"(places.barrier), "r"(blockIdx.x ^ 1));
  for (unsigned at = threadIdx.x; at < 1024; at += 32) {
    tile[at] = at;
  }
  if (threadIdx.x == 0) {
    asm volatile(
        "mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(
            places.barrier),
        "r"(expected_bytes)
        : "memory");
  }
  asm volatile("fence.proxy.async;" ::: "memory");
  synchronize_cluster();
  body(places);
  __nanosleep(20'000);
  asm volatile(
      "{ .reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again; }" ::
          "r"(places.barrier)
      : "memory");
  synchronize_cluster();
}

}  // namespace

__global__ void __cluster_dims__(2) only_barriers(unsigned* /*data*/) {
  in_pair(0, [](const Places&) {});
}

// NOLINTBEGIN(readability-non-const-parameter): main launches all kernels through one type
__global__ void __cluster_dims__(2) bulk_load(unsigned* data) {
  in_pair(4096, [&](const Places& places) {
    if (threadIdx.x == 0) {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 4096, "
          "[%2];" ::"r"(places.tile),
          "l"(data), "r"(places.barrier)
          : "memory");
    }
  });
}

__global__ void __cluster_dims__(2) bulk_store(unsigned* data) {
  in_pair(0, [&](const Places& places) {
    if (threadIdx.x == 0) {
      const unsigned first = 1024 * blockIdx.x;
      asm volatile(
          "cp.async.bulk.global.shared::cta.bulk_group [%1], [%0], 4096; "
          "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"r"(places.tile),
          "l"(data + first)
          : "memory");
    }
  });
}
// NOLINTEND(readability-non-const-parameter)

__global__ void __cluster_dims__(2) async_store(unsigned* /*data*/) {
  in_pair(128, [](const Places& places) {
    asm volatile(
        "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.u32 [%0], %0, [%1];" ::"r"(
            places.other_tile + 4 * threadIdx.x),
        "r"(places.other_barrier)
        : "memory");
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the text of an asm statement takes none
#define REMOTE(name, stride, text)                                   \
  __global__ void __cluster_dims__(2) name(unsigned* data) {         \
    in_pair(0, [&](const Places& places) {                           \
      unsigned value = data[threadIdx.x];                            \
      asm volatile(text                                              \
                   : "+r"(value)                                     \
                   : "r"(places.other_tile + (stride) * threadIdx.x) \
                   : "memory");                                      \
      data[64 + 32 * blockIdx.x + threadIdx.x] = value;              \
    });                                                              \
  }
// NOLINTEND(bugprone-macro-parentheses)
REMOTE(remote_load, 4, "ld.shared::cluster.u32 %0, [%1];")
REMOTE(remote_strided_load, 32, "ld.shared::cluster.u32 %0, [%1];")
REMOTE(remote_store, 4, "st.shared::cluster.u32 [%1], %0;")
REMOTE(remote_strided_store, 32, "st.shared::cluster.u32 [%1], %0;")
REMOTE(remote_atomic, 8, "atom.shared::cluster.add.u32 %0, [%1], %0;")

int main() {
  unsigned* data = nullptr;
  cudaMalloc(&data, 8192);
  cudaMemset(data, 0, 8192);
  for (auto* const kernel :
       {only_barriers, bulk_load, bulk_store, async_store, remote_load, remote_strided_load,
        remote_store, remote_strided_store, remote_atomic}) {
    kernel<<<2, 32>>>(data);
  }
  return cudaDeviceSynchronize();
}
