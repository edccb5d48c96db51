// A place in source code.
#pragma once

#include <compare>
#include <string>

namespace twinptx {

struct Location {
  std::string file;
  int line = 0;  // from 1; 0 is unknown

  auto operator<=>(const Location&) const = default;
};

}  // namespace twinptx
