// The extents of an array, and lists of its axes.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>
#include <vector>

namespace twinptx {

// Integers, written `{4, 5, 6}` or taken from a container. Up to 16 need no heap memory.
class IntegerList {
 public:
  template <class... Values, std::enable_if_t<(std::is_integral_v<Values> && ...), int> = 0>
  IntegerList(Values... values)
      : IntegerList(
            std::array<std::int64_t, sizeof...(Values)>{static_cast<std::int64_t>(values)...}) {}

  template <class Container, class = decltype(std::size(std::declval<const Container&>()))>
  IntegerList(const Container& values) : size_(std::size(values)) {
    if (size_ > few_.size()) {
      many_.assign(std::begin(values), std::end(values));
    } else {
      std::copy(std::begin(values), std::end(values), few_.begin());
    }
  }

  [[nodiscard]] int size() const { return static_cast<int>(size_); }
  [[nodiscard]] const std::int64_t* begin() const {
    return many_.empty() ? few_.data() : many_.data();
  }
  [[nodiscard]] const std::int64_t* end() const { return begin() + size_; }
  std::int64_t operator[](int index) const { return begin()[index]; }

 private:
  std::size_t size_;
  std::array<std::int64_t, 16> few_{};
  std::vector<std::int64_t> many_;
};

// The extents of a row-major array, outermost first.
using Shape = IntegerList;
// Axes count from 0, the outermost.
using Axes = IntegerList;

}  // namespace twinptx
