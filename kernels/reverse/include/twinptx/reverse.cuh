// Reverses an N-dimensional array along one axis, or a range of a 1-D array, on the GPU. C++17.
//
// `in == out` means in place. The calls are asynchronous on `stream` and return the launch's
// status. A bad axis, range or shape, a null pointer to a non-empty array, or buffers that partly
// overlap return cudaErrorInvalidValue and write nothing.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

namespace twinptx {

// The extents of a row-major array, outermost first: `{4, 5, 6}`.
class Shape {
 public:
  template <class... Extents, std::enable_if_t<(std::is_integral_v<Extents> && ...), int> = 0>
  Shape(Extents... extents) : extents_{static_cast<std::int64_t>(extents)...} {}
  Shape(std::vector<std::int64_t> extents) : extents_(std::move(extents)) {}

  [[nodiscard]] int rank() const { return static_cast<int>(extents_.size()); }
  std::int64_t operator[](int axis) const { return extents_[static_cast<std::size_t>(axis)]; }

 private:
  std::vector<std::int64_t> extents_;
};

namespace detail {

// Any array is `outer` rows of `length` slices of `inner` elements. The slices [first, last) of
// every row change places.
struct Reversal {
  std::int64_t outer;
  std::int64_t length;
  std::int64_t inner;
  std::int64_t first;
  std::int64_t last;
};

// Division by a multiplication, since a GPU has no 64-bit divider. With s = ceil(log2 d) and
// m = ceil(2^(63+s) / d), n / d equals (n * m) >> (63 + s) for every n below 2^63.
struct Divisor {
  explicit Divisor(std::int64_t divisor) : value(divisor) {
    const auto d = static_cast<std::uint64_t>(divisor);
    while ((std::uint64_t{1} << shift) < d) {
      ++shift;
    }
    multiplier = static_cast<std::uint64_t>(((__uint128_t{1} << (63 + shift)) + d - 1) / d);
  }

  [[nodiscard]] __device__ std::int64_t quotient(std::int64_t n) const {
    const auto twice = static_cast<std::uint64_t>(n) << 1;
    return static_cast<std::int64_t>(__umul64hi(twice, multiplier) >> shift);
  }

