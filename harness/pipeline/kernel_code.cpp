#include "pipeline/kernel_code.h"

#include <algorithm>

#include "pipeline/evidence.h"
#include "pipeline/listings.h"

namespace twinptx::pipeline {
namespace {

CodeText code_text(const Listing& listing, const std::vector<Variant>& variants) {
  CodeText code{.locations = listing.locations};
  for (const auto& line : listing.lines) {
    code.lines.push_back(line.text);
    code.places.push_back(line.location);
  }
  for (auto& location : code.locations) {
    location.file = shown_file(location.file, variants);
  }
  return code;
}

std::vector<KernelCode> code_of_side(const EvaluatedTarget& target, std::size_t side,
                                     const Examined& examined, const std::vector<Variant>& variants,
                                     const Workspace& workspace) {
  const auto& evaluation = target.sides[side];
  std::vector<KernelCode> listings;
  std::vector<std::size_t> indices;
  for (const auto& [name, members] : examined.pairings) {
    if (members[side]) {
      listings.push_back({name, unit_name(*target.unit), target.arch, evaluation.variant.name});
      indices.push_back(*members[side]);
    }
  }
  const auto nvdisasm = find_nvdisasm(evaluation, workspace);
  std::map<std::string, Listing> sass;
  if (nvdisasm) {
    sass = fetch_sass(evaluation, indices, true, *nvdisasm, *workspace.runner);
  }
  for (std::size_t at = 0; at < indices.size(); ++at) {
    const auto& kernel = evaluation.kernels()[indices[at]];
    if (evaluation.entry_of(kernel) != nullptr) {
      listings[at].ptx =
          code_text(ptx_listing(evaluation, indices[at], ptx::Numbering::original), variants);
    }
    if (nvdisasm) {
      listings[at].sass = code_text(sass.at(std::string(kernel.symbol)), variants);
    }
  }
  return listings;
}

}  // namespace

std::vector<KernelCode> kernel_code(const EvaluatedTarget& target, Examined& examined,
                                    const std::vector<Variant>& variants,
                                    const Workspace& workspace) {
  std::vector<std::vector<KernelCode>> sides(target.sides.size());
  workspace.pool().parallel_for(sides.size(), [&](std::size_t side) {
    sides[side] = code_of_side(target, side, examined, variants, workspace);
  });
  std::vector<KernelCode> listings;
  for (auto& side : sides) {
    append(listings, std::move(side));
  }
  if (std::ranges::any_of(listings, [](const KernelCode& code) { return !code.sass; })) {
    examined.not_checked.emplace_back("the SASS listings, since nvdisasm was not found");
  }
  return listings;
}

}  // namespace twinptx::pipeline
