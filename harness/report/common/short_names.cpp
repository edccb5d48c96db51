#include "report/common/short_names.h"

#include "model/short_name.h"

namespace twinptx::report {
namespace {

// The tag grows until it is unique.
std::string unique_tagged_name(const std::string& name, std::map<std::string, int>& uses) {
  for (std::size_t digits = 4;; ++digits) {
    auto shown = tagged_name(name, digits);
    if (++uses[shown] == 1) {
      return shown;
    }
  }
}

}  // namespace

ShortNames short_names(const Report& report) {
  ShortNames names;
  for (const auto& kernel : report.kernels) {
    names[kernel.name];
  }
  for (const auto& cost : report.costs) {
    names[cost.kernel];
  }
  for (const auto& finding : report.findings) {
    names[finding.kernel];
  }
  for (const auto& launch : report.launches) {
    names[launch.kernel];
  }
  for (const auto& diff : report.diffs) {
    names[diff.kernel];
  }
  std::map<std::string, int> uses;
  for (auto& [name, shown] : names) {
    shown = short_name(name);
    ++uses[shown];
  }
  for (auto& [name, shown] : names) {
    if (uses[shown] > 1) {
      shown = unique_tagged_name(name, uses);
    }
  }
  return names;
}

}  // namespace twinptx::report
