#include "crosscheck/correspondence.h"

#include "crosscheck/traces/differing_words.h"
#include "crosscheck/traces/launch_pairing.h"

namespace twinptx {

// Another thread may have done the same work in the other run, with allocations of its own.
Correspondence::Correspondence(const StepPair& pair) : pair_(pair) {
  const auto& ours = pair_.steps[0]->pointers;
  const auto& theirs = pair_.steps[1]->pointers;
  for (std::size_t at = 0; at < std::min(ours.size(), theirs.size()); ++at) {
    const RegionPair regions{ours[at].place.region, theirs[at].place.region};
    const auto& left = pair_.runs[0]->region(regions[0]);
    const auto& right = pair_.runs[1]->region(regions[1]);
    const bool are_allocations = left.symbol.empty() && right.symbol.empty();
    if (are_allocations && (left.id.thread != main_thread || right.id.thread != main_thread)) {
      own_allocations_.push_back(regions);
    }
  }
}

std::size_t Correspondence::partner_of(std::size_t side, std::size_t region) const {
  for (const auto& regions : own_allocations_) {
    if (regions.at(side) == region) {
      return regions.at(1 - side);
    }
  }
  return pair_.runs.at(1 - side)->region_named(pair_.runs.at(side)->region(region).name);
}

bool Correspondence::is_same_pointer(std::array<std::uint64_t, 2> values) const {
  const auto ours = pair_.runs[0]->places_of(values[0]);
  const auto theirs = pair_.runs[1]->places_of(values[1]);
  if (ours.empty() || theirs.empty()) {
    return pair_.runs[0]->is_opaque_pointer(values[0]) &&
           pair_.runs[1]->is_opaque_pointer(values[1]);
  }
  return std::ranges::find_first_of(ours, theirs, [&](const auto& a, const auto& b) {
           return a.offset == b.offset && partner_of(0, a.region) == b.region;
         }) != ours.end();
}

// True also where it cannot be told.
bool Correspondence::is_same_argument(const std::vector<std::uint8_t>& left,
                                      const std::vector<std::uint8_t>& right) const {
  if (!is_comparable_argument(left) || left.size() != right.size() || left == right) {
    return true;
  }
  return left.size() == word_bytes &&
         is_same_pointer({word_at(left.data(), 0), word_at(right.data(), 0)});
}

bool Correspondence::has_differing_input(RegionPair regions) const {
  const auto differs = [&](const DifferingWord& word) { return !is_same_pointer(word.values); };
  for (const std::size_t side : {0, 1}) {
    for (const auto& [page, history] : pair_.runs.at(side)->region(regions.at(side)).pages) {
      if (std::ranges::any_of(differing_input_words(pair_, regions, page), differs)) {
        return true;
      }
    }
  }
  return false;
}

std::string Correspondence::differing_input() const {
  const auto& ours = pair_.steps[0]->arguments;
  const auto& theirs = pair_.steps[1]->arguments;
  for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    if (!is_same_argument(ours[i], theirs[i])) {
      return fmt::format("argument {}", i + 1);
    }
  }
  for (const auto& pointer : pair_.steps[0]->pointers) {
    const RegionPair regions{pointer.place.region, partner_of(0, pointer.place.region)};
    if (regions[1] != 0 && has_differing_input(regions)) {
      return pair_.runs[0]->region(regions[0]).name;
    }
  }
  return "";
}

}  // namespace twinptx
