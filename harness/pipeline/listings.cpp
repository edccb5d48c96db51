#include "pipeline/listings.h"

#include <algorithm>

#include "diff/diff.h"
#include "support/error.h"

namespace twinptx::pipeline {

Listing ptx_listing(const Evaluation& evaluation, std::size_t kernel, ptx::Numbering numbering) {
  const auto* entry = evaluation.entry_of(evaluation.kernels()[kernel]);
  if (entry == nullptr) {
    throw Error("there is no PTX for {} to show", evaluation.arch).hint("use --level sass");
  }
  return ptx::make_listing(
      ptx::load_kernel(evaluation.ptx->module, *entry, evaluation.system_folders), numbering);
}

std::vector<KernelDiff> same_family_verdicts(const EvaluatedTarget& target,
                                             const std::vector<Pairing>& pairings) {
  std::vector<KernelDiff> verdicts;
  for (const auto& [left, right] : sides_to_diff(target.sides, true)) {
    const auto& a = target.sides[left];
    const auto& b = target.sides[right];
    for (const auto& [name, members] : pairings) {
      if (!members[left] || !members[right]) {
        continue;
      }
      auto diff = diff::diff_listings(ptx_listing(a, *members[left], ptx::Numbering::original),
                                      ptx_listing(b, *members[right], ptx::Numbering::original),
                                      Level::ptx);
      verdicts.push_back({name, unit_name(*target.unit), target.arch, a.variant.name,
                          b.variant.name, diff.level, diff.code, diff.verdict, diff.added,
                          diff.removed, std::move(diff.causes)});
    }
  }
  return verdicts;
}

std::vector<std::pair<std::size_t, std::size_t>> sides_to_diff(const std::vector<Evaluation>& sides,
                                                               bool same_family_only) {
  const bool has_base = std::ranges::any_of(
      sides, [](const Evaluation& side) { return side.variant.base.has_value(); });
  const auto belong_together = [&](const Variant& left, const Variant& right) {
    if (has_base) {
      return left.base && left.name == right.name + "@" + left.base->revision;
    }
    return !same_family_only || left.compiler.family == right.compiler.family;
  };
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t right = 1; right < sides.size(); ++right) {
    for (std::size_t left = 0; left < right; ++left) {
      if (belong_together(sides[left].variant, sides[right].variant)) {
        pairs.emplace_back(left, right);
        break;
      }
    }
  }
  return pairs;
}

}  // namespace twinptx::pipeline
