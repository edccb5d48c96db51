// Reverses an N-dimensional array along some axes, or a range of a 1-D array, on the GPU. C++17.
//
// `in == out` means in place. The calls only launch kernels on `stream`, and return the launch's
// status. A bad axis, range or shape, a null pointer to a non-empty array, or buffers that partly
// overlap return cudaErrorInvalidValue and write nothing.
#pragma once

#include <cuda_runtime.h>
#include <twinptx/detail/reverse_kernel.cuh>
#include <twinptx/shape.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace twinptx {
namespace detail {

// 4 TiB. Up to here one grid has a block for every pair of tiles.
inline constexpr std::int64_t max_array_bytes = std::int64_t{1} << 42;

// Above 48 `ThreadBytes`, the shared memory leaves too little L1 for the loads in flight.
template <class Word, int ThreadBytes>
cudaError_t launch_tiles(const void* in, void* out, const Words& words, cudaStream_t stream) {
  constexpr int warp_words = ThreadBytes / sizeof(Word) * 32;
  // Four warps are best, but five beat two blocks that each leave their third warp half idle.
  Plan plan = plan_of(words, 4 * warp_words, in == out);
  if (2 * plan.tiling.tile_words() <= max_block_warps * warp_words) {
    plan = plan_of(words, max_block_warps * warp_words, in == out);
  }
  const auto warps = static_cast<int>(divide_up(plan.tiling.tile_words(), warp_words));
  const int threads = 32 * std::max(2, warps);
  const int shared_bytes = 2 * (threads * ThreadBytes + 16);
  void* arguments[] = {static_cast<void*>(&in), static_cast<void*>(&out), &plan};
  // Unlike <<<>>> with cudaGetLastError, this neither reports nor clears an earlier call's error.
  return cudaLaunchKernel(reinterpret_cast<const void*>(reverse_tiles<Word, ThreadBytes>),
                          dim3(plan.tiling.blocks), dim3(threads), arguments, shared_bytes, stream);
}

inline cudaError_t launch_pass(const void* in, void* out, const Levels& levels,
                               cudaStream_t stream) {
  const auto bits =
      reinterpret_cast<std::uintptr_t>(in) | reinterpret_cast<std::uintptr_t>(out) | 16;
  const auto alignment = static_cast<int>(bits & (~bits + 1));
  const Words words = widest_words(levels, alignment);
  switch (words.bytes) {
    case 1:
      // Bytes take the most arithmetic, so each thread spreads its set-up over more of them.
      return launch_tiles<std::uint8_t, 48>(in, out, words, stream);
    case 2:
      return launch_tiles<std::uint16_t, 32>(in, out, words, stream);
    case 16:
      return launch_tiles<uint4, 32>(in, out, words, stream);
    default:
      return launch_tiles<unsigned, 32>(in, out, widest_words(levels, 4), stream);
  }
}

// A pass reverses two runs of neighbouring axes, and leaves the others to later passes. Returns
// how many passes the array needs.
inline int levels_of_pass(const Shape& shape, const Axes& axes, int pass, Levels& levels) {
  int run = 0;  // odd while in a run of reversed axes
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    if (shape[axis] > 1) {
      const bool reversed = std::find(axes.begin(), axes.end(), axis) != axes.end();
      run += reversed == is_reversed(run) ? 0 : 1;
      levels[std::clamp(run - 4 * pass, 0, 4)] *= shape[axis];
    }
  }
  return (run + 3) / 4;
}

// The array's size, or -1 if an extent is negative or the array too large.
inline std::int64_t array_bytes(const Shape& shape, std::int64_t element_bytes) {
  const auto smallest = shape.size() == 0 ? 1 : *std::min_element(shape.begin(), shape.end());
  if (smallest <= 0) {
    return smallest < 0 ? -1 : 0;
  }
  std::int64_t bytes = element_bytes;
  for (const std::int64_t extent : shape) {
    if (extent > max_array_bytes / bytes) {
      return -1;
    }
    bytes *= extent;
  }
  return bytes;
}

inline bool are_usable(const void* in, const void* out, std::int64_t bytes) {
  const auto a = reinterpret_cast<std::uintptr_t>(in);
  const auto b = reinterpret_cast<std::uintptr_t>(out);
  const bool partly_overlap = a != b && (a < b ? b - a : a - b) < static_cast<std::uint64_t>(bytes);
  return bytes == 0 || (bytes > 0 && a != 0 && b != 0 && !partly_overlap);
}

inline bool are_distinct_axes(const Axes& axes, int rank) {
  return std::all_of(axes.begin(), axes.end(), [&](std::int64_t axis) {
    return axis >= 0 && axis < rank && std::count(axes.begin(), axes.end(), axis) == 1;
  });
}

inline cudaError_t reverse_bytes(const void* in, void* out, std::int64_t element_bytes,
                                 const Shape& shape, const Axes& axes, cudaStream_t stream) {
  const std::int64_t bytes = array_bytes(shape, element_bytes);
  if (!are_distinct_axes(axes, shape.size()) || !are_usable(in, out, bytes)) {
    return cudaErrorInvalidValue;
  }
  cudaError_t status = cudaSuccess;
  for (int pass = 0; bytes > 0 && status == cudaSuccess; ++pass, in = out) {
    Levels levels{element_bytes, 1, 1, 1, 1};
    if (pass >= levels_of_pass(shape, axes, pass, levels) && in == out) {
      break;
    }
    status = launch_pass(in, out, levels, stream);
  }
  return status;
}

}  // namespace detail

// Reverses each of the distinct `axes`, written `{0, 2}`. With none, it copies.
template <class T>
cudaError_t reverse_axes(const T* in, T* out, const Shape& shape, const Axes& axes,
                         cudaStream_t stream = {}) {
  // Not is_trivially_copyable: __half2 has a copy constructor, though it is plain data.
  static_assert(std::is_trivially_destructible_v<T>, "elements are moved as bytes");
  return detail::reverse_bytes(in, out, sizeof(T), shape, axes, stream);
}

// out[..., i, ...] = in[..., shape[axis] - 1 - i, ...]. Axes count from 0.
template <class T>
cudaError_t reverse(const T* in, T* out, const Shape& shape, int axis, cudaStream_t stream = {}) {
  return reverse_axes(in, out, shape, {axis}, stream);
}

// Reverses [first, last) and keeps the rest: [1, 5) of 1 2 3 4 5 6 gives 1 5 4 3 2 6.
template <class T>
cudaError_t reverse_range(const T* in, T* out, std::int64_t size, std::int64_t first,
                          std::int64_t last, cudaStream_t stream = {}) {
  if (first < 0 || first > last || last > size ||
      !detail::are_usable(in, out, detail::array_bytes({size}, sizeof(T)))) {
    return cudaErrorInvalidValue;
  }
  cudaError_t status = reverse_axes(in, out, {first}, {}, stream);
  if (status == cudaSuccess) {
    status = reverse_axes(in + first, out + first, {last - first}, {0}, stream);
  }
  return status == cudaSuccess ? reverse_axes(in + last, out + last, {size - last}, {}, stream)
                               : status;
}

}  // namespace twinptx
