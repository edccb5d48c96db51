// Comparing two arrays of one type and size, bit for bit or within a tolerance.
//
// Bitwise, +0 differs from -0 and NaNs differ by payload. Under a tolerance the zeros agree, all
// NaNs agree, and a NaN or an infinity agrees with nothing else, however wide the limit. Nor
// does a value that is known to be written agree with one that is known not to be.
#pragma once

#include <twinptx/values.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "support/text.h"

namespace twinptx {

struct NamedBytes {
  std::string_view name;  // whose values these are
  std::string_view bytes;
  // If it is known which bytes nothing wrote: 1 for each of those, and 0 for any other. May be
  // empty if there are none.
  std::optional<std::string_view> unwritten;
};

struct ArrayComparison {
  std::size_t elements = 0;
  std::size_t unequal = 0;  // elements whose bits differ
  std::size_t outside = 0;  // those of them that the tolerance does not cover
  // The rest is set only if `outside` is not zero.
  std::string summary;       // "3 of 4096 float32 elements differ by more than 1 ULP"
  Strings details;           // the first and the worst element
  bool is_rounding = false;  // floating-point values, and all of them within a few ULP
};

ArrayComparison compare_arrays(ElementType type, const Tolerance& tolerance, NamedBytes left,
                               NamedBytes right);

struct ScalarComparison {
  bool is_within = false;
  bool is_rounding = false;
};

// Of two floating-point scalars whose bits differ.
ScalarComparison compare_scalars(ElementType type, const Tolerance& tolerance,
                                 std::string_view left, std::string_view right);

// "bitwise", "2 ULP", "relative 1e-05 or absolute 1e-07".
std::string tolerance_text(const Tolerance& tolerance);
// Why this tolerance cannot be used with this type; empty if it can.
std::string tolerance_problem(ElementType type, const Tolerance& tolerance);

}  // namespace twinptx
