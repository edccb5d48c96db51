#include "model/launch_report.h"

#include "support/text.h"

namespace twinptx {
namespace {

std::string shape_text(const LaunchShape& shape) {
  std::span<const std::uint32_t> sizes(shape);
  while (sizes.size() > 1 && sizes.back() == 1) {
    sizes = sizes.first(sizes.size() - 1);
  }
  return join(sizes, ",");
}

}  // namespace

std::string launch_text(const LaunchReport& launch) {
  Strings words{"grid=" + shape_text(launch.grid), "block=" + shape_text(launch.block)};
  if (launch.shared_bytes > 0) {
    words.push_back(fmt::format("shared={}", launch.shared_bytes));
  }
  append(words, launch.arguments);
  return join(words, " ");
}

}  // namespace twinptx
