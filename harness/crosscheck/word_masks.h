// Memory is compared in aligned words of 8 bytes, the size of a pointer.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "results/scalars.h"

namespace twinptx {

inline constexpr std::size_t word_bytes = 8;
using ByteMask = std::uint8_t;  // a bit for each byte of a word

inline std::uint64_t word_at(const void* bytes, std::size_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, static_cast<const char*>(bytes) + offset, word_bytes);
  return word;
}

inline ByteMask unequal_bytes(std::uint64_t a, std::uint64_t b) {
  unsigned mask = 0;
  for (unsigned i = 0; i < word_bytes; ++i) {
    const auto byte_difference = ((a ^ b) >> (8 * i)) & 0xff;
    mask |= static_cast<unsigned>(byte_difference != 0) << i;
  }
  return static_cast<ByteMask>(mask);
}

// The bytes in which two runs differ now, and that at least one of them has changed.
inline ByteMask changed_and_unequal(std::array<std::uint64_t, 2> now,
                                    std::array<std::uint64_t, 2> old) {
  if (now[0] == now[1]) {
    return 0;
  }
  return unequal_bytes(now[0], now[1]) &
         (unequal_bytes(now[0], old[0]) | unequal_bytes(now[1], old[1]));
}

// The bytes that were never written, if they lie as padding does: after a written byte, and up to
// a boundary that is wider than they are.
inline ByteMask padding_in(std::uint64_t word) {
  constexpr auto poison = 0x0101010101010101U * static_cast<std::uint8_t>(poison_byte);
  const unsigned unwritten = ~unequal_bytes(word, poison) & 0xffU;
  unsigned padding = 0;
  for (const unsigned end : {2U, 4U, 6U, 8U}) {
    const unsigned length = std::countl_one(static_cast<ByteMask>(unwritten << (8 - end)));
    if (length < 1U << std::countr_zero(end)) {
      padding |= ((1U << length) - 1) << (end - length);
    }
  }
  return static_cast<ByteMask>(padding);
}

}  // namespace twinptx
