// The costs of a report, kernel by kernel, and the words for them.
#pragma once

#include <span>

#include "model/report.h"

namespace twinptx::report {

// One kernel for one architecture.
struct KernelCosts {
  std::span<const KernelCost> variants;  // never empty

  [[nodiscard]] const KernelCost& first() const { return variants.front(); }
  // Null if it has none.
  [[nodiscard]] const KernelCost* of(std::string_view variant) const;
  // The greatest relative time, or 1.
  [[nodiscard]] double spread() const;
};

class CostIndex {
 public:
  // The report must outlive this.
  explicit CostIndex(const Report& report);

  [[nodiscard]] const std::vector<KernelCosts>& all() const { return all_; }
  // Null if it was not run.
  [[nodiscard]] const KernelCosts* find(const KernelReport& kernel) const;

 private:
  std::vector<KernelCosts> all_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::size_t> index_;
};

// "1.72", or "?".
std::string relative_time_text(const KernelCost* cost);

// "estimated time 1.72, bound by stores to L2; 9216 warp instructions, ..."
std::string cost_summary(const KernelCost& cost);

// The finding's message, after its cost if it has one that the message does not give.
std::string message_with_cost(const Finding& finding);

}  // namespace twinptx::report
