#include "emulator/semantics/tensor_core.h"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace twinptx::emulator::semantics {
namespace {

using FourInts [[gnu::vector_size(16)]] = S32;
using FourFloats [[gnu::vector_size(16)]] = float;

struct FourFactors {
  FourFloats significands;
  FourInts exponents;
};

FourFactors four_from(const Factor* first) {
  std::array<FourInts, 2> words;
  std::memcpy(words.data(), first, sizeof words);
  return {std::bit_cast<FourFloats>(__builtin_shufflevector(words[0], words[1], 0, 2, 4, 6)),
          __builtin_shufflevector(words[0], words[1], 1, 3, 5, 7)};
}

double two_to_the(int exponent) {
  return std::bit_cast<double>(static_cast<U64>(1023 + std::max(exponent, -1000)) << 52);
}

}  // namespace

Factor factor_of(Format format, U64 bits) {
  const U64 magnitude = bits & format.nan();
  if (magnitude > format.largest()) {
    return {static_cast<float>(decode(format, bits)), exponent_beyond_finite};
  }
  const auto field = static_cast<int>(magnitude >> format.fraction_bits);
  const auto fraction = static_cast<U32>(magnitude << (23 - format.fraction_bits) & low_bits(23));
  const float size = std::bit_cast<float>(0x3f800000 | fraction) - static_cast<float>(field == 0);
  const U32 sign = U32{(bits & format.sign()) != 0} << 31;
  const int exponent = std::max(field, 1) - 1 + format.least_exponent();
  return {std::bit_cast<float>(std::bit_cast<U32>(size) | sign),
          magnitude == 0 ? exponent_of_zero : exponent};
}

// Products are exact and not normalised. All terms are aligned to the largest exponent and cut off
// some bits below it. The sum is cut off too for f32, and rounded to nearest for f16. A zero
// is always positive.
U64 fused_dot_product(std::span<const Factor> a, std::span<const Factor> b, Factor c, Format result,
                      Adder adder) {
  const int kept_bits = adder.kept_bits;
  std::array<FourFactors, longest_dot_product / 4> room;
  assert(a.size() == b.size() && a.size() % 4 == 0 && a.size() / 4 <= room.size());
  const auto products = std::span(room).first(a.size() / 4);
  FourInts highest = FourInts{} + std::max(c.exponent, least_alignment(result));
  for (std::size_t at = 0; at < products.size(); ++at) {
    const auto x = four_from(&a[4 * at]);
    const auto y = four_from(&b[4 * at]);
    products[at] = {x.significands * y.significands, x.exponents + y.exponents};
    highest = products[at].exponents > highest ? products[at].exponents : highest;
  }
  const int largest = std::max({+highest[0], +highest[1], +highest[2], +highest[3]});
  if (largest > exponent_beyond_finite / 2) {
    FourFloats sums{c.significand};
    for (const auto& product : products) {
      sums += product.significands;
    }
    return encode(result, sums[0] + sums[1] + sums[2] + sums[3]);
  }
  FourInts sums{};
  for (const auto& [significands, exponents] : products) {
    const FourInts field = exponents + (127 + kept_bits - largest);
    const auto scales = std::bit_cast<FourFloats>((field & (field > 64)) << 23);
    sums += __builtin_convertvector(significands * scales, FourInts);
  }
  const S64 sum = static_cast<S64>(c.significand * two_to_the(c.exponent + kept_bits - largest)) +
                  sums[0] + sums[1] + sums[2] + sums[3];
  const double value = static_cast<double>(sum) * two_to_the(largest - kept_bits);
  auto rounding = Rounding::nearest_even;
  if (result == f32_format && std::abs(value) < 0x1p128) {
    rounding = Rounding::toward_zero;
  }
  U64 bits = encode(result, value, rounding);
  if (result == f32_format) {
    bits &= ~low_bits(f32_format.fraction_bits - adder.result_fraction_bits);
  }
  if (bits == result.sign()) {
    return 0;
  }
  return bits;
}

}  // namespace twinptx::emulator::semantics
