// narrow-access: memory is moved in smaller pieces than it could be. The PTX raises the suspicion,
// and the SASS confirms it, since ptxas merges some accesses by itself.
#include <numeric>
#include <set>

#include "analysis/addresses.h"
#include "analysis/rules/checks.h"

namespace twinptx::analysis {
namespace {

// Loads or stores, of shared or of global memory.
struct Traffic {
  bool is_store = false;
  bool is_shared = false;

  auto operator<=>(const Traffic&) const = default;
  [[nodiscard]] bool covers(const Access& access) const {
    const bool is_global = access.space == Space::global || access.space == Space::generic;
    return access.is_store == is_store && (is_shared ? access.space == Space::shared : is_global);
  }
};

struct Narrowness {
  int bits = 0;
  int possible_bits = 0;
  std::string rival;  // the variant that has the wider access, if one has
  std::vector<Site> sites;
};

using Narrownesses = std::map<Location, std::map<Traffic, Narrowness>>;

int bits_of(const Site& site) { return ptx::memory_access(site.instruction())->bits; }

bool reads_library_table(const Site& site) {
  return (marks_of(site.flow->origins, *ptx::address_operand(site.instruction())) &
          from_library_table) != 0;
}

int total_bits(const std::vector<Site>& sites) {
  return std::transform_reduce(sites.begin(), sites.end(), 0, std::plus{}, bits_of);
}

SitesByLine ordinary_accesses(const Build& build, Traffic traffic) {
  return find_sites(build, [&](const Site& site) {
    const auto access = ptx::memory_access(site.instruction());
    return access && traffic.covers(*access) && !reads_library_table(site) &&
           std::ranges::none_of(
               std::array{".volatile", ".relaxed", ".acquire", ".release"},
               [&](const char* order) { return ptx::has_modifier(site.instruction(), order); });
  });
}

// The widest such access that the line has in SASS; `assumed` if there is no SASS.
int widest_in_sass(const Build& build, const Location& location, Traffic traffic, int assumed) {
  const auto lines = sass_accesses_at(build, location);
  int widest = lines ? 0 : assumed;
  for (const auto* line : lines.value_or(std::vector<const ListingLine*>{})) {
    widest = std::max(widest, traffic.covers(*line->access) ? line->access->bits : 0);
  }
  return widest;
}

int widest_in_ptx(const std::vector<Site>& sites) {
  return bits_of(std::ranges::max(sites, {}, bits_of));
}

void compare_with_rival(const Build& build, const SitesByLine& own, const Build& rival,
                        Traffic traffic, Narrownesses& found) {
  for (const auto& [location, rival_sites] : ordinary_accesses(rival, traffic)) {
    const auto sites = own.find(location);
    if (sites == own.end() || widest_in_ptx(sites->second) >= widest_in_ptx(rival_sites)) {
      continue;
    }
    const int bits = widest_in_sass(build, location, traffic, widest_in_ptx(sites->second));
    const int rival_bits = widest_in_sass(rival, location, traffic, widest_in_ptx(rival_sites));
    // It is the same work only if this variant moves at least as much as one wide access.
    if (bits > 0 && bits < rival_bits && total_bits(sites->second) >= rival_bits) {
      found[location][traffic] = {bits, rival_bits, rival.variant, sites->second};
    }
  }
}

using Neighbours = std::map<std::uint64_t, Site>;  // by the constant part of their address

// The accesses that tile `bytes` from `first` on, if they do.
std::vector<Site> tile(const Neighbours& neighbours, std::uint64_t first, int bytes) {
  std::vector<Site> pieces;
  for (auto at = first; at - first != static_cast<std::uint64_t>(bytes);
       at += static_cast<std::uint64_t>(bits_of(pieces.back()) / 8)) {
    if (!neighbours.contains(at) || std::cmp_greater(at - first, bytes)) {
      return {};
    }
    pieces.push_back(neighbours.at(at));
  }
  return pieces;
}

void add_mergeable(const Neighbours& neighbours, const Addresses& addresses, const Build& build,
                   Traffic traffic, Narrownesses& found) {
  std::set<std::size_t> merged;
  for (const auto& [offset, site] : neighbours) {
    if (merged.contains(site.index)) {
      continue;
    }
    for (int bytes = addresses.alignment_bytes(*ptx::address_operand(site.instruction()));
         bytes >= 4; bytes /= 2) {
      const auto pieces = tile(neighbours, offset, bytes);
      if (pieces.size() < 2) {
        continue;
      }
      std::ranges::transform(pieces, std::inserter(merged, merged.end()), &Site::index);
      const auto location = std::ranges::min(pieces, {}, &Site::index).location();
      const int bits = widest_in_sass(build, location, traffic, widest_in_ptx(pieces));
      if (bits > 0 && bits <= widest_in_ptx(pieces) &&
          found[location][traffic].possible_bits < 8 * bytes) {
        found[location][traffic] = {bits, 8 * bytes, "", pieces};
      }
      break;
    }
  }
}

// An address that is the same for all threads is one broadcast however it is cut, so it is skipped.
void find_adjacent_pieces(const Build& build, const SitesByLine& own, Traffic traffic,
                          Narrownesses& found) {
  std::map<const Dataflow*, std::map<std::size_t, std::vector<Site>>> by_block;
  for (const auto& [location, sites] : own) {
    for (const auto& site : sites) {
      const auto origins = marks_of(site.flow->origins, *ptx::address_operand(site.instruction()));
      if ((origins & from_thread) != 0 && !site.instruction().guard && bits_of(site) < 128) {
        by_block[site.flow][site.flow->body->flow.block_of[site.index]].push_back(site);
      }
    }
  }
  for (const auto& [flow, blocks] : by_block) {
    const Addresses addresses(*flow);
    std::map<std::pair<std::size_t, std::uint64_t>, Neighbours> groups;
    for (const auto& [block, sites] : blocks) {
      for (const auto& site : sites) {
        const auto value = addresses.value(*ptx::address_operand(site.instruction()));
        groups[{block, value.unknown}].emplace(value.constant, site);
      }
    }
    for (const auto& [key, neighbours] : groups) {
      add_mergeable(neighbours, addresses, build, traffic, found);
    }
  }
}

std::string describe(Traffic traffic, const Narrowness& narrow) {
  const auto what =
      fmt::format("{}-bit {} {}", narrow.bits, traffic.is_shared ? "shared" : "global",
                  traffic.is_store ? "stores" : "loads");
  return narrow.rival.empty()
             ? fmt::format("adjacent {} could be {}-bit ones", what, narrow.possible_bits)
             : fmt::format("{} where {} has {}-bit ones", what, narrow.rival, narrow.possible_bits);
}

Finding narrow_finding(const Location& location, const std::map<Traffic, Narrowness>& kinds,
                       const Subject& subject) {
  const auto names = names_at(*subject.sources, location);
  Finding finding{.location = location, .inferred = true};
  Strings parts;
  for (const auto& [traffic, narrow] : kinds) {
    parts.push_back(describe(traffic, narrow));
    for (const auto& name : traffic.is_store ? names.stored : names.loaded) {
      add_unique(finding.variables, name);
    }
    finding.loop_depth =
        std::max(finding.loop_depth, finding_at(location, narrow.sites).loop_depth);
    finding.bytes += narrow.possible_bits / 8;
    finding.cause = narrow.rival.empty() ? "adjacent-pieces" : "narrower-than-rival";
  }
  finding.message = join(parts, "; ");
  finding.hint =
      "load the whole value once into a local of an aligned vector type (float4, int4), work on "
      "that, and store it member by member with make_float4 or the like";
  return finding;
}

}  // namespace

Findings check_narrow_access(const Build& build, const Subject& subject) {
  Narrownesses found;
  for (const auto traffic : {Traffic{false, false}, {true, false}, {false, true}, {true, true}}) {
    const auto own = ordinary_accesses(build, traffic);
    if (!traffic.is_shared) {
      find_adjacent_pieces(build, own, traffic, found);
    }
    for (const auto& rival : subject.builds) {
      if (&rival != &build && !own.empty()) {
        compare_with_rival(build, own, rival, traffic, found);
      }
    }
  }
  Findings findings;
  for (const auto& [location, kinds] : found) {
    findings.push_back(narrow_finding(location, kinds, subject));
  }
  return findings;
}

}  // namespace twinptx::analysis
