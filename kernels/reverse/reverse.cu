// Cases for <twinptx/reverse.cuh>, each also checked against the CPU, and its benchmarks.

#include <twinptx/case.cuh>
#include <twinptx/reverse.cuh>

#include <algorithm>
#include <vector>

#include "baseline.cuh"
#include "benchmarks.cuh"
#include "properties.cuh"
#include "reference.h"

namespace {

// Runs `reverse(in, out)` out of place and then in place.
template <class T, class Reverse>
void check_both_ways(twinptx::Case& c, const std::string& name, const twinptx::Buffer<T>& data,
                     const std::vector<T>& expected, Reverse reverse) {
  const auto copy = c.empty<T>(data.size());
  c.check(reverse(data.data(), copy.data()));
  c.expect(name, copy, expected);
  c.output(name, copy);
  c.check(reverse(data.data(), data.data()));
  c.expect(name + " in place", data, expected);
  c.output(name + " in place", data);
}

template <class T>
void check_every_axis(twinptx::Case& c, const twinptx::Shape& shape) {
  for (int axis = 0; axis < shape.size(); ++axis) {
    const auto data = c.random<T>(elements_of(shape));
    check_both_ways(c, describe(shape, {axis}), data,
                    reversed_on_cpu(data.to_host(), shape, {axis}),
                    [&](const T* in, T* out) { return twinptx::reverse(in, out, shape, axis); });
  }
}

void check_range(twinptx::Case& c, const twinptx::Buffer<float>& data, std::int64_t first,
                 std::int64_t last, const std::vector<float>& expected) {
  const auto name = "[" + std::to_string(first) + ", " + std::to_string(last) + ")";
  check_both_ways(c, name, data, expected, [&](const float* in, float* out) {
    return twinptx::reverse_range(in, out, data.size(), first, last);
  });
}

}  // namespace

TWINPTX_CASE(reverse_every_axis, c) {
  check_every_axis<float>(c, {4, 5, 6});
  check_every_axis<float>(c, {3, 1, 7, 2, 9});
  check_every_axis<Byte>(c, {33, 129, 3});
}

TWINPTX_CASE(reverse_lengths_around_a_tile, c) {
  for (const int length : {1, 2, 3, 1023, 1024, 1025, 2047, 2048, 2049, 10007}) {
    check_every_axis<float>(c, {length});
  }
}

TWINPTX_CASE(reverse_several_axes, c) {
  check_both_ways<int>(
      c, "2x3", c.input({1, 2, 3, 4, 5, 6}), {6, 5, 4, 3, 2, 1},
      [](auto* in, auto* out) { return twinptx::reverse_axes(in, out, {2, 3}, {1, 0}); });
  // More axes than a Shape holds in itself, and three passes.
  const twinptx::Shape shape{3, 1, 2, 1, 2, 1, 3, 1, 2, 1, 3, 1, 2, 1, 2, 1, 3, 1, 2};
  const twinptx::Axes axes{0, 3, 4, 8, 12, 16};
  const auto data = c.random<short>(elements_of(shape));
  check_both_ways(c, "19 axes", data, reversed_on_cpu(data.to_host(), shape, axes),
                  [&](auto* in, auto* out) { return twinptx::reverse_axes(in, out, shape, axes); });
}

// Random shapes seldom put two reversed axes outside a tile, where odd extents leave middle slices
// for two blocks to share.
TWINPTX_CASE(reverse_two_axes_with_the_tiles_cut_at_each_level, c) {
  const std::vector<twinptx::Shape> shapes{
      {3, 2, 3, 1301}, {3, 2, 601, 3}, {3, 151, 5, 3}, {151, 3, 3, 3}};
  const std::vector<twinptx::Axes> pairs_of_axes{{0, 2}, {1, 3}, {0, 3}};
  for (const auto& shape : shapes) {
    for (const auto& axes : pairs_of_axes) {
      const auto data = c.random<float>(elements_of(shape));
      check_both_ways(
          c, describe(shape, axes), data, reversed_on_cpu(data.to_host(), shape, axes),
          [&](auto* in, auto* out) { return twinptx::reverse_axes(in, out, shape, axes); });
    }
  }
}

// A graph cannot capture an allocation or a wait.
TWINPTX_CASE(DISABLED_reverse_in_a_graph, c) {
  const auto data = c.input<float>({1, 2, 3, 4, 5, 6});
  const auto copy = c.empty<float>(6);
  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  c.check(cudaStreamCreate(&stream));
  c.check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  c.check(twinptx::reverse_range(data.data(), copy.data(), 6, 1, 5, stream));
  c.check(twinptx::reverse(copy.data(), copy.data(), {2, 3}, 0, stream));
  c.check(cudaStreamEndCapture(stream, &graph));
  c.check(cudaGraphInstantiate(&runnable, graph, 0));
  c.check(cudaGraphLaunch(runnable, stream));
  c.expect("copy", copy, {3, 2, 6, 1, 5, 4});
  c.output("copy", copy);
  c.check(cudaGraphExecDestroy(runnable));
  c.check(cudaGraphDestroy(graph));
  c.check(cudaStreamDestroy(stream));
}

