// The kinds of memory instruction, by which PTX and SASS are counted alike.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>

#include "model/enum_names.h"

namespace twinptx {

enum class Space : std::uint8_t { global, shared, local, generic, constant, param };

inline std::span<const std::string_view> enum_names(Space /*unused*/) {
  static constexpr std::string_view names[] = {"global",  "shared",   "local",
                                               "generic", "constant", "param"};
  return names;
}

struct Access {
  Space space = Space::generic;
  bool is_store = false;
  int bits = 0;

  auto operator<=>(const Access&) const = default;
};

// Static counts: they grow with unrolling, so fewer is not better.
using AccessCounts = std::map<Access, int>;

}  // namespace twinptx
