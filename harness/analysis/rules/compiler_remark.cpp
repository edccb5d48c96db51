// compiler-remark: what ptxas and clang themselves say about a kernel's speed.
//
//   (C7511) Potential Performance Loss: wgmma.mma_async instructions are serialized ... '_Z1kPf'
//   k.cu:7:3: warning: loop not unrolled: the optimizer was unable to ... [-Wpass-failed=...]
#include "analysis/rules/checks.h"
#include "model/findings/costs.h"
#include "model/symbol_name.h"
#include "support/files.h"

namespace twinptx::analysis {
namespace {

bool names_symbol(std::string_view remark, std::string_view symbol) {
  return contains(remark, fmt::format("'{}'", symbol)) ||
         contains(remark, fmt::format("entry {} ", symbol));
}

Finding ptxas_remark(const std::string& remark, const Build& build) {
  const auto symbol = build.binary->symbol;
  Finding finding{.values = findings::CompilerRemark{
                      "ptxas", replace_all(replace_all(remark, fmt::format("'{}'", symbol),
                                                       canonical_name(symbol).name),
                                           fmt::format("entry {} ", symbol), "the kernel ")}};
  if (!contains(remark, "wgmma")) {
    finding.cause = contains(remark, "will be ignored") ? Cause::launch_bounds : Cause::none;
    return finding;
  }
  const auto sites = find_sites(build, [](const Site& site) {
    return site.instruction().spelling.starts_with("wgmma.mma_async");
  });
  if (!sites.empty()) {
    finding.location = sites.begin()->first;
  }
  return finding;
}

// "k.cu:7:3" gives line 7 of k.cu.
Location location_in(std::string_view place) {
  const auto without_column = place.substr(0, place.rfind(':'));
  const auto colon = without_column.rfind(':');
  if (colon == std::string_view::npos) {
    return {};
  }
  return {fs::path(without_column.substr(0, colon)).lexically_normal(),
          leading_integer<int>(without_column.substr(colon + 1)).value_or(0)};
}

// A pragma on a loop with a run-time count is common and mostly harmless, so these are notes.
Findings clang_remarks(const Build& build) {
  Findings found;
  for (const auto line : split_lines(build.compiler_messages)) {
    const auto location = location_in(before(line, ": warning: "));
    if (!contains(line, "[-Wpass-failed") ||
        std::ranges::count(found, location, &Finding::location) > 0) {
      continue;
    }
    const auto is_there = [&](const Site& site) {
      return site.location() == location && site.loop_depth() > 0;
    };
    if (!find_sites(build, is_there).empty()) {
      const std::string text(before(after(line, ": warning: "), ": "));
      found.push_back(
          {.location = location,
           .cause = Cause::rolled_loop,
           .values = findings::CompilerRemark{"clang", text + ", though its pragma asks for that"},
           .accepted = "the remark alone does not show a cost"});
    }
  }
  return found;
}

}  // namespace

Findings check_compiler_remark(const Build& build, const Subject& /*subject*/) {
  auto found = clang_remarks(build);
  if (build.log == nullptr) {
    return found;
  }
  for (const auto& remark : build.log->remarks) {
    if (names_symbol(remark, build.binary->symbol)) {
      found.push_back(ptxas_remark(remark, build));
    }
  }
  return found;
}

}  // namespace twinptx::analysis