TWINPTX_CASE(reverse_baseline, c) {
  const auto data = c.random<float>(5 * 7 * 11);
  const auto copy = c.empty<float>(data.size());
  reverse_baseline<<<2, 256>>>(data.data(), copy.data(), 5 * 7 * 11, 7, 11);
  c.expect("copy", copy, reversed_on_cpu(data.to_host(), {5, 7, 11}, {1}));
  c.output("copy", copy);
}

TWINPTX_CASE(reverse_random_shapes, c) { check_random_reversals(c, 1, 150); }

TWINPTX_CASE(DISABLED_reverse_many_random_shapes, c) { check_random_reversals(c, 2, 5000); }

TWINPTX_CASE(reverse_range, c) {
  check_range(c, c.input<float>({1, 2, 3, 4, 5, 6}), 1, 5, {1, 5, 4, 3, 2, 6});
  for (const auto& [first, last] :
       std::vector<std::pair<int, int>>{{0, 1001}, {0, 0}, {7, 8}, {3, 900}, {500, 1001}}) {
    const auto data = c.random<float>(1001);
    auto expected = data.to_host();
    std::reverse(expected.begin() + first, expected.begin() + last);
    check_range(c, data, first, last, expected);
  }
}

TWINPTX_CASE(reverse_empty_or_invalid_writes_nothing, c) {
  const auto data = c.random<float>(12);
  const auto before = data.to_host();
  float* const p = data.data();
  float* const null = nullptr;
  c.check(twinptx::reverse(p, p + 1, {3, 0, 4}, 0));
  c.check(twinptx::reverse(null, null, {0}, 0));
  c.check(twinptx::reverse_range(null, null, 0, 0, 0));

  const auto refused = [](cudaError_t status) { return status == cudaErrorInvalidValue; };
  const std::int64_t huge = std::int64_t{1} << 32;
  c.require(refused(twinptx::reverse(p, p, {3, 4}, 2)), "an axis past the rank is refused");
  c.require(refused(twinptx::reverse(p, p, {3, 4}, -1)), "a negative axis is refused");
  c.require(refused(twinptx::reverse(p, p, {}, 0)), "a shape without axes is refused");
  c.require(refused(twinptx::reverse(p, p, {-3, -4}, 0)), "a negative extent is refused");
  c.require(refused(twinptx::reverse(p, p, {huge, huge}, 0)), "an overflowing shape is refused");
  c.require(refused(twinptx::reverse_axes(p, p, {3, 4}, {1, 1})), "a repeated axis is refused");
  c.require(refused(twinptx::reverse_range(p, p + 5, 6, 0, 2)),
            "overlap beside a range is refused");
  c.require(refused(twinptx::reverse(p, p + 5, {6}, 0)), "partial overlap is refused");
  c.require(refused(twinptx::reverse(p, null, {6}, 0)), "a null pointer is refused");
  c.require(refused(twinptx::reverse_range(p, p, 12, -1, 4)), "a negative start is refused");
  c.require(refused(twinptx::reverse_range(p, p, 12, 5, 4)), "a backward range is refused");
  c.require(refused(twinptx::reverse_range(p, p, 12, 0, 13)), "a range past the end is refused");
  c.expect("data", data, before);
  c.output("data", data);
}

// More than 2^32 elements: 8 GiB on the device and 12 GiB on the host, so only on request.
TWINPTX_CASE(DISABLED_reverse_64_bit_sizes, c) {
  const twinptx::Shape shape{3, 1431655771};
  const auto size = elements_of(shape);
  const auto data = c.random<Byte>(size);
  const auto copy = c.empty<Byte>(size);
  for (int axis = 0; axis < shape.size(); ++axis) {
    const auto expected = reversed_on_cpu(data.to_host(), shape, {axis});
    c.check(twinptx::reverse(data.data(), copy.data(), shape, axis));
    c.expect("out of place", copy, expected);
    c.check(twinptx::reverse(data.data(), data.data(), shape, axis));
    c.expect("in place", data, expected);
  }
  auto expected = data.to_host();
  std::reverse(expected.begin() + 1, expected.end());
  c.check(twinptx::reverse_range(data.data(), copy.data(), size, 1, size));
  c.expect("range", copy, expected);
  c.output("last 4096", copy.data() + size - 4096, 4096);
}
