#include "crosscheck/trace_compare.h"

#include <bit>
#include <cstring>

#include "crosscheck/approximations.h"
#include "crosscheck/element_types.h"
#include "crosscheck/words.h"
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
  return is_poison(bytes) ? "never written" : scalar_text(type, bytes);
}

}  // namespace

// The part of a region from where one argument points, up to where the next one does.
struct TraceComparison::Stretch {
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

std::vector<TraceComparison::Stretch> TraceComparison::stretches_of(std::size_t region) const {
  const auto& launch = runs_[0].launch();
  auto types = pointee_types(launch.symbol);
  types.resize(launch.arguments.size());
  std::vector<Stretch> stretches(1);
  for_each_argument_word(launch, [&](std::size_t index, std::size_t at, std::uint64_t pointer) {
    if (const auto places = runs_[0].places_of(pointer);
        !places.empty() && places[0].region == region) {
      const bool is_whole = launch.arguments[index].size() == word_bytes;
      stretches.push_back(
          {places[0].offset,
           is_whole ? fmt::format("argument {}", index + 1)
                    : fmt::format("the pointer at byte {} of argument {}", at, index + 1),
           types[index]});
    }
  });
  std::ranges::stable_sort(stretches, {}, &Stretch::start);
  return stretches;
}

std::vector<TraceComparison::Stretch> TraceComparison::differing_stretches(
    const std::string& name, const std::set<std::uint64_t>& pages, const Changes& changes) {
  const std::array numbers{runs_[0].region_named(name), runs_[1].region_named(name)};
  const auto& left = runs_[0].region(numbers[0]);
  const auto& right = runs_[1].region(numbers[1]);
  const auto bytes = std::min(left.bytes, right.bytes);
  std::vector<Stretch> stretches;
  bool has_padding = false;
  for (const auto page : pages) {
    if (page >= std::min(left.pages.size(), right.pages.size()) ||
        std::memcmp(left.pages[page], right.pages[page], trace_page_bytes) == 0) {
      continue;
    }
    const std::array now{left.pages[page], right.pages[page]};
    const auto earlier = [&](std::size_t side) {
      const auto found = changes.at(side).find({numbers.at(side), page});
      return found == changes.at(side).end() ? now.at(side) : found->second;
    };
    const std::array old{earlier(0), earlier(1)};
    const auto base = page * trace_page_bytes;
    for (std::uint64_t at = 0; at < std::min(trace_page_bytes, bytes - base); at += word_bytes) {
      const auto a = word_at(now[0], at);
      const auto b = word_at(now[1], at);
      const unsigned inside = (1U << std::min(word_bytes, bytes - base - at)) - 1;
      const unsigned mask =
          changed_and_unequal({a, b}, {word_at(old[0], at), word_at(old[1], at)}) & inside;
      if (mask == 0 || is_same_pointer(a, b)) {
        continue;
      }
      if (stretches.empty()) {
        stretches = stretches_of(numbers[0]);
      }
      const auto first = base + at + std::countr_zero(mask);
      auto& stretch = std::ranges::upper_bound(stretches, first, {}, &Stretch::start)[-1];
      // One compiler may store a struct member by member, and the other whole.
      const unsigned padding = left.poisoned && !stretch.type ? padding_in(a) | padding_in(b) : 0;
      has_padding = has_padding || (mask & padding) != 0;
      stretch.add(base + at, mask & ~padding, {now[0] + at, now[1] + at});
    }
  }
  if (has_padding) {
    add_unique(
        not_checked,
        fmt::format(
            "bytes of {} that look like the padding of a struct, and that only one variant wrote",
            name));
  }
  std::erase_if(stretches, [](const Stretch& stretch) { return stretch.offsets.empty(); });
  return stretches;
}

std::optional<MemoryDifference> TraceComparison::judge(Stretch& stretch) {
  auto& [left, right] = stretch.words;
  const bool is_pointer = !runs_[0].places_of(word_at(left.data(), 0)).empty() ||
                          !runs_[1].places_of(word_at(right.data(), 0)).empty();
  const auto type = is_pointer ? ElementType{Scalar::unsigned_int, word_bytes}
                               : stretch.type.value_or(guess_type(left, right));
  const auto width = type.scalar_bytes;
  for (std::size_t at = 0; at < left.size(); at += width) {
    if (((stretch.masks[at / word_bytes] >> (at % word_bytes)) & ((1U << width) - 1)) == 0) {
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
  const auto offset = stretch.offsets[at / word_bytes] + (at % word_bytes);
  return MemoryDifference{.offset = offset,
                          .argument = stretch.argument,
                          .offset_from_argument = offset - std::min(offset, stretch.start),
                          .type = type,
                          .type_is_guessed = !stretch.type && !is_pointer,
                          .values = {value_text(runs_[0], type, left.substr(at, width)),
                                     value_text(runs_[1], type, right.substr(at, width))},
                          .count = whole.outside,
                          .is_rounding = whole.is_rounding};
}

std::optional<MemoryDifference> TraceComparison::compare_region(
    const std::string& name, const std::set<std::uint64_t>& pages, const Changes& changes) {
  const std::array numbers{runs_[0].region_named(name), runs_[1].region_named(name)};
  if (numbers[0] == 0 || numbers[1] == 0) {
    if (name.starts_with("allocation")) {
      return MemoryDifference{.regions = numbers, .region_name = name};
    }
    add_unique(not_checked, name + ", which the host can see under one variant only");
    return std::nullopt;
  }
  if (runs_[0].region(numbers[0]).bytes != runs_[1].region(numbers[1]).bytes) {
    // Scratch space that is sized by occupancy, and so by registers.
    const bool is_laid_out_alike = runs_[0].launch().grid == runs_[1].launch().grid;
    add_unique(not_checked, fmt::format("{}{}, whose size differs between the variants",
                                        is_laid_out_alike ? "the end of " : "", name));
    if (!is_laid_out_alike) {
      return std::nullopt;
    }
  }
  changed_bytes += static_cast<std::int64_t>(
      std::min(pages.size() * trace_page_bytes, runs_[0].region(numbers[0]).bytes));
  for (auto& stretch : differing_stretches(name, pages, changes)) {
    if (auto difference = judge(stretch)) {
      difference->regions = numbers;
      difference->region_name = name;
      difference->allocation_site = runs_[0].region(numbers[0]).site;
      return difference;
    }
  }
  return std::nullopt;
}

void TraceComparison::note_host_changes(const Changes& changes) {
  for (const auto& [name, pages] : changed_pages(changes)) {
    if (runs_[0].region_named(name) != 0 && runs_[1].region_named(name) != 0 &&
        !differing_stretches(name, pages, changes).empty()) {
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

std::string TraceComparison::differing_input() const {
  const auto& ours = runs_[0].launch().arguments;
  const auto& theirs = runs_[1].launch().arguments;
  // Larger arguments are structs, whose padding is garbage.
  for (std::size_t i = 0; i < std::min(ours.size(), theirs.size()); ++i) {
    const auto size = ours[i].size();
    if (size > 1 && size <= word_bytes && size == theirs[i].size() && ours[i] != theirs[i] &&
        (size != word_bytes ||
         !is_same_pointer(word_at(ours[i].data(), 0), word_at(theirs[i].data(), 0)))) {
      return fmt::format("argument {}", i + 1);
    }
  }
  std::string found;
  for_each_argument_word(runs_[0].launch(), [&](std::size_t, std::size_t, std::uint64_t pointer) {
    for (const auto& place : runs_[0].places_of(pointer)) {
      const auto& name = runs_[0].region(place.region).name;
      found = found.empty() && differing_inputs_.contains(name) ? name : found;
    }
  });
  return found;
}

std::optional<LaunchDifference> TraceComparison::next_difference() {
  while (!ended_) {
    const std::array before{runs_[0].prepare_launch(), runs_[1].prepare_launch()};
    const auto& left = runs_[0].launch();
    const auto& right = runs_[1].launch();
    const auto difference = [&](const std::optional<MemoryDifference>& memory) {
      return LaunchDifference{launches,
                              {before[0] ? std::optional(left) : std::nullopt,
                               before[1] ? std::optional(right) : std::nullopt},
                              memory,
                              memory ? differing_input() : ""};
    };
    ended_ = !before[0] || !before[1] || !is_same_kernel(left, right) || !left.fault.empty() ||
             !right.fault.empty();
    if (!before[0] && !before[1]) {
      break;
    }
    ++launches;
    if (ended_) {
      return difference(std::nullopt);
    }
    note_host_changes({*before[0], *before[1]});
    note_approximations();
    const Changes changes{runs_[0].finish_launch(), runs_[1].finish_launch()};
    for (const auto& [name, pages] : changed_pages(changes)) {
      if (const auto memory = compare_region(name, pages, changes)) {
        return difference(memory);
      }
    }
  }
  return std::nullopt;
}

}  // namespace twinptx
