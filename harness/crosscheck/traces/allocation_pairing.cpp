#include "crosscheck/traces/allocation_pairing.h"

#include "crosscheck/host_source.h"
#include "crosscheck/traces/differing_words.h"

namespace twinptx {
namespace {

// Correspondence pairs the allocations of other threads, anew for each launch.
bool is_main_allocation(const TracedRegion& region) {
  return region.symbol.empty() && region.id.thread == main_thread;
}

std::string stack_text(const TracedRegion& region) {
  std::string text;
  for (const auto& frame : region.site) {
    text += fmt::format("{}+{} ", frame.file, frame.offset);
  }
  return text;
}

// addr2line 2.40 sometimes leaves out the callers of a function that g++ has inlined.
bool are_same_lines(const std::vector<int>& left, const std::vector<int>& right) {
  const auto [ours, theirs] = std::ranges::mismatch(left, right);
  return ours == left.end() || theirs == right.end();
}

}  // namespace

std::size_t AllocationPairing::partner_of(std::size_t side, std::size_t region) const {
  if (const auto found = partners_.at(side).find(region); found != partners_.at(side).end()) {
    return found->second;
  }
  return runs_.at(1 - side)->region_named(runs_.at(side)->region(region).name);
}

const std::vector<int>& AllocationPairing::lines_of(const TracedRegion& region) {
  const auto [entry, is_new] = lines_.try_emplace(stack_text(region));
  if (is_new) {
    entry->second = host_line_numbers(region.site, system_folders_);
  }
  return entry->second;
}

// `former` holds the partners that the two have by order.
bool AllocationPairing::may_pair(RegionPair regions, RegionPair former) {
  const auto& left = runs_[0]->region(regions[0]);
  const auto& right = runs_[1]->region(regions[1]);
  if (!is_main_allocation(left) || !is_main_allocation(right) || left.bytes != right.bytes) {
    return false;
  }
  if (!are_same_lines(lines_of(left), lines_of(right))) {
    return false;
  }
  const auto& rival = runs_[1]->region(former[1]);
  if (left.bytes != rival.bytes || !are_same_lines(lines_of(left), lines_of(rival))) {
    return true;
  }
  // The rounds of a loop have a fixed order, and so have calls of cudaMalloc in main itself.
  const bool is_loop = !right.site.empty() && stack_text(right) == stack_text(rival) &&
                       stack_text(left) == stack_text(runs_[0]->region(former[0]));
  if (is_loop || std::max(lines_of(left).size(), lines_of(right).size()) == 1) {
    return false;
  }
  has_guessed = true;
  return true;
}

// Their former partners then pair with each other.
bool AllocationPairing::pair_out_of_order(RegionPair regions) {
  const RegionPair former{partner_of(1, regions[1]), partner_of(0, regions[0])};
  if (former[0] == 0 || former[1] == 0 || !may_pair(regions, former)) {
    return false;
  }
  for (const auto& [ours, theirs] : {regions, former}) {
    partners_[0][ours] = theirs;
    partners_[1][theirs] = ours;
  }
  return true;
}

void AllocationPairing::add_pointers(RegionPlace left, RegionPlace right) {
  const RegionPair regions{left.region, right.region};
  if (settled_[0].contains(regions[0]) || settled_[1].contains(regions[1])) {
    return;
  }
  if (partner_of(0, regions[0]) == regions[1] ||
      (left.offset == right.offset && pair_out_of_order(regions))) {
    settled_[0].insert(regions[0]);
    settled_[1].insert(regions[1]);
    unsearched_.push_back(regions);
  }
}

void AllocationPairing::add_stored_pointers(const StepPair& pair, RegionPair regions,
                                            std::uint64_t page) {
  for (const auto& word : differing_input_words(pair, regions, page)) {
    const auto ours = runs_[0]->places_of(word.values[0]);
    const auto theirs = runs_[1]->places_of(word.values[1]);
    if (!ours.empty() && !theirs.empty()) {
      add_pointers(ours[0], theirs[0]);
    }
  }
}

void AllocationPairing::add_launch(const StepPair& pair) {
  const auto& ours = pair.steps[0]->pointers;
  const auto& theirs = pair.steps[1]->pointers;
  for (const auto& pointer : ours) {
    const auto twin = std::ranges::find_if(theirs, [&](const ArgumentPointer& other) {
      return other.argument == pointer.argument && other.byte == pointer.byte;
    });
    if (twin != theirs.end()) {
      add_pointers(pointer.place, twin->place);
    }
  }
  for (const auto& run : pair.steps[0]->changed_by_host) {
    const RegionPair regions{run.region, partner_of(0, run.region)};
    const bool is_variable = !runs_[0]->region(run.region).symbol.empty();
    if (regions[1] == 0 || (!is_variable && !settled_[0].contains(run.region))) {
      continue;
    }
    for (auto page = run.first; page < run.first + run.count; ++page) {
      add_stored_pointers(pair, regions, page);
    }
  }
  while (!unsearched_.empty()) {
    const auto regions = unsearched_.back();
    unsearched_.pop_back();
    for (const auto& [page, history] : runs_[0]->region(regions[0]).pages) {
      add_stored_pointers(pair, regions, page);
    }
  }
  for (const std::size_t side : {0, 1}) {
    for (const auto& run : pair.steps.at(side)->changed_by_kernel) {
      settled_.at(side).insert(run.region);
    }
  }
}

}  // namespace twinptx
