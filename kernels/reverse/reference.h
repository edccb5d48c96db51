// Reversal on the CPU, sharing nothing with the library's method, and names for shapes.
#pragma once

#include <twinptx/shape.h>

#include <algorithm>
#include <string>
#include <vector>

using Byte = unsigned char;

// Of the axes from `first_axis` on.
inline std::int64_t elements_of(const twinptx::Shape& shape, int first_axis = 0) {
  std::int64_t count = 1;
  for (int axis = first_axis; axis < shape.size(); ++axis) {
    count *= shape[axis];
  }
  return count;
}

template <class T>
std::vector<T> reversed_on_cpu(std::vector<T> data, const twinptx::Shape& shape,
                               const twinptx::Axes& axes) {
  for (const std::int64_t axis : axes) {
    const std::int64_t row = elements_of(shape, static_cast<int>(axis));
    const std::int64_t slice = elements_of(shape, static_cast<int>(axis) + 1);
    for (T* start = data.data(); start != data.data() + data.size(); start += row) {
      for (T *low = start, *high = start + row - slice; low < high; low += slice, high -= slice) {
        std::swap_ranges(low, low + slice, high);
      }
    }
  }
  return data;
}

// "4x5x6 axis 0,2"
inline std::string describe(const twinptx::Shape& shape, const twinptx::Axes& axes) {
  const auto joined = [](const twinptx::IntegerList& values, const char* separator) {
    std::string text;
    for (const std::int64_t value : values) {
      text += (text.empty() ? "" : separator) + std::to_string(value);
    }
    return text;
  };
  return joined(shape, "x") + " axis " + joined(axes, ",");
}
