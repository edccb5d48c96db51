#include "report/common/costs.h"

#include "support/text.h"

namespace twinptx::report {

const KernelCost* KernelCosts::of(std::string_view variant) const {
  const auto found = std::ranges::find(variants, variant, &KernelCost::variant);
  return found == variants.end() ? nullptr : &*found;
}

double KernelCosts::spread() const {
  double most = 1;
  for (const auto& cost : variants) {
    most = std::max(most, cost.relative_time.value_or(1));
  }
  return most;
}

CostIndex::CostIndex(const Report& report) {
  const auto key_of = [](const KernelCost& cost) {
    return decltype(index_)::key_type{cost.kernel, cost.source, cost.arch};
  };
  for (auto first = report.costs.begin(); first != report.costs.end();) {
    const auto end = std::find_if(first, report.costs.end(), [&](const KernelCost& cost) {
      return key_of(cost) != key_of(*first);
    });
    index_.emplace(key_of(*first), all_.size());
    all_.push_back({{first, end}});
    first = end;
  }
}

const KernelCosts* CostIndex::find(const KernelReport& kernel) const {
  const auto found = index_.find({kernel.name, kernel.source, kernel.arch});
  return found == index_.end() ? nullptr : &all_[found->second];
}

std::string relative_time_text(const KernelCost* cost) {
  if (cost == nullptr || !cost->relative_time) {
    return "?";
  }
  return fmt::format("{:.2f}", *cost->relative_time);
}

std::string cost_summary(const KernelCost& cost) {
  if (!cost.counts) {
    return "not run: " + cost.obstacle;
  }
  Strings counts;
  for (const auto& count : std::span(count_table).first(profiler_counts)) {
    counts.push_back(fmt::format("{} {}", count.name, (*cost.counts).*count.member));
  }
  return fmt::format("estimated time {} of the fastest variant's, bound by {}; {}",
                     relative_time_text(&cost), resource_text(cost.bound), join(counts, ", "));
}

std::string message_with_cost(const Finding& finding) {
  if (!finding.cost || finding.rule == Rule::slowdown || finding.rule == Rule::golden) {
    return finding.message;
  }
  return fmt::format("{}: {}", estimate_text(*finding.cost), finding.message);
}

}  // namespace twinptx::report
