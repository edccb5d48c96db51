#include "report/common/changes.h"

#include "report/common/costs.h"
#include "support/text.h"

namespace twinptx::report {
namespace {

// Code is padded to a multiple of this.
constexpr std::int64_t code_step_bytes = 128;

// One kernel under one variant, and under that variant at the base.
struct Pair {
  const KernelReport& kernel;
  const VariantFacts& before;
  const VariantFacts& after;
  const KernelCost* cost_before = nullptr;
  const KernelCost* cost_after = nullptr;
  std::vector<const Finding*> findings;  // those of today
};

const Finding* finding_of(const Pair& pair, Rule rule) {
  const auto found = std::ranges::find_if(pair.findings, [&](const Finding* finding) {
    return finding->rule == rule && finding->cause != Cause::other_variant;
  });
  return found == pair.findings.end() ? nullptr : *found;
}

Location dearest_line(const Pair& pair) {
  for (const auto& line : pair.cost_after != nullptr ? std::span(pair.cost_after->lines)
                                                     : std::span<const LineCost>()) {
    if (line.location.line > 0) {
      return line.location;
    }
  }
  return pair.kernel.location;
}

std::string time_text(const KernelCost& cost, double unit) {
  return fmt::format("{:.2f}, bound by {}", cost.relative_time.value_or(0) / unit,
                     resource_text(cost.bound));
}

void add_speed(const Pair& pair, std::vector<Change>& changes) {
  if (pair.cost_before == nullptr || pair.cost_after == nullptr ||
      !pair.cost_before->relative_time || !pair.cost_after->relative_time) {
    return;
  }
  const auto unit = *pair.cost_before->relative_time;
  const auto ratio = *pair.cost_after->relative_time / unit;
  const auto* const slowdown = finding_of(pair, Rule::slowdown);
  if (std::max(ratio, 1 / ratio) >= least_felt_ratio || (slowdown != nullptr && ratio > 1)) {
    changes.push_back({ratio > 1 ? ChangeKind::slower : ChangeKind::faster, &pair.kernel,
                       pair.after.variant, std::max(ratio, 1 / ratio),
                       time_text(*pair.cost_before, unit), time_text(*pair.cost_after, unit),
                       slowdown != nullptr ? slowdown->location : dearest_line(pair)});
  }
}

void add_size(const Pair& pair, std::vector<Change>& changes) {
  const auto before = pair.before.facts.code_bytes.value_or(0);
  const auto after = pair.after.facts.code_bytes.value_or(0);
  const auto ratio = static_cast<double>(after) / static_cast<double>(before);
  if (before > 0 && after > before + code_step_bytes && ratio >= least_felt_ratio) {
    changes.push_back({ChangeKind::larger, &pair.kernel, pair.after.variant, ratio,
                       fmt::format("{} B", before), fmt::format("{} B", after),
                       pair.kernel.location});
  }
}

// The finding has the first value that differs among its details, behind each variant's name.
void add_results(const Pair& pair, std::vector<Change>& changes) {
  const auto* const finding = finding_of(pair, Rule::result_changed);
  if (finding == nullptr) {
    return;
  }
  const auto value_under = [&](const std::string& variant) {
    for (const auto& detail : finding->details) {
      if (detail.starts_with(variant + ": ")) {
        return std::string(after(detail, ": "));
      }
    }
    return std::string("unknown");
  };
  changes.push_back({ChangeKind::other_results, &pair.kernel, pair.after.variant, 1,
                     value_under(pair.before.variant), value_under(pair.after.variant),
                     finding->location});
}

}  // namespace

bool has_base(const Report& report) {
  return std::ranges::any_of(report.variants,
                             [](const VariantInfo& variant) { return !variant.base_of.empty(); });
}

std::vector<Change> changes_of(const Report& report) {
  using Key = std::tuple<std::string_view, std::string_view, std::string_view, std::string_view>;
  std::map<Key, std::vector<const Finding*>> findings;
  for (const auto& finding : report.findings) {
    findings[{finding.kernel, finding.source, finding.arch, finding.variant}].push_back(&finding);
  }
  const CostIndex index(report);
  std::vector<Change> changes;
  for (const auto& kernel : report.kernels) {
    for (const auto& base : report.variants) {
      const auto before = std::ranges::find(kernel.variants, base.name, &VariantFacts::variant);
      const auto after = std::ranges::find(kernel.variants, base.base_of, &VariantFacts::variant);
      if (before == kernel.variants.end() || after == kernel.variants.end()) {
        continue;
      }
      Pair pair{.kernel = kernel,
                .before = *before,
                .after = *after,
                .findings = findings[{kernel.name, kernel.source, kernel.arch, base.base_of}]};
      if (const auto* const costs = index.find(kernel)) {
        pair.cost_before = costs->of(base.name);
        pair.cost_after = costs->of(base.base_of);
      }
      add_results(pair, changes);
      add_speed(pair, changes);
      add_size(pair, changes);
    }
  }
  std::ranges::stable_sort(
      changes, {}, [](const Change& change) { return std::pair(change.kind, -change.ratio); });
  return changes;
}

std::string change_text(const Change& change) {
  switch (change.kind) {
    case ChangeKind::slower:
      return estimate_text(change.ratio);
    case ChangeKind::faster:
      return estimate_text(1 / change.ratio);
    case ChangeKind::larger:
      return ratio_text(change.ratio) + " times as much code";
    case ChangeKind::other_results:
      break;
  }
  return "other results";
}

}  // namespace twinptx::report
