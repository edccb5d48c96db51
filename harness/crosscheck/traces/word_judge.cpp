#include "crosscheck/traces/word_judge.h"

#include "results/array_compare.h"
#include "results/scalars.h"

namespace twinptx {
namespace {

// No compiler computes a value for padding.
bool is_computed(const DifferingWord& word, std::size_t byte) {
  if (!word.marks) {
    return false;
  }
  const auto& [left, right] = *word.marks;
  return std::max(left.at(byte), right.at(byte)) >= StoredAs::integer;
}

std::string_view bytes_in(const std::uint64_t& word, std::size_t start, std::size_t count) {
  return {reinterpret_cast<const char*>(&word) + start, count};
}

// Empty unless it leads to something with a name.
std::string pointer_text(const TracedMemory& run, std::uint64_t value) {
  if (const auto places = run.places_of(value); !places.empty()) {
    return fmt::format("a pointer to offset {} of {}", places[0].offset,
                       run.region(places[0].region).name);
  }
  const auto* const range = run.opaque_range_of(value);
  if (range == nullptr || range->name.empty()) {
    return "";
  }
  if (value == range->address) {
    return "a pointer to " + range->name;
  }
  return fmt::format("a pointer to offset {} of {}", value - range->address, range->name);
}

std::string pointer_name(const Step& step, const ArgumentPointer& pointer) {
  if (step.arguments[pointer.argument].size() == word_bytes) {
    return fmt::format("argument {}", pointer.argument + 1);
  }
  return fmt::format("the pointer at byte {} of argument {}", pointer.byte, pointer.argument + 1);
}

// The last one that leads to the place or before it, or null.
const ArgumentPointer* nearest_pointer(const Step& step, RegionPlace place) {
  const ArgumentPointer* nearest = nullptr;
  for (const auto& pointer : step.pointers) {
    const auto [region, offset] = pointer.place;
    const bool is_nearer = nearest == nullptr || offset >= nearest->place.offset;
    if (region == place.region && offset <= place.offset && is_nearer) {
      nearest = &pointer;
    }
  }
  return nearest;
}

}  // namespace

WordJudge::WordJudge(const StepPair& pair, RegionPair regions, const Tolerance& tolerance,
                     TypeSources types)
    : pair_(pair),
      regions_(regions),
      tolerance_(tolerance),
      types_(*types.declared),
      region_types_(types.declared->types_of(pair, regions[0])) {
  for (const std::size_t side : {0, 1}) {
    if (auto* const stores = types.stores.at(side)) {
      patterns_.at(side) =
          stores->into(regions.at(side), *pair.runs.at(side), *pair.steps.at(side));
    }
  }
}

const TracedMemory::Region& WordJudge::region(std::size_t side) const {
  return pair_.runs.at(side)->region(regions_.at(side));
}

TypedWord WordJudge::with_types(const DifferingWord& word) const {
  TypedWord typed{word.offset, word.values};
  if (word.marks) {
    typed.marks = *word.marks;
  } else {
    typed.marks = {marks_at(patterns_[0], word.offset), marks_at(patterns_[1], word.offset)};
  }
  for (std::size_t byte = 0; byte < word_bytes; ++byte) {
    auto& declared = typed.declared.at(byte);
    const auto previous = byte == 0 ? DeclaredScalar{} : typed.declared.at(byte - 1);
    const bool goes_on = word.offset + byte - previous.offset < previous.bytes;
    declared = goes_on ? previous : types_.scalar_at(region_types_, word.offset + byte);
  }
  typed.is_address = !pointer_text(*pair_.runs[0], word.values[0]).empty() ||
                     !pointer_text(*pair_.runs[1], word.values[1]).empty();
  return typed;
}

// On a GPU, those that may be.
ByteMask WordJudge::unwritten_bytes(const DifferingWord& word, std::size_t side) const {
  if (word.marks) {
    return bytes_marked(word.marks->at(side), StoredAs::none);
  }
  if (region(side).fill == 0) {
    return 0;
  }
  return bytes_equal_to(word.values.at(side), static_cast<std::uint8_t>(region(side).fill));
}

// One compiler may store a struct member by member, and the other whole.
ByteMask WordJudge::possible_padding(const DifferingWord& word) const {
  ByteMask padding = 0;
  for (const std::size_t side : {0, 1}) {
    auto skipped = padding_among(unwritten_bytes(word, side));
    if (word.marks) {
      // The other then clears the padding, or copies it from another struct.
      skipped &= bytes_equal_to(word.values.at(1 - side), 0) |
                 bytes_marked(word.marks->at(1 - side), StoredAs::copied);
    }
    padding |= skipped;
  }
  return padding;
}

std::string WordJudge::value_text(const DifferingWord& word, const WordElement& element,
                                  std::size_t side) const {
  const auto& run = *pair_.runs.at(side);
  const auto& value = word.values.at(side);
  const auto width = element.type.scalar_bytes;
  if (auto pointer = pointer_text(run, value); width == word_bytes && !pointer.empty()) {
    return pointer;
  }
  auto text = scalar_text(element.type, bytes_in(value, element.start, width));
  const auto whole = byte_range(element.start, width);
  const auto unwritten = unwritten_bytes(word, side) & whole;
  if (unwritten == whole) {
    return word.marks ? "never written" : text + ", which is what new memory holds";
  }
  if (unwritten != 0 && word.marks) {
    return text + ", in part never written";
  }
  return text;
}

MemoryDifference WordJudge::first_difference(const DifferingWord& word,
                                             const WordElement& element) const {
  MemoryDifference found{.regions = {region(0).id, region(1).id},
                         .region_name = region(0).name,
                         .variable = region(0).variable,
                         .allocation_site = region(0).site,
                         .offset = word.offset + element.start,
                         .type = element.type,
                         .type_basis = element.basis,
                         .values = {value_text(word, element, 0), value_text(word, element, 1)},
                         .is_rounding = true};
  const auto& step = *pair_.steps[0];
  if (const auto* const pointer = nearest_pointer(step, {regions_[0], found.offset})) {
    found.argument = pointer_name(step, *pointer);
    found.offset_from_argument = found.offset - pointer->place.offset;
  }
  return found;
}

void WordJudge::judge(const DifferingWord& word, const WordElement& element) {
  const auto width = element.type.scalar_bytes;
  const auto unwritten = unwritten_bytes(word, 0) | unwritten_bytes(word, 1);
  const bool lacks_bytes = word.marks && (unwritten & byte_range(element.start, width)) != 0;
  ScalarComparison comparison;
  if (is_floating(element.type) && !lacks_bytes) {
    comparison =
        compare_scalars(element.type, tolerance_, bytes_in(word.values[0], element.start, width),
                        bytes_in(word.values[1], element.start, width));
  }
  if (comparison.is_within) {
    used_tolerance = true;
    if (element.may_be_integer) {
      doubts.insert(Doubt::copied_integer);
    }
    if (!element.is_computed_float) {
      doubt_if_disputed(word.offset + element.start);
    }
    return;
  }
  if (!difference) {
    difference = first_difference(word, element);
  }
  if (element.type.scalar == difference->type.scalar && width == difference->type.scalar_bytes) {
    ++difference->count;
  }
  difference->is_rounding = difference->is_rounding && comparison.is_rounding;
}

bool WordJudge::is_pointer(const TypedWord& word) const {
  // What such a pointer leads to ends with the launch, so it is seldom stored.
  const auto* const range = pair_.runs[0]->opaque_range_of(word.values[0]);
  if (range != nullptr && range->kind == OpaqueKind::transient) {
    return word.declared[0].kind == DeclaredKind::pointer;
  }
  return may_hold_pointer(word);
}

// On a GPU, as far as can be seen.
ByteMask WordJudge::written_by_both(const DifferingWord& word) const {
  auto written = word.written & ~unwritten_bytes(word, 0) & ~unwritten_bytes(word, 1);
  if (word.marks) {
    for (const auto& marks : *word.marks) {
      written &= ~bytes_marked(marks, StoredAs::earlier);
    }
  }
  return written;
}

// A compiler clears padding, or copies it from memory that is mostly cleared or unwritten. On a GPU
// it is not known which run wrote a byte.
ByteMask WordJudge::written_with_data(const DifferingWord& word) const {
  ByteMask data = 0;
  for (const std::size_t side : {0, 1}) {
    const auto bits = word.values.at(side);
    const auto fill = static_cast<std::uint8_t>(region(side).fill);
    auto own = word.written & ~bytes_equal_to(bits, 0) & ~bytes_equal_to(bits, fill);
    if (word.marks) {
      own &= ~bytes_marked(word.marks->at(side), StoredAs::earlier);
    }
    data |= own;
  }
  return data;
}

void WordJudge::doubt_if_disputed(std::uint64_t offset) {
  if (!doubts.contains(Doubt::disputed_type) && types_.is_disputed(region_types_, offset)) {
    doubts.insert(Doubt::disputed_type);
  }
}

// The source is read as clang reads it, and the other build may have a member there.
void WordJudge::pass_padding(const DifferingWord& word, std::size_t byte) {
  const auto bit = byte_range(byte, 1) & ~word.put_back;
  if ((written_by_both(word) & bit) != 0) {
    doubts.insert(Doubt::written_padding);
  } else if ((written_with_data(word) & bit) != 0) {
    doubts.insert(Doubt::data_in_padding);
  } else {
    doubt_if_disputed(word.offset + byte);
  }
}

void WordJudge::add_one_sided_zeros(const DifferingWord& word) {
  for (std::size_t byte = 0; byte < word_bytes && !doubts.contains(Doubt::one_sided_zero); ++byte) {
    if ((word.written & byte_range(byte, 1)) == 0) {
      continue;
    }
    if (types_.scalar_at(region_types_, word.offset + byte).kind == DeclaredKind::padding) {
      doubt_if_disputed(word.offset + byte);
    } else {
      doubts.insert(Doubt::one_sided_zero);
    }
  }
}

void WordJudge::add(const DifferingWord& word, PointerMatch match) {
  const auto typed = with_types(word);
  if (match == PointerMatch::unknown && is_pointer(typed)) {
    doubts.insert(Doubt::pointer);
    return;
  }
  // The same address leads to different things.
  if (word.differing_bytes() == 0 && typed.is_address && is_pointer(typed)) {
    judge(word, {0, {Scalar::unsigned_int, word_bytes}});
  }
  const auto padding = possible_padding(word);
  for (auto open = word.differing_bytes(); open != 0;) {
    const auto byte = static_cast<std::size_t>(std::countr_zero(open));
    const auto bit = byte_range(byte, 1);
    open &= ~bit;
    const auto declared = typed.declared.at(byte).kind;
    if (declared == DeclaredKind::padding && !is_computed(word, byte)) {
      pass_padding(word, byte);
      continue;
    }
    if (declared == DeclaredKind::unknown && (padding & bit) != 0 && !is_computed(word, byte)) {
      doubts.insert(Doubt::presumed_padding);
      continue;
    }
    if (declared == DeclaredKind::unknown && (word.put_back & bit) != 0) {
      doubts.insert(Doubt::put_back);
      continue;
    }
    const auto element = element_at(typed, byte);
    judge(word, element);
    open &= ~byte_range(element.start, element.type.scalar_bytes);
  }
}

}  // namespace twinptx
