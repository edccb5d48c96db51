#include "crosscheck/trace_compare.h"

#include <bit>
#include <cassert>
#include <cstring>

#include "crosscheck/approximations.h"
#include "crosscheck/element_types.h"
#include "crosscheck/word_masks.h"
#include "model/symbol_name.h"
#include "results/array_compare.h"
#include "results/scalars.h"

namespace twinptx {
namespace {

// Compilers name lambdas differently, so template arguments do not count.
bool is_same_kernel(const TracedLaunch& a, const TracedLaunch& b) {
  return a.symbol == b.symbol || unqualified_name(canonical_name(a.symbol).name) ==
                                     unqualified_name(canonical_name(b.symbol).name);
}

// Calls body(argument, offset within it, value) for each word that could be a pointer.
template <class Body>
void for_each_argument_word(const TracedLaunch& launch, Body body) {
  for (std::size_t index = 0; index < launch.arguments.size(); ++index) {
    const auto& bytes = launch.arguments[index];
    for (std::size_t at = 0; at + word_bytes <= bytes.size(); at += word_bytes) {
      body(index, at, word_at(bytes.data(), at));
    }
  }
}

std::string value_text(const TracedMemory& run, ElementType type, std::string_view bytes) {
  if (bytes.size() == word_bytes) {
    if (const auto places = run.places_of(word_at(bytes.data(), 0)); !places.empty()) {
      return fmt::format("a pointer to offset {} of {}", places[0].offset,
                         run.region(places[0].region).name);
    }
  }
  if (is_poison(bytes)) {
    return "never written";
  }
  return scalar_text(type, bytes);
}

std::string pointer_name(const TracedLaunch& launch, std::size_t argument, std::size_t offset) {
  if (launch.arguments[argument].size() == word_bytes) {
    return fmt::format("argument {}", argument + 1);
  }
  return fmt::format("the pointer at byte {} of argument {}", offset, argument + 1);
}

// As it was before the changes.
const char* old_page(const TracedMemory& run, const TracedMemory::OldPages& changes,
                     TracedMemory::PageId page) {
  if (const auto found = changes.find(page); found != changes.end()) {
    return found->second;
  }
  return run.region(page.first).pages[page.second];
}

}  // namespace

// The part of a region from where one argument points, up to where the next one does.
struct TraceComparison::Slice {
  std::uint64_t start = 0;
  std::string argument;
  std::optional<ElementType> type;
  // The words in it that differ.
  std::vector<std::uint64_t> offsets;
  std::vector<ByteMask> masks;
  std::array<std::string, 2> words;

