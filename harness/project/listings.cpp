#include "project/listings.h"

#include <algorithm>

#include "support/error.h"

namespace twinptx::project {

Listing ptx_listing(const Compilation& compilation, std::size_t kernel, ptx::Numbering numbering) {
  const auto* entry = compilation.entry_of(compilation.cubin.kernels[kernel]);
  if (entry == nullptr) {
    throw Error("there is no PTX for {} to show", compilation.arch).hint("use --level sass");
  }
  return ptx::make_listing(
      ptx::load_kernel(*compilation.module, *entry, compilation.system_folders), numbering);
}

std::vector<std::pair<std::size_t, std::size_t>> sides_to_diff(const Compilations& compilations,
                                                               bool same_family_only) {
  const bool has_base = std::ranges::any_of(
      compilations, [](const auto& compilation) { return compilation->variant.base.has_value(); });
  const auto belong_together = [&](const Variant& left, const Variant& right) {
    if (has_base) {
      return left.base && left.name == right.name + "@" + left.base->revision;
    }
    return !same_family_only || left.compiler.family == right.compiler.family;
  };
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  for (std::size_t right = 1; right < compilations.size(); ++right) {
    for (std::size_t left = 0; left < right; ++left) {
      if (belong_together(compilations[left]->variant, compilations[right]->variant)) {
        pairs.emplace_back(left, right);
        break;
      }
    }
  }
  return pairs;
}

}  // namespace twinptx::project
