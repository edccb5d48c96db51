// narrow-access: memory is moved in smaller pieces than it could be. The PTX raises the suspicion,
// and the SASS confirms it, since ptxas merges some accesses by itself.
#include <cassert>
#include <numeric>
#include <set>

#include "analysis/addresses.h"
#include "analysis/rules/checks.h"
#include "model/findings/loads_and_stores.h"

namespace twinptx::analysis {
namespace {

// Loads or stores, of shared or of global memory.
struct AccessKind {
  bool is_store = false;
  Space space = Space::global;

  auto operator<=>(const AccessKind&) const = default;
  [[nodiscard]] bool covers(const Access& access) const {
    const auto reached = access.space == Space::generic ? Space::global : access.space;
    return access.is_store == is_store && reached == space;
  }
};

constexpr AccessKind access_kinds[] = {
    {false, Space::global}, {true, Space::global}, {false, Space::shared}, {true, Space::shared}};

struct NarrowSites {
  int bits = 0;
  int possible_bits = 0;
  std::string rival;  // the variant that has the wider access, if one has
  std::vector<Site> sites;
};

using NarrowByKind = std::map<AccessKind, NarrowSites>;
using NarrowByLine = std::map<Location, NarrowByKind>;

int bits_of(const Site& site) { return site.access().bits; }

bool has_origin(const Site& site, Origin origin) {
  return (marks_of(site.flow->origins, site.address()) & origin) != 0;
}

int total_bits(const std::vector<Site>& sites) {
  return std::transform_reduce(sites.begin(), sites.end(), 0, std::plus{}, bits_of);
}

// Such an access must keep its width.
bool is_ordered(const ptx::Instruction& instruction) {
  using enum ptx::Modifier;
  return instruction.has(volatile_access) || instruction.has(relaxed) || instruction.has(acquire) ||
         instruction.has(release);
}

SitesByLine ordinary_accesses(const Build& build, AccessKind kind) {
  return find_sites(build, [&](const Site& site) {
    const auto access = ptx::memory_access(site.instruction());
    return access && kind.covers(*access) && !has_origin(site, from_library_table) &&
           !is_ordered(site.instruction());
  });
}

// The widest such access that the line has in SASS; `assumed` if there is no SASS.
int widest_in_sass(const Build& build, const Location& location, AccessKind kind, int assumed) {
  const auto lines = sass_accesses_at(build, location);
  if (!lines) {
    return assumed;
  }
  int widest = 0;
  for (const auto* line : *lines) {
    if (kind.covers(*line->access)) {
      widest = std::max(widest, line->access->bits);
    }
  }
  return widest;
}

int widest_in_ptx(const std::vector<Site>& sites) {
  assert(!sites.empty());
  return bits_of(std::ranges::max(sites, {}, bits_of));
}

void compare_with_rival(const Build& build, const SitesByLine& own, const Build& rival,
                        AccessKind kind, NarrowByLine& found) {
  for (const auto& [location, rival_sites] : ordinary_accesses(rival, kind)) {
    const auto line = own.find(location);
    if (line == own.end()) {
      continue;
    }
    const auto& sites = line->second;
    if (widest_in_ptx(sites) >= widest_in_ptx(rival_sites)) {
      continue;
    }
    const int bits = widest_in_sass(build, location, kind, widest_in_ptx(sites));
    const int rival_bits = widest_in_sass(rival, location, kind, widest_in_ptx(rival_sites));
    // It is the same work only if this variant moves at least as much as one wide access.
    if (bits > 0 && bits < rival_bits && total_bits(sites) >= rival_bits) {
      found[location][kind] = {bits, rival_bits, rival.variant, sites};
    }
  }
}

// Accesses in one basic block whose addresses differ by constants, by that constant.
using Neighbours = std::map<std::uint64_t, Site>;

// The accesses that tile `bytes` from `first` on, if they do.
std::vector<Site> tile(const Neighbours& neighbours, std::uint64_t first, int bytes) {
  std::vector<Site> pieces;
  int covered_bytes = 0;
  while (covered_bytes < bytes) {
    const auto next = neighbours.find(first + static_cast<std::uint64_t>(covered_bytes));
    if (next == neighbours.end()) {
      return {};
    }
    pieces.push_back(next->second);
    covered_bytes += bits_of(next->second) / 8;
  }
  if (covered_bytes != bytes) {
    return {};
  }
  return pieces;
}

// The most accesses from `first` on that one aligned access of 4 to 16 bytes could replace.
std::vector<Site> widest_tiling(const Neighbours& neighbours, std::uint64_t first,
                                int alignment_bytes) {
  for (int bytes = alignment_bytes; bytes >= 4; bytes /= 2) {
    if (auto pieces = tile(neighbours, first, bytes); pieces.size() >= 2) {
      return pieces;
    }
  }
  return {};
}

void add_mergeable(const Neighbours& neighbours, const Addresses& addresses, const Build& build,
                   AccessKind kind, NarrowByLine& found) {
  std::set<std::size_t> merged;
  for (const auto& [offset, site] : neighbours) {
    if (merged.contains(site.index)) {
      continue;
    }
    const auto pieces =
        widest_tiling(neighbours, offset, addresses.alignment_bytes(site.address()));
    if (pieces.empty()) {
      continue;
    }
    for (const auto& piece : pieces) {
      merged.insert(piece.index);
    }
    const auto location = std::ranges::min(pieces, {}, &Site::index).location();
    const int bits = widest_in_sass(build, location, kind, widest_in_ptx(pieces));
    const bool ptxas_left_them = bits > 0 && bits <= widest_in_ptx(pieces);
    if (ptxas_left_them && found[location][kind].possible_bits < total_bits(pieces)) {
      found[location][kind] = {.bits = bits, .possible_bits = total_bits(pieces), .sites = pieces};
    }
  }
}

// An address that is the same for all threads is one broadcast however it is cut, so it is skipped.
bool is_worth_merging(const Site& site) {
  return has_origin(site, from_thread) && !site.instruction().guard && bits_of(site) < 128;
}

void find_adjacent_pieces(const Build& build, const SitesByLine& own, AccessKind kind,
                          NarrowByLine& found) {
  std::map<const Dataflow*, std::vector<Site>> by_function;
  for (const auto& [location, sites] : own) {
    for (const auto& site : sites) {
      if (is_worth_merging(site)) {
        by_function[site.flow].push_back(site);
      }
    }
  }
  for (const auto& [flow, sites] : by_function) {
    const Addresses addresses(*flow);
    std::map<std::pair<std::size_t, std::uint64_t>, Neighbours> groups;
    for (const auto& site : sites) {
      const auto block = flow->body->flow.block_of[site.index];
      const auto address = addresses.value(site.address());
      groups[{block, address.unknown}].emplace(address.constant, site);
    }
    for (const auto& [key, neighbours] : groups) {
      add_mergeable(neighbours, addresses, build, kind, found);
    }
  }
}

Finding narrow_finding(const Location& location, const NarrowByKind& kinds,
                       const SourceFiles& sources) {
  const auto names = names_at(sources, location);
  Finding finding{.location = location, .inferred = true};
  findings::NarrowAccesses values;
  for (const auto& [kind, narrow] : kinds) {
    const Access access{kind.space, kind.is_store, narrow.bits};
    values.kinds.push_back({access, narrow.possible_bits, narrow.rival});
    for (const auto& name : kind.is_store ? names.stored : names.loaded) {
      add_unique(finding.variables, name);
    }
    finding.loop_depth = std::max(finding.loop_depth, deepest_loop(narrow.sites));
    finding.bytes += narrow.possible_bits / 8;
    finding.cause = narrow.rival.empty() ? Cause::adjacent_pieces : Cause::narrower_than_rival;
  }
  finding.values = std::move(values);
  return finding;
}

}  // namespace

Findings check_narrow_access(const Build& build, const Subject& subject) {
  NarrowByLine narrow;
  for (const auto kind : access_kinds) {
    const auto own = ordinary_accesses(build, kind);
    if (kind.space == Space::global) {
      find_adjacent_pieces(build, own, kind, narrow);
    }
    for (const auto& rival : subject.builds) {
      if (&rival != &build && !own.empty()) {
        compare_with_rival(build, own, rival, kind, narrow);
      }
    }
  }
  Findings found;
  for (const auto& [location, kinds] : narrow) {
    found.push_back(narrow_finding(location, kinds, *subject.sources));
  }
  return found;
}

}  // namespace twinptx::analysis