  std::int64_t value;
  std::uint64_t multiplier = 0;
  int shift = 0;
};

// One thread's work for each of `count` items, numbered as [outer][slices][inner].
struct Items {
  std::int64_t count;
  Divisor slices;
  Divisor inner;
};

inline constexpr int reverse_block_threads = 256;

__device__ inline std::int64_t first_item() {
  return std::int64_t{blockIdx.x} * reverse_block_threads + threadIdx.x;
}

__device__ inline std::int64_t item_step() {
  return std::int64_t{gridDim.x} * reverse_block_threads;
}

// An item is one element of the output.
template <class T>
__global__ void reverse_copy(const T* __restrict__ in, T* __restrict__ out, Reversal r,
                             Items items) {
  for (std::int64_t i = first_item(); i < items.count; i += item_step()) {
    const std::int64_t slices_before = items.inner.quotient(i);
    const std::int64_t slice = slices_before - items.slices.quotient(slices_before) * r.length;
    const bool moves = slice >= r.first && slice < r.last;
    const std::int64_t distance = moves ? (r.last - 1 - slice) - (slice - r.first) : 0;
    out[i] = in[i + distance * r.inner];
  }
}

// An item is an element in the first half of the range, with its mirror image. No other thread
// touches either, so the order in which blocks run cannot matter.
template <class T>
__global__ void reverse_swap(T* data, Reversal r, Items items) {
  for (std::int64_t i = first_item(); i < items.count; i += item_step()) {
    const std::int64_t slices_before = items.inner.quotient(i);
    const std::int64_t row = items.slices.quotient(slices_before);
    const std::int64_t depth = slices_before - row * items.slices.value;
    T* column = data + row * r.length * r.inner + (i - slices_before * r.inner);
    T* low = column + (r.first + depth) * r.inner;
    T* high = column + (r.last - 1 - depth) * r.inner;
    const T kept = *low;
    *low = *high;
    *high = kept;
  }
}

// Unlike <<<>>> with cudaGetLastError, this neither reports nor clears an earlier call's error.
template <class... Arguments>
cudaError_t launch_items(void (*kernel)(Arguments...), std::int64_t count, cudaStream_t stream,
                         Arguments... arguments) {
  constexpr std::int64_t max_blocks = std::int64_t{1} << 20;
  const std::int64_t wanted = (count - 1) / reverse_block_threads + 1;
  const dim3 grid(static_cast<unsigned>(wanted < max_blocks ? wanted : max_blocks));
  void* pointers[] = {static_cast<void*>(&arguments)...};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, dim3(reverse_block_threads),
                          pointers, 0, stream);
}

// The most elements that an array may have: its size in bytes leaves room for a grid's stride.
template <class T>
inline constexpr std::int64_t max_elements = (std::int64_t{1} << 62) / std::int64_t{sizeof(T)};

inline bool partly_overlap(const void* a, const void* b, std::size_t bytes) {
  const auto x = reinterpret_cast<std::uintptr_t>(a);
  const auto y = reinterpret_cast<std::uintptr_t>(b);
  return x != y && (x < y ? y - x : x - y) < bytes;
}

template <class T>
cudaError_t run_reversal(const T* in, T* out, const Reversal& r, cudaStream_t stream) {
  const std::int64_t size = r.outer * r.length * r.inner;
  if (size == 0) {
    return cudaSuccess;
  }
  if (in == nullptr || out == nullptr ||
      partly_overlap(in, out, static_cast<std::size_t>(size) * sizeof(T))) {
    return cudaErrorInvalidValue;
  }
  const std::int64_t slices = in == out ? (r.last - r.first) / 2 : r.length;
  if (slices == 0) {
    return cudaSuccess;
  }
  const Items items{r.outer * slices * r.inner, Divisor(slices), Divisor(r.inner)};
  return in == out ? launch_items(reverse_swap<T>, items.count, stream, out, r, items)
                   : launch_items(reverse_copy<T>, items.count, stream, in, out, r, items);
}

// Whether no extent is negative, and those that are not zero multiply to at most `limit`.
inline bool is_valid(const Shape& shape, std::int64_t limit) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] < 0 || shape[axis] > limit) {
      return false;
    }
    limit /= shape[axis] == 0 ? 1 : shape[axis];
  }
  return true;
}

}  // namespace detail

// out[..., i, ...] = in[..., shape[axis] - 1 - i, ...]. Axes count from 0.
template <class T>
cudaError_t reverse(const T* in, T* out, const Shape& shape, int axis, cudaStream_t stream = {}) {
  if (axis < 0 || axis >= shape.rank() || !detail::is_valid(shape, detail::max_elements<T>)) {
    return cudaErrorInvalidValue;
  }
  detail::Reversal reversal{1, shape[axis], 1, 0, shape[axis]};
  for (int other = 0; other < shape.rank(); ++other) {
    if (other != axis) {
      (other < axis ? reversal.outer : reversal.inner) *= shape[other];
    }
  }
  return detail::run_reversal(in, out, reversal, stream);
}

// Reverses [first, last) and keeps the rest: [1, 5) of 1 2 3 4 5 6 gives 1 5 4 3 2 6.
template <class T>
cudaError_t reverse_range(const T* in, T* out, std::int64_t size, std::int64_t first,
                          std::int64_t last, cudaStream_t stream = {}) {
  if (first < 0 || first > last || last > size || size > detail::max_elements<T>) {
    return cudaErrorInvalidValue;
  }
  return detail::run_reversal(in, out, {1, size, 1, first, last}, stream);
}

}  // namespace twinptx
