// What the specimens of kernels/hazards cost beside their fixed twins: `twinptx bench benchmarks`.
//
// Some specimens ignore blockIdx, so all blocks work on the same cached data. Their times show the
// cost in instructions, and their results mean nothing.

#include <twinptx/case.cuh>

#include "../kernels/hazards/arithmetic.cu"
#include "../kernels/hazards/local_memory.cu"
#include "../kernels/hazards/memory_access.cu"
#include "../kernels/hazards/param_copy.cu"

namespace {

constexpr int threads = 256;
constexpr int floats = 1 << 28;  // 1 GiB
constexpr int vectors = floats / 4;
constexpr int many_blocks = 1 << 13;

// `launch` takes either kernel.
template <class Bad, class Fixed, class Launch>
void time_twins(twinptx::Case& c, Bad bad, Fixed fixed, std::size_t bytes, Launch launch) {
  c.time("faulty", bytes, [&] { launch(bad); });
  c.time("fixed", bytes, [&] { launch(fixed); });
}

}  // namespace

TWINPTX_BENCHMARK(aggregate_select, c) {
  const auto in = c.random<float4>(vectors);
  const auto out = c.empty<float4>(vectors);
  time_twins(c, aggregate_select_bad, aggregate_select_fixed, 8UL * floats, [&](auto kernel) {
    kernel<<<vectors / threads, threads>>>(in.data(), out.data(), vectors);
  });
}

TWINPTX_BENCHMARK(unroll_threshold, c) {
  constexpr int rows = 16;
  const auto in = c.random<int>(rows * 1024);
  const auto weights = c.random<int>(taps);
  const auto out = c.empty<long long>(bands * 1024);
  time_twins(c, unroll_threshold_bad, unroll_threshold_fixed, 0, [&](auto kernel) {
    kernel<<<many_blocks, threads>>>(in.data(), weights.data(), out.data(), rows);
  });
}

TWINPTX_BENCHMARK(inline_threshold, c) {
  const auto state = c.random<unsigned>(8 * threads);
  time_twins(c, inline_threshold_bad, inline_threshold_fixed, 0,
             [&](auto kernel) { kernel<<<many_blocks, threads>>>(state.data()); });
}

TWINPTX_BENCHMARK(launch_bounds_spill, c) {
  constexpr int depth = 128;
  const auto a = c.random<float>(depth * 2048);
  const auto b = c.random<float>(depth * 7);
  const auto out = c.empty<float>(49 * threads);
  time_twins(c, launch_bounds_spill_bad, launch_bounds_spill_fixed, 0, [&](auto kernel) {
    kernel<<<many_blocks, threads>>>(a.data(), b.data(), out.data(), depth);
  });
}

TWINPTX_BENCHMARK(byval_helper_copy, c) {
  const auto in = c.random<float>(floats);
  const auto out = c.empty<float>(floats);
  time_twins(c, byval_helper_copy_bad, byval_helper_copy_fixed, 8UL * floats, [&](auto kernel) {
    kernel<<<floats / threads, threads>>>(Planes{{1.5f}, {0}}, in.data(), out.data());
  });
}

TWINPTX_BENCHMARK(lambda_capture_array, c) {
  constexpr int size = 1 << 25;
  const auto kinds = c.random<int>(size, 0, 2);
  const auto values = c.random<float>(size);
  time_twins(
      c, lambda_capture_array_bad, lambda_capture_array_fixed, 12UL * size, [&](auto kernel) {
        kernel<<<size / threads / 4, threads>>>(Coeffs{{1, -1}}, kinds.data(), values.data(), size);
      });
}

TWINPTX_BENCHMARK(vector_struct_assign, c) {
  const auto in = c.random<float4>(vectors);
  const auto out = c.empty<float4>(vectors);
  time_twins(c, vector_struct_assign_bad, vector_struct_assign_fixed, 8UL * floats,
             [&](auto kernel) { kernel<<<vectors / threads, threads>>>(in.data(), out.data()); });
}

TWINPTX_BENCHMARK(memcpy_bytewise, c) {
  const auto in = c.random<uint4>(threads);
  const auto out = c.empty<unsigned>(threads);
  time_twins(c, memcpy_bytewise_bad, memcpy_bytewise_fixed, 0,
             [&](auto kernel) { kernel<<<16 * many_blocks, threads>>>(in.data(), out.data()); });
}

TWINPTX_BENCHMARK(pointer_table_generic, c) {
  const auto values = c.random<float>(floats);
  std::vector<std::uintptr_t> rows;
  std::vector<long long> offsets;
  for (long long offset = 0; offset < floats; offset += threads) {
    rows.push_back(reinterpret_cast<std::uintptr_t>(values.data() + offset));
    offsets.push_back(offset);
  }
  const auto row_table = c.input(rows);
  const auto offset_table = c.input(offsets);
  c.time("faulty", 8UL * floats, [&] {
    pointer_table_generic_bad<<<floats / threads, threads>>>(
        reinterpret_cast<float**>(row_table.data()), -1);
  });
  c.time("fixed", 8UL * floats, [&] {
    pointer_table_generic_fixed<<<floats / threads, threads>>>(values.data(), offset_table.data(),
                                                               -1);
  });
}

TWINPTX_BENCHMARK(double_literal, c) {
  constexpr int size = 1 << 14;
  const auto in = c.random<float>(size);
  const auto labels = c.random<int>(size, 0, many_blocks);
  const auto out = c.empty<float>(many_blocks * threads);
  time_twins(c, double_literal_bad, double_literal_fixed, 0, [&](auto kernel) {
    kernel<<<many_blocks, threads>>>(in.data(), labels.data(), out.data(), size);
  });
}

TWINPTX_BENCHMARK(index_division_64, c) {
  constexpr unsigned width = 1000;
  const auto bias = c.random<float>(floats / width + 1);
  const auto values = c.random<float>(floats);
  time_twins(c, index_division_64_bad, index_division_64_fixed, 8UL * floats, [&](auto kernel) {
    kernel<<<floats / threads, threads>>>(bias.data(), values.data(), width);
  });
}
