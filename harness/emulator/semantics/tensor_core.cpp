#include "emulator/semantics/tensor_core.h"

#include <algorithm>
#include <cmath>

namespace twinptx::emulator::semantics {

Factor factor_of(Format format, U64 bits) {
  constexpr int no_exponent = -1000;  // a zero takes no part in the alignment
  const auto field = static_cast<int>((bits & format.nan()) >> format.fraction_bits);
  const double value = decode(format, bits);
  return {value, value == 0 ? no_exponent : std::max(field, 1) - 1 + format.least_exponent()};
}

// Products are exact and not normalised. All terms are aligned to the largest exponent and cut off
// 25 bits below it. The sum is cut off too for f32, and rounded to nearest for f16. A zero
// is always positive.
U64 fused_dot_product(std::span<const Factor> a, std::span<const Factor> b, Factor c,
                      Format result) {
  constexpr int kept_bits = 25;
  int largest = std::max(c.exponent, result == f16_format ? -21 : -133);
  double plain_sum = c.value;
  for (std::size_t at = 0; at < a.size(); ++at) {
    largest = std::max(largest, a[at].exponent + b[at].exponent);
    plain_sum += a[at].value * b[at].value;
  }
  if (!std::isfinite(plain_sum)) {
    return encode(result, plain_sum);
  }
  const auto scale = std::bit_cast<double>(static_cast<U64>(1023 + kept_bits - largest) << 52);
  auto sum = static_cast<S64>(c.value * scale);
  for (std::size_t at = 0; at < a.size(); ++at) {
    sum += static_cast<S64>(a[at].value * b[at].value * scale);
  }
  const double value = static_cast<double>(sum) / scale;
  const bool truncates = result == f32_format && std::abs(value) < 0x1p128;
  const U64 bits =
      encode(result, value, truncates ? Rounding::toward_zero : Rounding::nearest_even);
  return bits == result.sign() ? 0 : bits;
}

}  // namespace twinptx::emulator::semantics
