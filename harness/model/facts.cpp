#include "model/facts.h"

#include <array>

namespace twinptx {

std::string_view space_name(Space space) {
  static constexpr std::array<std::string_view, 6> names{"global",  "shared",   "local",
                                                         "generic", "constant", "param"};
  return names.at(static_cast<std::size_t>(space));
}

}  // namespace twinptx
