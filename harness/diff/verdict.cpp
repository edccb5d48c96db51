#include "diff/verdict.h"

#include <algorithm>
#include <cassert>
#include <optional>

#include "diff/renaming.h"
#include "diff/values.h"
#include "support/hash.h"

namespace twinptx::diff {
namespace {

bool is_renamed(const Listing& left, const Listing& right) {
  Renaming renaming(left, right);
  return std::ranges::equal(left.lines, right.lines,
                            [&](const ListingLine& a, const ListingLine& b) {
                              return a.shape == b.shape && renaming.bind(a, b);
                            });
}

// A listing cut into basic blocks, within which lines may be reordered. A label or a declaration is
// a block of its own.
struct Schedule {
  const Listing& listing;
  Values values;
  std::vector<int> block_starts;                 // by line: the first line of its block
  std::vector<bool> is_live_in;                  // by name: some block reads it before writing it
  std::vector<std::vector<bool>> is_last_write;  // by line and name, within the block
  std::vector<std::size_t> order;                // lines by block, then by value
};

std::vector<int> find_block_starts(const std::vector<ListingLine>& lines) {
  std::vector<int> starts;
  starts.reserve(lines.size());
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const bool continues = at > 0 && lines[at].is_instruction() && lines[at - 1].is_instruction() &&
                           lines[at].block == lines[at - 1].block;
    starts.push_back(continues ? starts.back() : static_cast<int>(at));
  }
  return starts;
}

// Whether name `k` of line `at` reads a value that was made outside of the line's block.
bool reads_from_outside(const Schedule& schedule, std::size_t at, std::size_t k) {
  const auto& line = schedule.listing.lines[at];
  return reads(line, line.names[k]) && schedule.values.writers[at][k] < schedule.block_starts[at];
}

void mark_live_in(Schedule& schedule) {
  const auto& lines = schedule.listing.lines;
  schedule.is_live_in.resize(static_cast<std::size_t>(schedule.listing.name_count));
  for (std::size_t at = 0; at < lines.size(); ++at) {
    for (std::size_t k = 0; k < lines[at].names.size(); ++k) {
      const auto& use = lines[at].names[k];
      if (use.is_label || reads_from_outside(schedule, at, k)) {
        schedule.is_live_in[static_cast<std::size_t>(use.id)] = true;
      }
    }
  }
}

void mark_last_writes(Schedule& schedule) {
  const auto& lines = schedule.listing.lines;
  // By name: the start of the block in which a later line writes it.
  std::vector<int> written_in(static_cast<std::size_t>(schedule.listing.name_count), -1);
  schedule.is_last_write.resize(lines.size());
  for (auto at = lines.size(); at-- > 0;) {
    for (const auto& use : lines[at].names) {
      auto& block = written_in[static_cast<std::size_t>(use.id)];
      schedule.is_last_write[at].push_back(use.written && block != schedule.block_starts[at]);
      if (use.written) {
        block = schedule.block_starts[at];
      }
    }
  }
}

Schedule make_schedule(const Listing& listing) {
  Schedule schedule{listing, follow_values(listing), find_block_starts(listing.lines)};
  mark_live_in(schedule);
  mark_last_writes(schedule);
  for (std::size_t at = 0; at < listing.lines.size(); ++at) {
    schedule.order.push_back(at);
  }
  std::ranges::stable_sort(schedule.order, {}, [&](std::size_t at) {
    return std::pair(schedule.block_starts[at], schedule.values.hashes[at]);
  });
  return schedule;
}

// Name `k` of line `at`, if it carries a value into or out of the line's block.
std::optional<int> crossing_name(const Schedule& schedule, std::size_t at, std::size_t k) {
  const int name = schedule.listing.lines[at].names[k].id;
  const bool is_live_out =
      schedule.is_last_write[at][k] && schedule.is_live_in[static_cast<std::size_t>(name)];
  if (is_live_out || reads_from_outside(schedule, at, k)) {
    return name;
  }
  return std::nullopt;
}

bool lines_correspond(const Schedule& a, std::size_t i, const Schedule& b, std::size_t j,
                      Renaming& renaming) {
  const auto names = a.listing.lines[i].names.size();
  if (a.values.hashes[i] != b.values.hashes[j] || names != b.listing.lines[j].names.size()) {
    return false;
  }
  for (std::size_t k = 0; k < names; ++k) {
    const auto left = crossing_name(a, i, k);
    const auto right = crossing_name(b, j, k);
    if (left.has_value() != right.has_value() || (left && !renaming.bind(*left, *right))) {
      return false;
    }
  }
  return true;
}

// The same in any order of the lines, and far cheaper than a schedule.
std::uint64_t shape_sum(const Listing& listing) {
  std::uint64_t sum = 0;
  for (const auto& line : listing.lines) {
    sum += hash64(line.shape);
  }
  return sum;
}

// Each block computes the same values, and values pass between blocks in corresponding registers.
bool is_rescheduled(const Listing& left, const Listing& right) {
  assert(left.lines.size() == right.lines.size());
  if (shape_sum(left) != shape_sum(right)) {
    return false;
  }
  const auto a = make_schedule(left);
  const auto b = make_schedule(right);
  Renaming renaming(left, right);
  return a.block_starts == b.block_starts &&
         std::ranges::equal(a.order, b.order, [&](std::size_t i, std::size_t j) {
           return lines_correspond(a, i, b, j, renaming);
         });
}

}  // namespace

Verdict judge(const Listing& left, const Listing& right) {
  if (left.lines.size() != right.lines.size()) {
    return Verdict::changed;
  }
  if (is_renamed(left, right)) {
    const bool same_text =
        std::ranges::equal(left.lines, right.lines, {}, &ListingLine::text, &ListingLine::text);
    return same_text ? Verdict::identical : Verdict::renamed;
  }
  if (is_rescheduled(left, right)) {
    return Verdict::rescheduled;
  }
  return Verdict::changed;
}

}  // namespace twinptx::diff
