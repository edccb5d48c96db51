// Runs both forms of every twin, or with "NAME racy" or "NAME clean" only one. Prints the name of
// each twin, the cause that its race must be reported with, and a part of the advice.
#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "barrier_twins.cuh"
#include "fence_twins.cuh"
#include "grid_twins.cuh"
#include "scoped_twins.cuh"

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
  const char* advice = "";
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
#define ADVISED(name, blocks, threads, cause, advice) \
  TWIN(name, blocks, threads, cause, launch_plainly, advice)

constexpr const char* before_flag = "put __threadfence() just before the flag is set";
constexpr const char* before_unlock = "put __threadfence() just before the lock is freed";
constexpr const char* after_lock = "put __threadfence() just after the lock is taken";
constexpr const char* widen = "use __threadfence() for the fence";
constexpr const char* hold_lock = "hold one and the same lock";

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
    TWIN(lock_for_each_block, 2, 1, "between-blocks"),
    TWIN(lock_in_shared_memory, 1, 64, "between-warps"),
    TWIN(last_block_sums, 32, 32, "missing-fence"),
    TWIN(handmade_grid_barrier, 2, 64, "missing-fence", launch_cooperatively),

    ADVISED(volatile_stores_of_blocks, 4, 1, "volatile-data", "give each element to one block"),
    ADVISED(volatile_stores_of_warps, 1, 64, "volatile-data", "put __syncthreads() between"),
    ADVISED(volatile_stores_of_lanes, 1, 32, "volatile-data", "give each element to one thread"),
    ADVISED(volatile_counter, 3, 1, "volatile-data", "use atomics"),
    ADVISED(volatile_store_and_exchange, 2, 1, "volatile-data", "use atomics"),
    ADVISED(bound_of_a_search, 4, 32, "volatile-data", "use atomics"),
    ADVISED(sequence_lock, 4, 1, "volatile-data", "to one block"),
    ADVISED(volatile_message_without_fence, 2, 1, "missing-fence", before_flag),
    ADVISED(volatile_message_with_narrow_fence, 2, 1, "fence-scope", widen),
    ADVISED(volatile_message_with_narrow_reader, 2, 1, "fence-scope", widen),
    ADVISED(volatile_message_between_warps, 1, 64, "missing-fence",
            "_block() just before the flag"),
    ADVISED(volatile_message_that_is_tested, 2, 1, "missing-fence", before_flag),
    ADVISED(volatile_read_behind_the_fence, 2, 1, "missing-fence", before_flag),
    ADVISED(volatile_message_after_its_flag, 2, 1, "missing-fence", "make that access first"),
    ADVISED(volatile_relay, 2, 64, "fence-scope", "on the way needs __threadfence()"),
    ADVISED(volatile_ping_pong, 2, 1, "missing-fence", before_flag),
    ADVISED(flag_told_through_shared_memory, 2, 64, "missing-fence", before_flag),
    ADVISED(last_block_reads_volatile_total, 4, 1, "missing-fence", before_flag),
    ADVISED(flag_of_block_scope, 2, 1, "atomic-scope", "device scope"),
    ADVISED(neither_side_has_a_fence, 2, 1, "missing-fence",
            "release; put __threadfence() just after"),
    ADVISED(unrelated_narrow_fence, 2, 1, "missing-fence", "just after the flag is read"),
    ADVISED(lock_without_release, 2, 1, "missing-fence", before_unlock),
    ADVISED(lock_without_acquire, 2, 1, "missing-fence", after_lock),
    ADVISED(lock_with_narrow_release, 3, 1, "fence-scope", widen),
    ADVISED(lock_with_narrow_acquire, 3, 1, "fence-scope", widen),
    ADVISED(lock_of_lanes_without_release, 1, 8, "missing-fence", "_block() just before the lock"),
    ADVISED(plain_data_without_acquire, 2, 33, "missing-fence", after_lock),
    ADVISED(lock_freed_by_a_swap, 2, 1, "missing-fence", before_unlock),
    ADVISED(test_and_set_lock, 3, 2, "missing-fence", after_lock),
    ADVISED(ticket_lock, 3, 1, "missing-fence", after_lock),
    ADVISED(one_value_under_lock, 2, 1, "missing-fence", before_unlock),
    ADVISED(petersons_lock, 2, 1, "missing-fence", before_flag),
    ADVISED(maximum_under_lock, 3, 1, "missing-fence", before_unlock),
    ADVISED(lock_of_block_scope, 2, 1, "atomic-scope", "device scope"),
    ADVISED(lock_of_two_scopes_in_a_block, 1, 64, "missing-fence", "_block() just before the lock"),
    ADVISED(lock_for_a_whole_block, 2, 64, "missing-fence", after_lock),
    ADVISED(one_side_takes_no_lock, 2, 1, "volatile-data", hold_lock),
    ADVISED(read_after_unlock, 2, 1, "volatile-data", hold_lock),
    ADVISED(warp_reads_after_unlock, 1, 64, "volatile-data", hold_lock),
    ADVISED(lane_reads_after_unlock, 1, 2, "volatile-data", hold_lock),
    ADVISED(store_before_lock, 2, 1, "between-blocks", hold_lock),
    ADVISED(first_holder_needs_no_acquire, 2, 1, "missing-fence", after_lock),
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
    std::printf("%s %s %s\n", twin.name, twin.cause, twin.advice);
    for (const bool racy : {false, true}) {
      const bool chosen = argc != 3 || racy == (std::strcmp(argv[2], "racy") == 0);
      if (chosen && !run(twin, racy, memory)) {
        return 1;
      }
    }
  }
}
