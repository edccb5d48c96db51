#include "crosscheck/shared_code.h"

namespace twinptx {
namespace {

Strings shared_kernels(const BuildCode& a, const BuildCode& b) {
  Strings names;
  for (const auto& [digest, kernels] : a.kernels) {
    if (b.kernels.contains(digest)) {
      append(names, kernels);
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

void report_shared_code(const std::vector<BuildCode>& builds, Report& report) {
  for (std::size_t later = 1; later < builds.size(); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      const auto& left = builds[earlier];
      const auto& right = builds[later];
      auto names = shared_kernels(left, right);
      // An executable that was given twice has a line of its own.
      if (names.empty() || left.variant == right.variant) {
        continue;
      }
      if (names.size() > 2) {
        names = {names.front(), fmt::format("{} more kernels", names.size() - 1)};
      }
      add_unique(
          report.not_checked,
          Limit(fmt::format("a second build of {}: {} and {} gave the emulator the same code",
                            prose_list(names), left.variant, right.variant)));
      break;
    }
  }
}

}  // namespace twinptx
