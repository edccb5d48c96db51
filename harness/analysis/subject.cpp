#include "analysis/subject.h"

#include <filesystem>

namespace twinptx::analysis {

void Build::set_ptx(ptx::Kernel kernel) {
  ptx = std::make_unique<const ptx::Kernel>(std::move(kernel));
  for (const auto& body : ptx->bodies) {
    flows.push_back(make_dataflow(body));
  }
}

Location Build::location() const {
  return ptx ? function_location(ptx->bodies.front()) : Location{};
}

bool is_library_kernel(const Build& build) {
  return build.location().line > 0 &&
         std::ranges::all_of(build.ptx->bodies, [](const ptx::Body& body) {
           return body.user_positions.empty() || body.user_positions[0] < 0;
         });
}

Location function_location(const ptx::Body& body) {
  const auto& positions = body.function.positions;
  if (positions.empty()) {
    return {};
  }
  // A caller always comes before what was inlined into it.
  return {std::filesystem::path(positions.front().file).lexically_normal(), positions.front().line};
}

SitesByLine find_sites(const Build& build, const std::function<bool(const Site&)>& chosen) {
  SitesByLine sites;
  for (const auto& flow : build.flows) {
    if (ptx::is_library_function(flow.body->function.declaration->name)) {
      continue;
    }
    const ptx::Position* position = nullptr;
    std::vector<Site>* line = nullptr;
    for (Site site{&flow}; site.index < flow.instructions().size(); ++site.index) {
      if (chosen(site)) {
        const auto* here = flow.body->user_position(site.index);
        const bool moved = std::exchange(position, here) != here;
        line = line == nullptr || moved ? &sites[site.location()] : line;
        line->push_back(site);
      }
    }
  }
  return sites;
}

Finding finding_at(const Location& location, const std::vector<Site>& sites) {
  Finding finding{.location = location};
  for (const auto& site : sites) {
    finding.loop_depth = std::max(finding.loop_depth, site.loop_depth());
  }
  return finding;
}

std::optional<std::vector<const ListingLine*>> sass_accesses_at(const Build& build,
                                                                const Location& location) {
  if (build.sass == nullptr) {
    return std::nullopt;
  }
  const auto& known = build.sass->locations;
  const auto id = std::ranges::find(known, location) - known.begin();
  std::vector<const ListingLine*> lines;
  for (const auto& line : build.sass->lines) {
    if (line.access && (known.empty() || location.line == 0 || line.location == id)) {
      lines.push_back(&line);
    }
  }
  return lines;
}

}  // namespace twinptx::analysis
