// What a run did not check, so that no format shows it as clean.
#pragma once

#include <map>
#include <string>

#include "model/report.h"
#include "support/text.h"

namespace twinptx::report {

// The report's `not_checked`, the kernels whose figures are incomplete, and the cases and timings
// that came to no verdict.
Strings limits_of(const Report& report);

// "k.cu under clang: ", or nothing for a failure that is about no source.
std::string failure_prefix(const Failure& failure);

// "k.cu under clang: it does not compile", with any further lines and the hint.
std::string failure_text(const Failure& failure);

// Tells which kernels did not get all of their checks.
class KernelGaps {
 public:
  explicit KernelGaps(const Report& report);

  // Empty if there is no gap. The kernel need not have been built under that variant.
  [[nodiscard]] std::string reason(const KernelReport& kernel, const std::string& variant) const;

 private:
  using SourceAndVariant = std::pair<std::string, std::string>;  // an empty one stands for any

  std::string why_no_rules_;
  std::map<SourceAndVariant, std::string> first_failures_;
};

}  // namespace twinptx::report
