#include "report/common/launch_groups.h"

#include <cmath>

#include "support/text.h"

namespace twinptx::report {
namespace {

std::string_view launch_verdict_words(LaunchVerdict verdict) {
  switch (verdict) {
    case LaunchVerdict::contraction:
      return "equal but for contraction";
    case LaunchVerdict::atomic_order:
      return "equal but for the order of atomics";
    case LaunchVerdict::approximation:
      return "equal but for approximate instructions";
    case LaunchVerdict::within_tolerance:
      return "within tolerance";
    case LaunchVerdict::not_compared:
      return "not compared";
    case LaunchVerdict::failed:
      return "a race or a fault";
    default:
      return name_of(verdict);
  }
}

}  // namespace

LaunchVerdict KernelLaunches::verdict() const {
  auto worst = LaunchVerdict::none;
  for (const auto& launch : launches) {
    if (launch.verdict != LaunchVerdict::not_compared) {
      worst = std::max<LaunchVerdict>(worst, launch.verdict);
    }
  }
  return worst == LaunchVerdict::none ? LaunchVerdict::not_compared : worst;
}

std::string KernelLaunches::summary() const {
  const bool is_one = launches.size() == 1;
  return fmt::format("{} {} {} {}% of its code: {}", launches.size(), name_of(first().origin),
                     is_one ? "launch reaches" : "launches reach",
                     std::floor(100 * first().coverage), launch_verdict_words(verdict()));
}

std::string KernelLaunches::unreached_text() const {
  Strings parts;
  std::string_view file;
  for (const auto& [start, last] : first().unreached) {
    auto& part =
        parts.emplace_back(std::exchange(file, start.file) == start.file ? "" : start.file + ":");
    part += last == start.line ? std::to_string(last) : fmt::format("{}-{}", start.line, last);
  }
  return join(parts, ", ");
}

std::vector<KernelLaunches> launches_by_kernel(const Report& report) {
  std::vector<KernelLaunches> kernels;
  for (std::span<const LaunchReport> rest(report.launches); !rest.empty();) {
    const auto end = std::ranges::find_if(rest, [&](const LaunchReport& launch) {
      return launch.kernel != rest[0].kernel || launch.source != rest[0].source;
    });
    kernels.push_back({{rest.begin(), end}});
    rest = {end, rest.end()};
  }
  return kernels;
}

}  // namespace twinptx::report
