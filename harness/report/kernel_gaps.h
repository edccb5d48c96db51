// Tells which kernels did not get all of their checks, so that no format shows them as clean.
#pragma once

#include <map>
#include <string>

#include "model/report.h"

namespace twinptx::report {

class KernelGaps {
 public:
  explicit KernelGaps(const Report& report);

  // Empty if there is no gap. The kernel need not have been built under that variant.
  [[nodiscard]] std::string reason(const KernelReport& kernel, const std::string& variant) const;

 private:
  std::string rules_;  // why they did not run
  // The first failure of each source and variant. An empty one stands for any.
  std::map<std::pair<std::string, std::string>, std::string> failures_;
};

}  // namespace twinptx::report
