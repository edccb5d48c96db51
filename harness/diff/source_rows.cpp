#include "diff/source_rows.h"

#include <map>

#include "support/text.h"

namespace twinptx::diff {
namespace {

// Memory accesses sort first.
using Operations = std::map<std::pair<bool, std::string>, int>;

// "LDG.128" for LDG.E.128, "ld.global.128" for ld.global.v4.u32, and "IMAD" for IMAD.WIDE.U32.
std::string operation_name(const ListingLine& line) {
  const std::string base(before(line.opcode, "."));
  if (!line.access) {
    const bool has_telling_modifier = base == "MUFU" || contains(line.opcode, ".approx");
    if (line.opcode.starts_with("IMAD.MOV")) {
      return "MOV";
    }
    return has_telling_modifier ? line.opcode
                                : base + (line.opcode.ends_with(".f64") ? ".f64" : "");
  }
  const bool is_ptx = base[0] >= 'a';
  const auto space = is_ptx ? fmt::format(".{}", space_name(line.access->space)) : "";
  const auto* readonly = is_ptx ? ".nc" : ".CONSTANT";
  return fmt::format("{}{}.{}{}", base, space, line.access->bits, line.readonly ? readonly : "");
}

std::string summary(const Operations& operations) {
  Strings parts;
  for (const auto& [operation, count] : operations) {
    parts.push_back(count == 1 ? operation.second : fmt::format("{} {}", count, operation.second));
  }
  return join(parts, ", ");
}

void add_side(const Listing& listing, std::string SourceRow::* side,
              std::map<Location, SourceRow>& rows) {
  std::map<int, std::pair<Operations, int>> by_location;
  for (const auto& line : listing.lines) {
    if (!line.opcode.empty()) {
      auto& [operations, depth] = by_location[line.location];
      ++operations[{!line.access, operation_name(line)}];
      depth = std::max(depth, line.loop_depth);
    }
  }
  for (const auto& [id, found] : by_location) {
    const auto location = listing.location_of({.location = id});
    auto& row = rows[location];
    row.location = location;
    row.loop_depth = std::max(row.loop_depth, found.second);
    row.*side = summary(found.first);
  }
}

}  // namespace

std::vector<SourceRow> source_rows(const Listing& left, const Listing& right) {
  std::map<Location, SourceRow> by_location;
  add_side(left, &SourceRow::left, by_location);
  add_side(right, &SourceRow::right, by_location);
  std::vector<SourceRow> rows;
  rows.reserve(by_location.size());
  for (auto& [location, row] : by_location) {
    rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace twinptx::diff
