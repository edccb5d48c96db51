#include "pipeline/costs/estimates.h"

#include "pipeline/costs/costs.h"

namespace twinptx::pipeline {
namespace {

// Null unless it was counted. Overloaded kernels carry their parameters in a cost, and never in a
// timing.
const KernelCost* find_cost(const std::string& kernel, const std::string& variant,
                            const std::vector<KernelCost>& costs) {
  const auto found = std::ranges::find_if(costs, [&](const KernelCost& cost) {
    return cost.variant == variant && cost.relative_time &&
           (cost.kernel == kernel || cost.kernel.starts_with(kernel + "("));
  });
  return found == costs.end() ? nullptr : &*found;
}

std::optional<double> time_of_line(const Location& location, const KernelCost& cost) {
  const auto line = std::ranges::find(cost.lines, location, &LineCost::location);
  return line == cost.lines.end() ? 0 : line->relative_time;
}

}  // namespace

void add_line_times(const Plan& plan, const Workspace& workspace, Report& report) {
  auto request = usual_cost_request(workspace);
  Report counted;
  for (const auto& diff : report.diffs) {
    if (diff.level == Level::lines && !diff.rows.empty()) {
      counted.kernels.push_back({diff.kernel, diff.source, diff.arch, {{diff.left}, {diff.right}}});
    }
  }
  if (!request || counted.kernels.empty()) {
    return;
  }
  request->has_all_lines = true;
  measure_costs(plan, *request, workspace, counted);
  std::map<Place, const KernelCost*> costs;
  for (const auto& cost : counted.costs) {
    if (!cost.lines.empty()) {
      costs[{cost.kernel, cost.source, cost.arch, cost.variant}] = &cost;
    }
  }
  for (auto& diff : report.diffs) {
    const auto left = costs.find({diff.kernel, diff.source, diff.arch, diff.left});
    const auto right = costs.find({diff.kernel, diff.source, diff.arch, diff.right});
    for (auto& row :
         left == costs.end() || right == costs.end() ? std::span<SourceRow>() : diff.rows) {
      row.left_time = time_of_line(row.location, *left->second);
      row.right_time = time_of_line(row.location, *right->second);
    }
  }
  report.costs = std::move(counted.costs);
  append(report.not_checked, counted.not_checked);
  append(report.remarks, counted.remarks);
}

void add_estimated_ratios(Report& report) {
  for (auto& timing : report.timings) {
    const auto* const baseline =
        timing.kernels.size() == 1
            ? find_cost(timing.kernels[0], timing.variants.front().variant, report.costs)
            : nullptr;
    for (auto& own : timing.variants) {
      const auto* const cost =
          baseline != nullptr ? find_cost(timing.kernels[0], own.variant, report.costs) : nullptr;
      if (cost != nullptr) {
        own.estimated_ratio = cost->relative_time.value_or(1) / baseline->relative_time.value_or(1);
      }
    }
  }
}

}  // namespace twinptx::pipeline
