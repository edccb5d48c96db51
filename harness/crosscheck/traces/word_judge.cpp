#include "crosscheck/traces/word_judge.h"

#include <cassert>

#include "results/array_compare.h"
#include "results/scalars.h"

namespace twinptx {
namespace {

using findings::TypeBasis;

std::optional<ElementType> element_type_of(const DeclaredScalar& declared) {
  switch (declared.kind) {
    case DeclaredKind::boolean:
      return ElementType{Scalar::boolean, declared.bytes};
    case DeclaredKind::signed_integer:
      return ElementType{Scalar::signed_int, declared.bytes};
    case DeclaredKind::unsigned_integer:
    case DeclaredKind::pointer:
      return ElementType{Scalar::unsigned_int, declared.bytes};
    case DeclaredKind::ieee:
      return ElementType{Scalar::ieee, declared.bytes};
    case DeclaredKind::bfloat:
      return ElementType{Scalar::bfloat, declared.bytes};
    default:
      return std::nullopt;
  }
}

ElementType element_type_of(StoredAs mark) {
  assert(is_float(mark));
  switch (mark) {
    case StoredAs::float16:
      return {Scalar::ieee, 2};
    case StoredAs::bfloat16:
      return {Scalar::bfloat, 2};
    case StoredAs::float32:
      return {Scalar::ieee, 4};
    default:
      return {Scalar::ieee, 8};
  }
}

// C++ lets an array of characters hold an object of any type.
bool may_hold_anything(const DeclaredScalar& declared) {
  const bool is_integer = declared.kind == DeclaredKind::signed_integer ||
                          declared.kind == DeclaredKind::unsigned_integer;
  return declared.kind == DeclaredKind::unknown || (is_integer && declared.bytes == 1);
}

// Whether a run computed the byte as an integer, and none as a floating-point number.
bool is_stored_as_integer(const std::array<WordMarks, 2>& marks, std::size_t byte) {
  return std::max(marks[0].at(byte), marks[1].at(byte)) == StoredAs::integer;
}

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
      slices_(types.declared->slices_of(pair, regions[0])) {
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

DeclaredScalar WordJudge::declared_at(std::uint64_t offset) const {
  return types_.scalar_at(slices_, offset);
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

// One run must have computed the whole number, and the other nothing else in its place.
std::optional<WordJudge::Element> WordJudge::stored_float(const DifferingWord& word,
                                                          const Marks& marks,
                                                          std::size_t byte) const {
  const auto mark = std::max(marks[0].at(byte), marks[1].at(byte));
  if (!is_float(mark)) {
    return std::nullopt;
  }
  const auto type = element_type_of(mark);
  const auto start = byte - byte % type.scalar_bytes;
  for (auto at = start; at < start + type.scalar_bytes; ++at) {
    const auto [low, high] = std::minmax(marks[0].at(at), marks[1].at(at));
    const bool is_disputed = low >= StoredAs::integer && low != mark;
    if (high != mark || is_disputed || !may_hold_anything(declared_at(word.offset + at))) {
      return std::nullopt;
    }
  }
  return Element{start, type};
}

WordJudge::Element WordJudge::element_at(const DifferingWord& word, const Marks& marks,
                                         std::size_t byte) const {
  if (const auto element = stored_float(word, marks, byte)) {
    return *element;
  }
  const auto declared = declared_at(word.offset + byte);
  const bool is_within_word = declared.offset >= word.offset &&
                              declared.offset + declared.bytes <= word.offset + word_bytes;
  if (const auto type = element_type_of(declared); type && is_within_word) {
    const auto start = declared.offset - word.offset;
    if (is_floating(*type) && is_stored_as_integer(marks, byte)) {
      return {start, {Scalar::signed_int, declared.bytes}, TypeBasis::stored_as_integer};
    }
    return {start, *type};
  }
  if (!pair_.runs[0]->places_of(word.values[0]).empty() ||
      !pair_.runs[1]->places_of(word.values[1]).empty()) {
    return {0, {Scalar::unsigned_int, word_bytes}};
  }
  constexpr std::size_t shown_bytes = 4;
  const auto basis = is_stored_as_integer(marks, byte) ? TypeBasis::known : TypeBasis::unknown;
  return {byte - byte % shown_bytes, {Scalar::signed_int, shown_bytes}, basis};
}

std::string WordJudge::value_text(const DifferingWord& word, const Element& element,
                                  std::size_t side) const {
  const auto& run = *pair_.runs.at(side);
  const auto& value = word.values.at(side);
  const auto width = element.type.scalar_bytes;
  if (const auto places = run.places_of(value); width == word_bytes && !places.empty()) {
    return fmt::format("a pointer to offset {} of {}", places[0].offset,
                       run.region(places[0].region).name);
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
                                             const Element& element) const {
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

void WordJudge::judge(const DifferingWord& word, const Element& element) {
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

void WordJudge::add(const DifferingWord& word) {
  Marks marks{};
  if (word.marks) {
    marks = *word.marks;
  } else {
    marks = {marks_at(patterns_[0], word.offset), marks_at(patterns_[1], word.offset)};
  }
  const auto padding = possible_padding(word);
  for (auto open = word.differing_bytes(); open != 0;) {
    const auto byte = static_cast<std::size_t>(std::countr_zero(open));
    const auto bit = byte_range(byte, 1);
    open &= ~bit;
    const auto declared = declared_at(word.offset + byte).kind;
    if (declared == DeclaredKind::padding && !is_computed(word, byte)) {
      continue;
    }
    if (declared == DeclaredKind::unknown && (padding & bit) != 0 && !is_computed(word, byte)) {
      presumed_padding = true;
      continue;
    }
    const auto element = element_at(word, marks, byte);
    judge(word, element);
    open &= ~byte_range(element.start, element.type.scalar_bytes);
  }
}

}  // namespace twinptx
