// Cases for twinptx::reverse and twinptx::reverse_range, each also checked against the CPU.

#include <twinptx/case.cuh>
#include <twinptx/reverse.cuh>

namespace {

using Byte = unsigned char;

std::int64_t elements_from(const twinptx::Shape& shape, int first_axis) {
  std::int64_t count = 1;
  for (int axis = first_axis; axis < shape.rank(); ++axis) {
    count *= shape[axis];
  }
  return count;
}

template <class T>
std::vector<T> reversed_on_cpu(const std::vector<T>& in, const twinptx::Shape& shape, int axis) {
  const std::int64_t stride = elements_from(shape, axis + 1);
  std::vector<T> out(in.size());
  for (std::int64_t i = 0; i < elements_from(shape, 0); ++i) {
    const std::int64_t position = i / stride % shape[axis];
    out[i + (shape[axis] - 1 - 2 * position) * stride] = in[i];
  }
  return out;
}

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
  std::string extents;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    extents += (axis == 0 ? "" : "x") + std::to_string(shape[axis]);
  }
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const auto data = c.random<T>(elements_from(shape, 0));
    check_both_ways(c, extents + " axis " + std::to_string(axis), data,
                    reversed_on_cpu(data.to_host(), shape, axis),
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

TWINPTX_CASE(reverse_lengths_around_a_block, c) {
  for (const int length : {1, 2, 3, 255, 256, 257, 511, 512, 513, 10007}) {
    check_every_axis<float>(c, {length});
  }
}

TWINPTX_CASE(reverse_range, c) {
  check_range(c, c.input<float>({1, 2, 3, 4, 5, 6}), 1, 5, {1, 5, 4, 3, 2, 6});
  for (const auto& [first, last] : {std::pair{0, 1001}, {0, 0}, {7, 8}, {3, 900}, {500, 1001}}) {
    const auto data = c.random<float>(1001);
    const auto before = data.to_host();
    auto expected = before;
    for (int i = first; i < last; ++i) {
      expected[i] = before[first + last - 1 - i];
    }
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
  const auto size = elements_from(shape, 0);
  const auto data = c.random<Byte>(size);
  const auto copy = c.empty<Byte>(size);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const auto expected = reversed_on_cpu(data.to_host(), shape, axis);
    c.check(twinptx::reverse(data.data(), copy.data(), shape, axis));
    c.expect("out of place", copy, expected);
    c.check(twinptx::reverse(data.data(), data.data(), shape, axis));
    c.expect("in place", data, expected);
  }
  const auto before = data.to_host();
  c.check(twinptx::reverse_range(data.data(), copy.data(), size, 1, size));
  c.expect("range", copy, [&] {
    std::vector<Byte> expected(before.rbegin(), before.rend() - 1);
    expected.insert(expected.begin(), before.front());
    return expected;
  }());
  c.output("last 4096", copy.data() + size - 4096, 4096);
}
