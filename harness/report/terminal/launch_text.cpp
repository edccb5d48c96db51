#include "report/terminal/launch_text.h"

#include "report/common/launch_groups.h"

namespace twinptx::report {

void write_launches(Page& page, const Report& report, const ShortNames& names, bool all) {
  constexpr std::size_t few_kernels = 20;
  constexpr double fair_coverage = 0.8;
  const auto kernels = launches_by_kernel(report);
  std::int64_t hidden = 0;
  for (const auto& kernel : kernels) {
    const auto& first = kernel.first();
    if (kernel.verdict() == LaunchVerdict::counted) {
      continue;
    }
    if (!all && kernels.size() > few_kernels && kernel.verdict() <= LaunchVerdict::not_compared &&
        first.coverage >= fair_coverage) {
      ++hidden;
      continue;
    }
    page.gap().put(names.at(first.kernel), Ink::bold).line("  " + first.source, Ink::faint);
    page.line("  " + kernel.summary());
    for (const auto& launch : kernel.launches) {
      page.line("    " + launch_text(launch), Ink::faint);
    }
    if (!first.unreached.empty()) {
      page.line("  never reached: " + kernel.unreached_text());
    }
  }
  if (hidden > 0) {
    page.gap().line(
        fmt::format("--all also shows the launches of {}.", count_of(hidden, "more kernel")),
        Ink::faint);
  }
}

}  // namespace twinptx::report
