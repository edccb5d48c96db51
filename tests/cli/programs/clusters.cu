// Prints what the threads of clusters see, and which launches of clusters are refused.
// clusters.txt is its output on an H200 under CUDA 13.0:
//   nvcc -arch=sm_90 clusters.cu && ./a.out
#include <cooperative_groups.h>
#include <cuda_runtime.h>

#include <cstdio>
#include <vector>

namespace cg = cooperative_groups;

constexpr int threads = 48;
constexpr int words_of_block = 16;

// Each block adds to the counters of all others, and reads those of the next.
__global__ void exchange(unsigned* out) {
  __shared__ unsigned counters[2];
  __shared__ float sum;
  __shared__ unsigned* pointer;
  extern __shared__ unsigned tags[];
  const auto cluster = cg::this_cluster();
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  tags[threadIdx.x] = block * 1000 + threadIdx.x;
  if (threadIdx.x == 0) {
    counters[0] = counters[1] = 0;
    sum = 0;
    pointer = &tags[5];
  }
  cluster.sync();
  const unsigned target = threadIdx.x % cluster.num_blocks();
  const unsigned next = (cluster.block_rank() + 1) % cluster.num_blocks();
  atomicAdd(cluster.map_shared_rank(&counters[0], target), block + 1);
  atomicMax(cluster.map_shared_rank(&counters[1], target), tags[threadIdx.x]);
  atomicAdd(cluster.map_shared_rank(&sum, target), 0.25F * block);
  cluster.barrier_arrive();
  const unsigned* const theirs = *cluster.map_shared_rank(&pointer, next);
  const unsigned tag = *theirs;
  cluster.barrier_wait();
  if (threadIdx.x == 0) {
    const auto place = cluster.block_index();
    const auto index = __clusterIdx();
    const auto count = __clusterGridDimInClusters();
    const unsigned seen[words_of_block] = {
        cluster.block_rank(),
        cluster.num_blocks(),
        place.x + 16 * place.y + 256 * place.z,
        index.x + 16 * index.y + 256 * index.z,
        count.x + 16 * count.y + 256 * count.z,
        cluster.dim_blocks().y,
        __clusterDimIsSpecified(),
        counters[0],
        counters[1],
        *cluster.map_shared_rank(&counters[0], next),
        __float_as_uint(sum),
        tag,
        cluster.query_shared_rank(theirs),
        __isCtaShared(theirs),
        __isClusterShared(theirs),
        cluster.map_shared_rank(&tags[5], cluster.block_rank()) == pointer};
    for (int at = 0; at < words_of_block; ++at) {
      out[block * words_of_block + at] = seen[at];
    }
  }
  cluster.sync();
}

__global__ void unbound() {}
__global__ void __cluster_dims__(2) in_pairs() {}

namespace {

struct Launch {
  Launch(dim3 grid, dim3 cluster)
      : config{grid, threads, threads * sizeof(unsigned), nullptr, &attribute, 1} {
    attribute.id = cudaLaunchAttributeClusterDimension;
    attribute.val.clusterDim = {cluster.x, cluster.y, cluster.z};
  }
  cudaLaunchAttribute attribute{};
  cudaLaunchConfig_t config;
};

void try_exchange(dim3 grid, dim3 cluster) {
  std::vector<unsigned> seen(std::size_t{grid.x} * grid.y * grid.z * words_of_block);
  unsigned* out = nullptr;
  cudaMalloc(&out, seen.size() * sizeof(unsigned));
  const Launch launch(grid, cluster);
  cudaLaunchKernelEx(&launch.config, exchange, out);
  const auto error =
      cudaMemcpy(seen.data(), out, seen.size() * sizeof(unsigned), cudaMemcpyDeviceToHost);
  std::printf("clusters of %u,%u,%u: error %d,", cluster.x, cluster.y, cluster.z, error);
  for (int word = 0; word < words_of_block; ++word) {
    unsigned digest = 0;
    for (std::size_t at = word; at < seen.size(); at += words_of_block) {
      digest = digest * 31 + seen[at];
    }
    std::printf(" %x", digest);
  }
  std::printf("\n");
}

void try_launch(void (*kernel)(), unsigned blocks, dim3 cluster) {
  const Launch launch(blocks, cluster);
  int active = 0;
  int largest = 0;
  const auto launched = cudaLaunchKernelEx(&launch.config, kernel);
  const auto asked = cudaOccupancyMaxActiveClusters(&active, kernel, &launch.config);
  cudaOccupancyMaxPotentialClusterSize(&largest, kernel, &launch.config);
  std::printf("%u blocks in clusters of %u: error %d, occupancy %d %d %d\n", blocks, cluster.x,
              launched, asked, active > 0 ? 1 : 0, largest);
  cudaGetLastError();
}

void try_attribute(void (*kernel)(), cudaFuncAttribute which, int value) {
  const auto error = cudaFuncSetAttribute(kernel, which, value);
  cudaFuncAttributes has{};
  cudaFuncGetAttributes(&has, kernel);
  std::printf("attribute %d: error %d, then %d %d,%d,%d %d %d\n", which, error,
              has.clusterDimMustBeSet, has.requiredClusterWidth, has.requiredClusterHeight,
              has.requiredClusterDepth, has.clusterSchedulingPolicyPreference,
              has.nonPortableClusterSizeAllowed);
  cudaGetLastError();
}

}  // namespace

int main() {
  const dim3 none(0, 0, 0);
  try_exchange(3, none);
  try_exchange(4, 1);
  try_exchange(6, 2);
  try_exchange({21, 2}, 7);
  try_exchange({6, 6, 2}, {3, 2, 1});
  try_exchange({2, 4, 4}, {2, 2, 2});
  cudaFuncSetAttribute(exchange, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  try_exchange({4, 8}, {4, 4});
  for (const dim3 cluster : {dim3(2), dim3(3), dim3(16), dim3(0), none}) {
    try_launch(unbound, 16, cluster);
  }
  for (const dim3 cluster : {dim3(1), dim3(2), dim3(4), none}) {
    try_launch(in_pairs, 4, cluster);
  }
  try_attribute(in_pairs, cudaFuncAttributeRequiredClusterWidth, 4);
  try_attribute(unbound, cudaFuncAttributeClusterDimMustBeSet, 1);
  try_attribute(unbound, cudaFuncAttributeClusterSchedulingPolicyPreference, 1);
  try_attribute(unbound, cudaFuncAttributeNonPortableClusterSizeAllowed, 1);
  try_launch(unbound, 16, 16);
  try_attribute(unbound, cudaFuncAttributeRequiredClusterWidth, 2);
  try_launch(unbound, 4, none);
  try_attribute(unbound, cudaFuncAttributeRequiredClusterHeight, 1);
  try_attribute(unbound, cudaFuncAttributeRequiredClusterDepth, 1);
  try_launch(unbound, 4, none);
  try_launch(unbound, 3, none);
  try_launch(unbound, 4, 4);
}
