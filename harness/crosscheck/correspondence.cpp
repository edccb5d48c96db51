#include "crosscheck/correspondence.h"

#include "crosscheck/traces/allocation_pairing.h"
#include "crosscheck/traces/differing_words.h"
#include "crosscheck/traces/launch_pairing.h"

namespace twinptx {
namespace {

// Each compiler has its own names for lambdas and for the constants that it makes, and some of
// clang's cannot be demangled.
bool has_portable_name(const OpaqueRange& range) {
  const auto& name = range.name;
  return !name.starts_with("_Z") && !name.starts_with("__const") && !contains(name, "$") &&
         !contains(name, "lambda") && !contains(name, "unnamed");
}

PointerMatch match_opaque_pointers(const StepPair& pair, std::array<std::uint64_t, 2> values) {
  const auto* const ours = pair.runs[0]->opaque_range_of(values[0]);
  const auto* const theirs = pair.runs[1]->opaque_range_of(values[1]);
  if (ours == nullptr || theirs == nullptr || ours->kind != theirs->kind) {
    return PointerMatch::different;
  }
  if (ours->name.empty()) {
    return PointerMatch::unknown;
  }
  if (values[0] - ours->address != values[1] - theirs->address) {
    return PointerMatch::different;
  }
  if (ours->name == theirs->name) {
    return PointerMatch::same;
  }
  if (ours->kind == OpaqueKind::symbol && !has_portable_name(*ours) &&
      !has_portable_name(*theirs)) {
    return PointerMatch::unknown;
  }
  return PointerMatch::different;
}

}  // namespace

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
  return pair_.allocations->partner_of(side, region);
}

PointerMatch Correspondence::match_pointers(std::array<std::uint64_t, 2> values) const {
  const auto ours = pair_.runs[0]->places_of(values[0]);
  const auto theirs = pair_.runs[1]->places_of(values[1]);
  if (ours.empty() || theirs.empty()) {
    return match_opaque_pointers(pair_, values);
  }
  const auto is_same_place = [&](const RegionPlace& a, const RegionPlace& b) {
    return a.offset == b.offset && partner_of(0, a.region) == b.region;
  };
  if (std::ranges::find_first_of(ours, theirs, is_same_place) == ours.end()) {
    return PointerMatch::different;
  }
  return PointerMatch::same;
}

// True also where it cannot be told.
bool Correspondence::is_same_argument(const std::vector<std::uint8_t>& left,
                                      const std::vector<std::uint8_t>& right) const {
  if (!is_comparable_argument(left) || left.size() != right.size() || left == right) {
    return true;
  }
  return left.size() == word_bytes &&
         match_pointers({word_at(left.data(), 0), word_at(right.data(), 0)}) !=
             PointerMatch::different;
}

bool Correspondence::has_differing_input(RegionPair regions) const {
  const auto differs = [&](const DifferingWord& word) {
    return match_pointers(word.values) == PointerMatch::different;
  };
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
