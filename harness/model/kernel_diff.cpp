#include "model/kernel_diff.h"

#include <array>

namespace twinptx {

std::string_view level_name(Level level) {
  static constexpr std::array<std::string_view, 3> names{"lines", "ptx", "sass"};
  return names.at(static_cast<std::size_t>(level));
}

std::string_view verdict_name(Verdict verdict) {
  static constexpr std::array<std::string_view, 4> names{"identical", "renamed", "rescheduled",
                                                         "changed"};
  return names.at(static_cast<std::size_t>(verdict));
}

}  // namespace twinptx
