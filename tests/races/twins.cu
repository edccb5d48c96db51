// Runs both forms of every twin, or with "NAME racy" or "NAME clean" only one. Prints the name of
// each twin and the cause that its race must be reported with.
#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "barrier_twins.cuh"
#include "fence_twins.cuh"
#include "grid_twins.cuh"

namespace {

using Kernel = void (*)(Memory);

struct Twin;
using Launcher = void (*)(const Twin& twin, bool racy, Memory memory);

void launch_plainly(const Twin& twin, bool racy, Memory memory);

struct Twin {
  const char* name;
  Kernel clean;
  Kernel racy;
  unsigned blocks;
  unsigned threads;
  const char* cause;
  Launcher launch = launch_plainly;
};

constexpr std::size_t array_bytes = 2048 * sizeof(int);

void launch_in(cudaStream_t stream, const Twin& twin, bool racy, Memory memory) {
  (racy ? twin.racy : twin.clean)<<<twin.blocks, twin.threads, 512, stream>>>(memory);
}

void launch_plainly(const Twin& twin, bool racy, Memory memory) {
  launch_in(nullptr, twin, racy, memory);
}

void launch_cooperatively(const Twin& twin, bool racy, Memory memory) {
  void* argument = &memory;
  cudaLaunchCooperativeKernel(racy ? twin.racy : twin.clean, twin.blocks, twin.threads, &argument);
}

// Returns a second stream, which waits for the launch only in the clean form.
cudaStream_t launch_and_fork(const Twin& twin, bool racy, Memory memory) {
  cudaStream_t first = nullptr;
  cudaStream_t second = nullptr;
  cudaEvent_t done = nullptr;
  cudaStreamCreate(&first);
  cudaStreamCreate(&second);
  cudaEventCreate(&done);
  launch_in(first, twin, racy, memory);
  cudaEventRecord(done, first);
  if (!racy) {
    cudaStreamWaitEvent(second, done);
  }
  return second;
}

void launch_twice(const Twin& twin, bool racy, Memory memory) {
  launch_in(launch_and_fork(twin, racy, memory), twin, racy, memory);
}

void launch_and_copy(const Twin& twin, bool racy, Memory memory) {
  cudaMemcpyAsync(memory.out, memory.data, array_bytes, cudaMemcpyDeviceToDevice,
                  launch_and_fork(twin, racy, memory));
}

#define TWIN(name, ...) {#name, name<false>, name<true>, __VA_ARGS__}

const Twin twins[] = {
    TWIN(read_after_write, 1, 64, "between-warps"),
    TWIN(write_after_read, 1, 64, "between-warps"),
    TWIN(one_of_many_readers_writes, 1, 128, "between-warps"),
    TWIN(global_within_block, 1, 64, "between-warps"),
    TWIN(dynamic_shared, 1, 64, "between-warps"),
    TWIN(fence_is_no_barrier, 1, 64, "between-warps"),
    TWIN(voting_barrier, 1, 64, "between-warps"),
    TWIN(barrier_of_two_warps, 1, 128, "between-warps"),
    TWIN(arrive_and_wait, 1, 64, "between-warps"),
    TWIN(neighbouring_lanes, 1, 32, "between-lanes"),
    TWIN(lanes_in_global, 1, 32, "between-lanes"),
    TWIN(half_warp_barrier, 1, 32, "between-lanes"),
    TWIN(chained_warp_barriers, 1, 32, "between-lanes"),
    TWIN(shuffle_is_no_barrier, 1, 32, "between-lanes"),
    TWIN(tiles_of_eight, 1, 64, "between-lanes"),
    TWIN(warp_reduction, 1, 32, "between-lanes"),
    TWIN(lanes_store_to_one_place, 1, 32, "between-lanes"),
    TWIN(neighbouring_shared_bytes, 1, 64, "between-warps"),
    TWIN(shared_histogram, 1, 64, "between-warps"),
    TWIN(asynchronous_copy, 1, 64, "missing-wait"),
    TWIN(generic_pointer_in_call, 1, 64, "between-warps"),

    TWIN(reverse_in_place, 4, 256, "between-blocks"),
    TWIN(stencil_in_place, 2, 64, "between-blocks"),
    TWIN(block_results, 2, 32, "between-blocks"),
    TWIN(device_variable, 2, 1, "between-blocks"),
    TWIN(neighbouring_bytes, 8, 1, "between-blocks"),
    TWIN(byte_within_vector, 2, 1, "between-blocks"),
    TWIN(short_within_word, 2, 1, "between-blocks"),
    TWIN(read_only_cache, 2, 32, "between-blocks"),
    TWIN(grid_barrier, 2, 64, "between-blocks", launch_cooperatively),
    TWIN(second_grid_barrier, 2, 64, "between-blocks", launch_cooperatively),
    TWIN(block_atomic_across_blocks, 2, 32, "atomic-scope"),
    TWIN(mixed_atomic_scopes, 3, 32, "atomic-scope"),
    TWIN(counter_cleared_late, 2, 32, "plain-and-atomic"),
    TWIN(count_read_early, 1, 64, "plain-and-atomic"),
    TWIN(compare_and_swap_loop, 2, 32, "plain-and-atomic"),
    TWIN(kernels_in_two_streams, 1, 32, "between-streams", launch_twice),
    TWIN(kernel_and_copy, 1, 32, "between-streams", launch_and_copy),

    TWIN(fence_before_flag, 2, 1, "missing-fence"),
    TWIN(fence_after_flag, 2, 1, "missing-fence"),
    TWIN(write_after_fence, 2, 1, "missing-fence"),
    TWIN(block_fence_across_blocks, 2, 1, "fence-scope"),
    TWIN(block_fence_in_reader, 2, 1, "fence-scope"),
    TWIN(flag_between_warps, 1, 64, "missing-fence"),
    TWIN(flag_for_whole_block, 2, 64, "missing-fence"),
    TWIN(flag_passed_along, 3, 1, "missing-fence"),
    TWIN(wrong_flag, 3, 1, "missing-fence"),
    TWIN(release_and_acquire, 2, 1, "missing-fence"),
    TWIN(release_of_block_scope, 2, 1, "atomic-scope"),
    TWIN(spin_lock, 2, 33, "missing-fence"),
    TWIN(lock_for_each_block, 2, 1, "missing-fence"),
    TWIN(lock_in_shared_memory, 1, 64, "missing-fence"),
    TWIN(last_block_sums, 32, 32, "missing-fence"),
    TWIN(handmade_grid_barrier, 2, 64, "missing-fence", launch_cooperatively),
};

bool run(const Twin& twin, bool racy, Memory memory) {
  for (int* array : {memory.data, memory.flags, memory.out}) {
    cudaMemset(array, 0, array_bytes);
  }
  cudaDeviceSynchronize();
  twin.launch(twin, racy, memory);
  const auto status = cudaDeviceSynchronize();
  if (status != cudaSuccess || cudaGetLastError() != cudaSuccess) {
    std::fprintf(stderr, "%s failed: %s\n", twin.name, cudaGetErrorString(status));
    return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  Memory memory{};
  for (int** array : {&memory.data, &memory.flags, &memory.out}) {
    cudaMalloc(array, array_bytes);
  }
  for (const auto& twin : twins) {
    if (argc == 3 && std::strcmp(argv[1], twin.name) != 0) {
      continue;
    }
    std::printf("%s %s\n", twin.name, twin.cause);
    for (const bool racy : {false, true}) {
      const bool chosen = argc != 3 || racy == (std::strcmp(argv[2], "racy") == 0);
      if (chosen && !run(twin, racy, memory)) {
        return 1;
      }
    }
  }
}
