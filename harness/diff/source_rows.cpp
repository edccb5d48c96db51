#include "diff/source_rows.h"

#include <map>

#include "support/text.h"

namespace twinptx::diff {
namespace {

// How often each operation occurs. The key's flag is false for memory accesses, so they sort first.
using Operations = std::map<std::pair<bool, std::string_view>, int>;

std::string summary(const Operations& operations) {
  Strings parts;
  for (const auto& [key, count] : operations) {
    if (count == 1) {
      parts.emplace_back(key.second);
    } else {
      parts.push_back(fmt::format("{} {}", count, key.second));
    }
  }
  return join(parts, ", ");
}

void add_side(const Listing& listing, std::string SourceRow::* side,
              std::map<Location, SourceRow>& rows) {
  std::map<int, std::pair<Operations, int>> by_location;
  for (const auto& line : listing.lines) {
    if (line.is_instruction()) {
      auto& [operations, depth] = by_location[line.location];
      ++operations[{!line.access, line.operation}];
      depth = std::max(depth, line.loop_depth);
    }
  }
  for (const auto& [id, found] : by_location) {
    const auto& [operations, depth] = found;
    const auto location = listing.location_of({.location = id});
    auto& row = rows[location];
    row.location = location;
    row.loop_depth = std::max(row.loop_depth, depth);
    row.*side = summary(operations);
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