  void add(std::uint64_t offset, unsigned mask, std::array<const char*, 2> word) {
    if (mask != 0) {
      offsets.push_back(offset);
      masks.push_back(static_cast<ByteMask>(mask));
      words[0].append(word[0], word_bytes);
      words[1].append(word[1], word_bytes);
    }
  }
};

TraceComparison::TraceComparison(const fs::path& left, const fs::path& right,
                                 const Tolerance& tolerance)
    : runs_{TracedMemory(left), TracedMemory(right)}, tolerance_(tolerance) {}

bool TraceComparison::is_same_pointer(std::uint64_t left, std::uint64_t right) const {
  const auto ours = runs_[0].places_of(left);
  const auto theirs = runs_[1].places_of(right);
  if (ours.empty() || theirs.empty()) {
    return runs_[0].is_opaque_pointer(left) && runs_[1].is_opaque_pointer(right);
  }
  return std::ranges::find_first_of(ours, theirs, [&](const auto& a, const auto& b) {
           return a.offset == b.offset &&
                  runs_[0].region(a.region).name == runs_[1].region(b.region).name;
         }) != ours.end();
}

std::map<std::string, std::set<std::uint64_t>> TraceComparison::changed_pages(
    const Changes& changes) const {
  std::map<std::string, std::set<std::uint64_t>> pages;
  for (const std::size_t side : {0, 1}) {
    for (const auto& [page, old] : changes.at(side)) {
      pages[runs_.at(side).region(page.first).name].insert(page.second);
    }
  }
  return pages;
}

std::vector<TraceComparison::Slice> TraceComparison::slices_of(std::size_t region) const {
  const auto& launch = runs_[0].launch();
  auto types = pointee_types(launch.symbol);
  types.resize(launch.arguments.size());
  std::vector<Slice> slices(1);
  for_each_argument_word(launch, [&](std::size_t index, std::size_t at, std::uint64_t pointer) {
    if (const auto places = runs_[0].places_of(pointer);
        !places.empty() && places[0].region == region) {
      slices.push_back({places[0].offset, pointer_name(launch, index, at), types[index]});
    }
  });
  std::ranges::stable_sort(slices, {}, &Slice::start);
  return slices;
}

bool TraceComparison::add_differing_words(std::array<std::size_t, 2> regions, std::uint64_t page,
                                          const Changes& changes,
                                          std::vector<Slice>& slices) const {
  const auto& left = runs_[0].region(regions[0]);
  const auto& right = runs_[1].region(regions[1]);
  const std::array now{left.pages[page], right.pages[page]};
  const std::array old{old_page(runs_[0], changes[0], {regions[0], page}),
                       old_page(runs_[1], changes[1], {regions[1], page})};
  const auto base = page * trace_page_bytes;
  const auto bytes = std::min(trace_page_bytes, std::min(left.bytes, right.bytes) - base);
  bool has_padding = false;
  for (std::uint64_t at = 0; at < bytes; at += word_bytes) {
    const auto a = word_at(now[0], at);
    const auto b = word_at(now[1], at);
    const unsigned inside = (1U << std::min(word_bytes, bytes - at)) - 1;
    const unsigned mask =
        changed_and_unequal({a, b}, {word_at(old[0], at), word_at(old[1], at)}) & inside;
    if (mask == 0 || is_same_pointer(a, b)) {
      continue;
    }
    if (slices.empty()) {
      slices = slices_of(regions[0]);
    }
    const auto first_byte = base + at + std::countr_zero(mask);
    const auto next = std::ranges::upper_bound(slices, first_byte, {}, &Slice::start);
    assert(next != slices.begin() && "the first slice starts at 0");
    auto& slice = *std::prev(next);
    // One compiler may store a struct member by member, and the other whole.
    unsigned padding = 0;
    if (left.poisoned && !slice.type) {
      padding = padding_in(a) | padding_in(b);
    }
    has_padding = has_padding || (mask & padding) != 0;
    slice.add(base + at, mask & ~padding, {now[0] + at, now[1] + at});
  }
  return has_padding;
}

std::vector<TraceComparison::Slice> TraceComparison::differing_slices(
    const std::string& name, const std::set<std::uint64_t>& pages, const Changes& changes) {
  const std::array regions{runs_[0].region_named(name), runs_[1].region_named(name)};
  const auto& left = runs_[0].region(regions[0]).pages;
  const auto& right = runs_[1].region(regions[1]).pages;
  std::vector<Slice> slices;
  bool has_padding = false;
  for (const auto page : pages) {
    const bool is_in_both = page < std::min(left.size(), right.size());
    if (is_in_both && std::memcmp(left[page], right[page], trace_page_bytes) != 0) {
      has_padding |= add_differing_words(regions, page, changes, slices);
    }
  }
  if (has_padding) {
    add_unique(
        not_checked,
        fmt::format(
            "bytes of {} that look like the padding of a struct, and that only one variant wrote",
            name));
  }
  std::erase_if(slices, [](const Slice& slice) { return slice.offsets.empty(); });
  return slices;
}

std::optional<MemoryDifference> TraceComparison::judge(Slice& slice) {
  auto& [left, right] = slice.words;
  const bool is_pointer = !runs_[0].places_of(word_at(left.data(), 0)).empty() ||
                          !runs_[1].places_of(word_at(right.data(), 0)).empty();
  ElementType type{Scalar::unsigned_int, word_bytes};
  if (!is_pointer) {
    type = slice.type.value_or(guess_type(left, right));
  }
  const auto width = type.scalar_bytes;
  // Elements that no kernel changed do not count, so they are made equal.
  for (std::size_t at = 0; at < left.size(); at += width) {
    const unsigned changed = slice.masks[at / word_bytes] >> (at % word_bytes);
    if ((changed & ((1U << width) - 1)) == 0) {
      right.replace(at, width, left, at, width);
    }
  }
  const auto tolerance = is_floating(type) ? tolerance_ : Tolerance{};
  const auto compare = [&](std::size_t at, std::size_t bytes) {
    return compare_arrays(type, tolerance, {"", std::string_view(left).substr(at, bytes)},
                          {"", std::string_view(right).substr(at, bytes)});
  };
  const auto whole = compare(0, left.size());
  if (whole.outside == 0) {
    used_tolerance = true;
    return std::nullopt;
  }
  std::size_t at = 0;
  while (compare(at, width).outside == 0) {
    at += width;
  }
  const auto offset = slice.offsets[at / word_bytes] + (at % word_bytes);
  return MemoryDifference{.offset = offset,
                          .argument = slice.argument,
                          .offset_from_argument = offset - std::min(offset, slice.start),
                          .type = type,
                          .type_is_guessed = !slice.type && !is_pointer,
                          .values = {value_text(runs_[0], type, left.substr(at, width)),
                                     value_text(runs_[1], type, right.substr(at, width))},
                          .count = whole.outside,
                          .is_rounding = whole.is_rounding};
}

std::optional<MemoryDifference> TraceComparison::compare_region(
    const std::string& name, const std::set<std::uint64_t>& pages, const Changes& changes) {
  const std::array numbers{runs_[0].region_named(name), runs_[1].region_named(name)};
  if (numbers[0] == 0 || numbers[1] == 0) {
    const std::size_t owner = numbers[0] == 0 ? 1 : 0;
    if (runs_.at(owner).region(numbers.at(owner)).symbol.empty()) {
      return MemoryDifference{.regions = numbers, .region_name = name};
    }
    add_unique(not_checked, name + ", which the host can see under one variant only");
    return std::nullopt;
  }
  if (runs_[0].region(numbers[0]).bytes != runs_[1].region(numbers[1]).bytes) {
    // Scratch space that is sized by occupancy, and so by registers.
    const auto unequal_size = name + ", whose size differs between the variants";
    const bool is_laid_out_alike = runs_[0].launch().grid == runs_[1].launch().grid;
    if (!is_laid_out_alike) {
      add_unique(not_checked, unequal_size);
      return std::nullopt;
    }
    add_unique(not_checked, "the end of " + unequal_size);
  }
  changed_bytes += static_cast<std::int64_t>(
      std::min(pages.size() * trace_page_bytes, runs_[0].region(numbers[0]).bytes));
  for (auto& slice : differing_slices(name, pages, changes)) {
    if (auto difference = judge(slice)) {
      difference->regions = numbers;
      difference->region_name = name;
      difference->variable = runs_[0].region(numbers[0]).variable;
      difference->allocation_site = runs_[0].region(numbers[0]).site;
      return difference;
    }
  }
  return std::nullopt;
}

void TraceComparison::note_host_changes(const Changes& changes) {
  for (const auto& [name, pages] : changed_pages(changes)) {
    if (runs_[0].region_named(name) != 0 && runs_[1].region_named(name) != 0 &&
        !differing_slices(name, pages, changes).empty()) {
      differing_inputs_.insert(name);
    }
  }
}

void TraceComparison::note_approximations() {
  for (const std::size_t side : {0, 1}) {
    const auto& launch = runs_.at(side).launch();
    auto opcodes = only_in(launch.approximations, runs_.at(1 - side).launch().approximations);
    const bool is_known = std::ranges::any_of(approximations, [&](const auto& known) {
      return known.side == side && known.symbol == launch.symbol;
    });
    if (!opcodes.empty() && !is_known) {
      approximations.push_back({side, launch.symbol, launch.site, std::move(opcodes)});
    }
  }
}

// True also where it cannot be told: larger arguments are structs, whose padding is garbage.
bool TraceComparison::is_same_argument(const std::vector<std::uint8_t>& left,
                                       const std::vector<std::uint8_t>& right) const {
  const auto size = left.size();
  const bool is_comparable = size > 1 && size <= word_bytes && size == right.size();
  if (!is_comparable || left == right) {
    return true;
  }
  return size == word_bytes && is_same_pointer(word_at(left.data(), 0), word_at(right.data(), 0));
}

std::string TraceComparison::differing_input() const {
  const auto& ours = runs_[0].launch().arguments;
  const auto& theirs = runs_[1].launch().arguments;
  for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    if (!is_same_argument(ours[i], theirs[i])) {
      return fmt::format("argument {}", i + 1);
    }
  }
  std::string found;
  for_each_argument_word(runs_[0].launch(), [&](std::size_t, std::size_t, std::uint64_t pointer) {
    for (const auto& place : runs_[0].places_of(pointer)) {
      const auto& name = runs_[0].region(place.region).name;
      if (found.empty() && differing_inputs_.contains(name)) {
        found = name;
      }
    }
  });
  return found;
}

