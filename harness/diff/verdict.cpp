#include "diff/verdict.h"

#include <algorithm>

#include "support/hash.h"

namespace twinptx::diff {
namespace {

// A guarded instruction may leave its destination as it was.
bool reads(const ListingLine& line, const NameUse& use) { return !use.written || line.guarded; }

bool is_renamed(const Listing& left, const Listing& right) {
  Renaming renaming(left, right);
  return std::ranges::equal(left.lines, right.lines,
                            [&](const ListingLine& a, const ListingLine& b) {
                              return a.shape == b.shape && renaming.bind(a, b);
                            });
}

// A listing cut into basic blocks, whose lines may be reordered, and the labels between them.
struct Schedule {
  const Listing& listing;
  Values values;
  std::vector<int> segment_starts;               // by line
  std::vector<bool> crosses;                     // by name: some segment reads it before writing it
  std::vector<std::size_t> order;                // lines by segment, then by value
  std::vector<std::vector<bool>> is_last_write;  // by line and name, within the segment
};

void mark_last_writes(Schedule& schedule) {
  const auto& lines = schedule.listing.lines;
  std::vector<int> written_in(schedule.crosses.size(), -1);
  schedule.is_last_write.resize(lines.size());
  for (auto at = lines.size(); at-- > 0;) {
    for (const auto& use : lines[at].names) {
      auto& segment = written_in[static_cast<std::size_t>(use.id)];
      schedule.is_last_write[at].push_back(use.written && segment != schedule.segment_starts[at]);
      segment = use.written ? schedule.segment_starts[at] : segment;
    }
  }
}

Schedule make_schedule(const Listing& listing) {
  const auto& lines = listing.lines;
  Schedule schedule{listing, follow_values(listing),
                    {},      std::vector<bool>(static_cast<std::size_t>(listing.name_count)),
                    {},      {}};
  for (std::size_t at = 0; at < lines.size(); ++at) {
    const bool continues = at > 0 && !lines[at].opcode.empty() && !lines[at - 1].opcode.empty() &&
                           lines[at].block == lines[at - 1].block;
    schedule.segment_starts.push_back(continues ? schedule.segment_starts.back()
                                                : static_cast<int>(at));
    for (std::size_t k = 0; k < lines[at].names.size(); ++k) {
      const auto& use = lines[at].names[k];
      if (use.is_label ||
          (reads(lines[at], use) && schedule.values.writers[at][k] < schedule.segment_starts[at])) {
        schedule.crosses[static_cast<std::size_t>(use.id)] = true;
      }
    }
    schedule.order.push_back(at);
  }
  std::ranges::stable_sort(schedule.order, {}, [&](std::size_t at) {
    return std::pair(schedule.segment_starts[at], schedule.values.hashes[at]);
  });
  mark_last_writes(schedule);
  return schedule;
}

// The name, if this use carries a value into or out of its segment, and else -1.
int crossing_name(const Schedule& schedule, std::size_t at, std::size_t k) {
  const auto& line = schedule.listing.lines[at];
  const auto& use = line.names[k];
  const bool comes_in =
      reads(line, use) && schedule.values.writers[at][k] < schedule.segment_starts[at];
  const bool goes_out =
      schedule.is_last_write[at][k] && schedule.crosses[static_cast<std::size_t>(use.id)];
  return comes_in || goes_out ? use.id : -1;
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
  const auto a = make_schedule(left);
  const auto b = make_schedule(right);
  Renaming renaming(left, right);
  const auto correspond = [&](std::size_t i, std::size_t j) {
    bool same = a.values.hashes[i] == b.values.hashes[j] &&
                left.lines[i].names.size() == right.lines[j].names.size();
    for (std::size_t k = 0; same && k < left.lines[i].names.size(); ++k) {
      const int x = crossing_name(a, i, k);
      const int y = crossing_name(b, j, k);
      same = x < 0 || y < 0 ? x == y : renaming.bind(x, y);
    }
    return same;
  };
  return a.segment_starts == b.segment_starts && std::ranges::equal(a.order, b.order, correspond);
}

}  // namespace

Renaming::Renaming(const Listing& left, const Listing& right)
    : to_right_(static_cast<std::size_t>(left.name_count), -1),
      to_left_(static_cast<std::size_t>(right.name_count), -1) {}

bool Renaming::bind(int left, int right) {
  auto& forward = to_right_[static_cast<std::size_t>(left)];
  auto& backward = to_left_[static_cast<std::size_t>(right)];
  if (forward < 0 && backward < 0) {
    forward = right;
    backward = left;
  }
  return forward == right;
}

bool Renaming::bind(const ListingLine& left, const ListingLine& right) {
  return std::ranges::equal(left.names, right.names,
                            [&](const NameUse& a, const NameUse& b) { return bind(a.id, b.id); });
}

Values follow_values(const Listing& listing) {
  Values values;
  // By name: the line that last wrote it, and the value.
  std::vector<std::pair<int, std::uint64_t>> current(static_cast<std::size_t>(listing.name_count),
                                                     {-1, 0});
  for (const auto& line : listing.lines) {
    auto hash = hash64(line.shape);
    auto& writers = values.writers.emplace_back();
    writers.reserve(line.names.size());
    for (const auto& use : line.names) {
      const auto& [writer, value] = current[static_cast<std::size_t>(use.id)];
      writers.push_back(writer);
      hash = reads(line, use) ? hash_combine(hash, value) : hash;
    }
    std::uint64_t result = 0;
    for (const auto& use : line.names) {
      if (use.written) {
        current[static_cast<std::size_t>(use.id)] = {static_cast<int>(values.hashes.size()),
                                                     hash_combine(hash, ++result)};
      }
    }
    values.hashes.push_back(hash);
  }
  return values;
}

Verdict judge(const Listing& left, const Listing& right) {
  if (left.lines.size() != right.lines.size()) {
    return Verdict::changed;
  }
  if (is_renamed(left, right)) {
    const bool same_text =
        std::ranges::equal(left.lines, right.lines, {}, &ListingLine::text, &ListingLine::text);
    return same_text ? Verdict::identical : Verdict::renamed;
  }
  return shape_sum(left) == shape_sum(right) && is_rescheduled(left, right) ? Verdict::rescheduled
                                                                            : Verdict::changed;
}

}  // namespace twinptx::diff
