// The launches of a report, kernel by kernel.
#pragma once

#include <span>

#include "model/report.h"

namespace twinptx::report {

struct KernelLaunches {
  std::span<const LaunchReport> launches;  // never empty

  [[nodiscard]] const LaunchReport& first() const { return launches.front(); }
  // The worst of those that ran to a comparison or a fault, if any did.
  [[nodiscard]] LaunchVerdict verdict() const;
  [[nodiscard]] bool has_passed() const { return verdict() < LaunchVerdict::not_compared; }
  // "2 invented launches reach 97% of its code: equal"
  [[nodiscard]] std::string summary() const;
  // "k.cu:12-14, 20". Empty if every line was reached.
  [[nodiscard]] std::string unreached_text() const;
};

std::vector<KernelLaunches> launches_by_kernel(const Report& report);

}  // namespace twinptx::report
