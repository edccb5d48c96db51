#include "crosscheck/traces/word_types.h"

#include <limits>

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

// C++ lets an array of characters hold an object of any type.
bool may_hold_anything(const DeclaredScalar& declared) {
  const bool is_integer = declared.kind == DeclaredKind::signed_integer ||
                          declared.kind == DeclaredKind::unsigned_integer;
  return declared.kind == DeclaredKind::unknown || (is_integer && declared.bytes == 1);
}

// The more telling of the two.
StoredAs mark_at(const TypedWord& word, std::size_t byte) {
  return std::max(word.marks[0].at(byte), word.marks[1].at(byte));
}

// Unknown if a narrower number was stored there: the low half of a double may be anything, within
// any tolerance.
DeclaredScalar credible_declaration(const TypedWord& word, std::size_t byte) {
  const auto& declared = word.declared.at(byte);
  if (declared.kind != DeclaredKind::ieee || declared.offset < word.offset) {
    return declared;
  }
  const auto lowest = mark_at(word, declared.offset - word.offset);
  if (const auto type = float_type_of(lowest); type && type->scalar_bytes < declared.bytes) {
    return {};
  }
  return declared;
}

// One run must have computed the whole number, and the other nothing else in its place.
std::optional<WordElement> stored_float(const TypedWord& word, std::size_t byte) {
  const auto mark = mark_at(word, byte);
  const auto type = float_type_of(mark);
  if (!type) {
    return std::nullopt;
  }
  const auto start = byte - byte % type->scalar_bytes;
  for (auto at = start; at < start + type->scalar_bytes; ++at) {
    const auto [low, high] = std::minmax(word.marks[0].at(at), word.marks[1].at(at));
    const bool is_disputed = low >= StoredAs::integer && low != mark;
    if (high != mark || is_disputed || !may_hold_anything(credible_declaration(word, at))) {
      return std::nullopt;
    }
  }
  return WordElement{.start = start, .type = *type, .is_computed_float = true};
}

// As floats, small integers are subnormal numbers or NaNs, which all agree under a tolerance.
template <class Float, class Integer>
bool are_small_integers(const TypedWord& word, std::size_t start) {
  constexpr auto limit = Integer{1} << (std::numeric_limits<Float>::digits - 1);
  constexpr auto least = -limit / 2 + 1;  // below it lies the default NaN
  return std::ranges::all_of(word.values, [&](std::uint64_t bits) {
    const auto value = static_cast<Integer>(bits >> (8 * start));
    return value >= least && value < limit;
  });
}

bool looks_like_integer(const TypedWord& word, const WordElement& element) {
  switch (element.type.scalar_bytes) {
    case sizeof(float):
      return are_small_integers<float, std::int32_t>(word, element.start);
    case sizeof(double):
      return are_small_integers<double, std::int64_t>(word, element.start);
    default:
      return false;
  }
}

WordElement declared_float(const TypedWord& word, WordElement element, std::size_t byte) {
  const WordElement integer{
      element.start, {Scalar::signed_int, element.type.scalar_bytes}, TypeBasis::stored_as_integer};
  if (mark_at(word, byte) == StoredAs::integer) {
    return integer;
  }
  element.is_computed_float = is_float(mark_at(word, byte));
  if (!looks_like_integer(word, element)) {
    return element;
  }
  const std::array marks{word.marks[0].at(byte), word.marks[1].at(byte)};
  // A zero is of every type, as when one variant flushes a subnormal result.
  for (const std::size_t side : {0, 1}) {
    const auto unused_bits = 8 * (word_bytes - element.type.scalar_bytes);
    const bool is_zero = word.values.at(side) >> (8 * element.start) << unused_bits == 0;
    if (!is_zero && is_in(marks.at(side), std::array{StoredAs::untyped, StoredAs::integer})) {
      return integer;
    }
  }
  element.may_be_integer = is_in(StoredAs::copied, marks);
  return element;
}

}  // namespace

WordElement element_at(const TypedWord& word, std::size_t byte) {
  if (const auto element = stored_float(word, byte);
      element && !looks_like_integer(word, *element)) {
    return *element;
  }
  const auto declared = credible_declaration(word, byte);
  const bool is_within_word = declared.offset >= word.offset &&
                              declared.offset + declared.bytes <= word.offset + word_bytes;
  if (const auto type = element_type_of(declared); type && is_within_word) {
    const WordElement element{declared.offset - word.offset, *type};
    return is_floating(*type) ? declared_float(word, element, byte) : element;
  }
  if (word.is_address) {
    return {0, {Scalar::unsigned_int, word_bytes}};
  }
  constexpr std::size_t shown_bytes = 4;
  const bool is_integer = mark_at(word, byte) == StoredAs::integer;
  return {byte - byte % shown_bytes,
          {Scalar::signed_int, shown_bytes},
          is_integer ? TypeBasis::known : TypeBasis::unknown};
}

bool may_hold_pointer(const TypedWord& word) {
  const auto& declared = word.declared[0];
  if (declared.kind == DeclaredKind::pointer) {
    return true;
  }
  const bool is_wide_integer = declared.bytes == word_bytes && declared.kind != DeclaredKind::ieee;
  const bool is_free = std::ranges::all_of(word.declared, may_hold_anything);
  return (is_wide_integer || is_free) && !is_float(mark_at(word, 0));
}

}  // namespace twinptx