std::optional<LaunchDifference> TraceComparison::next_difference() {
  while (!ended_) {
    const std::array before{runs_[0].prepare_launch(), runs_[1].prepare_launch()};
    if (!before[0] && !before[1]) {
      ended_ = true;
      break;
    }
    const auto& left = runs_[0].launch();
    const auto& right = runs_[1].launch();
    const auto difference = [&] {
      LaunchDifference found{.number = launches};
      for (const std::size_t side : {0, 1}) {
        if (before.at(side)) {
          found.launches.at(side) = runs_.at(side).launch();
        }
      }
      return found;
    };
    ++launches;
    const bool both_launched = before[0] && before[1];
    ended_ = !both_launched || !is_same_kernel(left, right) || !left.fault.empty() ||
             !right.fault.empty();
    if (ended_) {
      return difference();
    }
    note_host_changes({*before[0], *before[1]});
    note_approximations();
    const Changes changes{runs_[0].finish_launch(), runs_[1].finish_launch()};
    for (const auto& [name, pages] : changed_pages(changes)) {
      if (const auto memory = compare_region(name, pages, changes)) {
        auto found = difference();
        found.memory = memory;
        found.differing_input = differing_input();
        return found;
      }
    }
  }
  return std::nullopt;
}

}  // namespace twinptx
