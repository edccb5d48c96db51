#include "testkit/random_values.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "results/scalars.h"

namespace twinptx {
namespace {

// `bytes` bytes, filled `step` at a time with the low bytes of next().
template <class Next>
std::string generate(std::size_t bytes, std::size_t step, Next next) {
  std::string values(bytes, '\0');
  for (std::size_t offset = 0; offset < bytes; offset += step) {
    const std::uint64_t bits = next();
    std::memcpy(&values[offset], &bits, std::min(step, bytes - offset));
  }
  return values;
}

std::string random_floats(std::mt19937_64& generator, ElementType type, std::size_t elements,
                          double low, double high) {
  const double top = std::nextafter(high, low);
  return generate(elements * element_bytes(type), type.scalar_bytes, [&] {
    const double unit = static_cast<double>(generator() >> 11) * 0x1p-53;
    // high - low could overflow. The fma leaves the host compiler no choice about rounding.
    return round_down(type, std::clamp(std::fma(unit, high, (1 - unit) * low), low, top));
  });
}

}  // namespace

std::string random_values(std::mt19937_64& generator, ElementType type, std::size_t elements) {
  if (is_floating(type)) {
    return random_floats(generator, type, elements, 0, 1);
  }
  const auto mask = type.scalar == Scalar::boolean ? 0x0101010101010101U : ~std::uint64_t{0};
  return generate(elements * element_bytes(type), sizeof mask, [&] { return generator() & mask; });
}

std::string random_values(std::mt19937_64& generator, ElementType type, std::size_t elements,
                          std::string_view low, std::string_view high) {
  if (is_floating(type)) {
    return random_floats(generator, type, elements, static_cast<double>(scalar_value(type, low)),
                         static_cast<double>(scalar_value(type, high)));
  }
  const __uint128_t choices = scalar_rank(type, high) - scalar_rank(type, low);
  return generate(elements * element_bytes(type), type.scalar_bytes, [&] {
    return scalar_bits(low) + static_cast<std::uint64_t>((generator() * choices) >> 64);
  });
}

}  // namespace twinptx
