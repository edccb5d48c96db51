// Comparisons of every type, with a predicate or a number as the result (PTX ISA 9.7.6 and 9.7.7).
#pragma once

#include "emulator/semantics/lanes.h"
#include "emulator/semantics/number_format.h"

namespace twinptx::emulator::semantics::comparison {

// Every comparison is one of these, perhaps with its operands swapped or its result inverted.
enum class Relation : U8 { equal, less, less_or_equal, less_or_greater, ordered };

// How the outcome is combined with the predicate c.
enum class Combine : U8 { none, bit_and, bit_or, bit_xor };

inline Mask combined(Combine combine, Mask test, Mask c) {
  switch (combine) {
    case Combine::bit_and:
      return test & c;
    case Combine::bit_or:
      return test | c;
    case Combine::bit_xor:
      return test ^ c;
    default:
      return test;
  }
}

// What is written for true. A pair of halves gets a number for each half.
enum class Output : U8 { predicate, two_predicates, ones, f32, f16, bf16 };

// The `detail` of every run below.
struct Form {
  Relation relation = Relation::equal;
  bool invert = false;
  Combine combine = Combine::none;
  Output output = Output::predicate;
  Format format;  // of a half
  bool ftz = false;
  bool pair = false;
};

// Slots: the result, a, b, the predicate c, and the second of two predicates.
inline constexpr std::size_t c_slot = 3;
inline constexpr std::size_t second_result_slot = 4;

// Takes only `equal` and `less`. Null unless `bits` is 16, 32 or 64.
Run integer_run(Relation relation, unsigned bits, bool is_signed);
// Null for a format other than f16, bf16, f32 and f64.
Run float_run(Relation relation, Format format, bool ftz);

}  // namespace twinptx::emulator::semantics::comparison
