#include "analysis/subject.h"

#include <cassert>
#include <filesystem>

namespace twinptx::analysis {

void Build::set_ptx(ptx::Kernel kernel) {
  ptx = std::make_unique<const ptx::Kernel>(std::move(kernel));
  for (const auto& body : ptx->bodies) {
    flows.push_back(make_dataflow(body));
  }
}

Location Build::location() const {
  if (!ptx) {
    return {};
  }
  return function_location(ptx->bodies.front());
}

bool has_user_lines(const ptx::Body& body) {
  return !body.user_positions.empty() && body.user_positions[0] >= 0;
}

bool is_library_kernel(const Build& build) {
  return build.location().line > 0 && std::ranges::none_of(build.ptx->bodies, has_user_lines);
}

Location location_of(const ptx::Position& position) {
  return {std::filesystem::path(position.file).lexically_normal(), position.line};
}

Location function_location(const ptx::Body& body) {
  const auto& positions = body.function.positions;
  if (positions.empty()) {
    return {};
  }
  // A caller always comes before what was inlined into it.
  return location_of(positions.front());
}

Access Site::access() const {
  const auto access = ptx::memory_access(instruction());
  assert(access);
  return *access;
}

const ptx::Operand& Site::address() const {
  const auto* address = ptx::address_operand(instruction());
  assert(address != nullptr);
  return *address;
}

SitesByLine find_sites(const Build& build, const std::function<bool(const Site&)>& chosen) {
  SitesByLine sites;
  for (const auto& flow : build.flows) {
    if (ptx::is_library_function(flow.body->function.declaration->name)) {
      continue;
    }
    // Making a Location is slow, and neighbours mostly share one.
    const ptx::Position* last_position = nullptr;
    std::vector<Site>* line = nullptr;
    for (Site site{&flow}; site.index < flow.instructions().size(); ++site.index) {
      if (!chosen(site)) {
        continue;
      }
      const auto* position = flow.body->user_position(site.index);
      if (line == nullptr || position != last_position) {
        line = &sites[site.location()];
        last_position = position;
      }
      line->push_back(site);
    }
  }
  return sites;
}

int deepest_loop(const std::vector<Site>& sites) {
  int depth = 0;
  for (const auto& site : sites) {
    depth = std::max(depth, site.loop_depth());
  }
  return depth;
}

Finding finding_at(const Location& location, const std::vector<Site>& sites) {
  return {.location = location, .loop_depth = deepest_loop(sites)};
}

std::optional<std::vector<const ListingLine*>> sass_accesses_at(const Build& build,
                                                                const Location& location) {
  if (build.sass == nullptr) {
    return std::nullopt;
  }
  const auto& known = build.sass->locations;
  const auto id = std::ranges::find(known, location) - known.begin();
  const bool takes_all = known.empty() || location.line == 0;
  std::vector<const ListingLine*> lines;
  for (const auto& line : build.sass->lines) {
    if (line.access && (takes_all || line.location == id)) {
      lines.push_back(&line);
    }
  }
  return lines;
}

}  // namespace twinptx::analysis
