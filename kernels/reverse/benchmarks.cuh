// What `twinptx bench kernels/reverse` times: arrays of about 1 GiB, out of place and in place.
#pragma once

#include <twinptx/case.cuh>
#include <twinptx/reverse.cuh>

#include "baseline.cuh"
#include "reference.h"

class ReverseTimer {
 public:
  explicit ReverseTimer(twinptx::Case& c)
      : c_(c), in_(c.random<Byte>(room_bytes)), out_(c.empty<Byte>(room_bytes)) {}

  template <class T>
  void axes(const twinptx::Shape& shape, const twinptx::Axes& axes) {
    both_ways<T>(describe(shape, axes), elements_of(shape),
                 [&](const T* in, T* out) { return twinptx::reverse_axes(in, out, shape, axes); });
  }

  template <class T>
  void every_axis(const twinptx::Shape& shape) {
    for (int axis = 0; axis < shape.size(); ++axis) {
      axes<T>(shape, {axis});
    }
  }

  // Rows of a multiple of 16 bytes, and rows of an odd number of elements.
  template <class T>
  void aligned_and_odd(std::int64_t odd_extent) {
    every_axis<T>({1024, 1024, 1024 / sizeof(T)});
    every_axis<T>({1021, odd_extent, 3});
  }

  template <class T>
  void unaligned() {
    constexpr std::int64_t size = (1 << 30) / sizeof(T);
    both_ways<T>("range [1, n - 2)", size, [&](const T* in, T* out) {
      return twinptx::reverse_range(in, out, size, 1, size - 2);
    });
    both_ways<T>("pointers + 1 and + 3", size, [&](const T* in, T* out) {
      return twinptx::reverse(in == out ? in + 3 : in + 1, out + 3, {size}, 0);
    });
  }

  void baseline() {
    constexpr unsigned size = 1021 * 87653 * 3;
    c_.time("4 B 1021x87653x3 axis 1 baseline", 2 * sizeof(float) * size, [&] {
      reverse_baseline<<<(size + 255) / 256, 256>>>(reinterpret_cast<float*>(in_.data()),
                                                    reinterpret_cast<float*>(out_.data()), size,
                                                    87653, 3);
    });
  }

 private:
  static constexpr std::size_t room_bytes = (1 << 30) + (1 << 20);

  template <class T, class Reverse>
  void both_ways(const std::string& what, std::size_t elements, Reverse reverse) {
    const std::size_t bytes = elements * sizeof(T);
    c_.require(bytes + 3 * sizeof(T) <= room_bytes, "the array fits the buffers");
    auto* const in = reinterpret_cast<T*>(in_.data());
    auto* const out = reinterpret_cast<T*>(out_.data());
    const auto name = std::to_string(sizeof(T)) + " B " + what;
    c_.time(name, 2 * bytes, [&] { c_.check(reverse(in, out)); });
    c_.time(name + " in place", 2 * bytes, [&] { c_.check(reverse(out, out)); });
  }

  twinptx::Case& c_;
  twinptx::Buffer<Byte> in_;
  twinptx::Buffer<Byte> out_;
};

// NOLINTBEGIN(misc-definitions-in-headers): one source includes this
TWINPTX_BENCHMARK(reverse_1_gib, c) {
  ReverseTimer timer(c);
  timer.aligned_and_odd<float>(87653);
  timer.aligned_and_odd<double>(43819);
  timer.aligned_and_odd<double2>(21911);
  timer.aligned_and_odd<std::uint16_t>(175277);
  timer.aligned_and_odd<Byte>(350551);
  timer.axes<float>({1021, 87653, 3}, {0, 2});
  timer.every_axis<float>({261887, 1025});  // rows just longer than a tile
  timer.every_axis<float>({209551, 1281});
  timer.axes<Byte>({87381, 4096, 3}, {1});  // RGB images, left to right
  timer.axes<Byte>({50081, 1021, 7, 3}, {2});
  timer.unaligned<float>();
  timer.unaligned<double>();
  timer.unaligned<std::uint16_t>();
  timer.unaligned<Byte>();
  timer.baseline();
}
// NOLINTEND(misc-definitions-in-headers)
