// Memory is compared in aligned words of 8 bytes, the size of a pointer.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "model/stored_as.h"

namespace twinptx {

inline constexpr std::size_t word_bytes = 8;
using ByteMask = unsigned;  // a bit for each byte of a word
using WordMarks = std::array<StoredAs, word_bytes>;

inline std::uint64_t word_at(const void* bytes, std::size_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, static_cast<const char*>(bytes) + offset, word_bytes);
  return word;
}

inline ByteMask byte_range(std::size_t first, std::size_t count) {
  return ((1U << count) - 1) << first;
}

inline ByteMask unequal_bytes(std::uint64_t a, std::uint64_t b) {
  ByteMask mask = 0;
  for (unsigned i = 0; i < word_bytes; ++i) {
    const auto byte_difference = ((a ^ b) >> (8 * i)) & 0xff;
    mask |= static_cast<ByteMask>(byte_difference != 0) << i;
  }
  return mask;
}

inline ByteMask bytes_equal_to(std::uint64_t word, std::uint8_t value) {
  return ~unequal_bytes(word, 0x0101010101010101U * value) & 0xffU;
}

inline ByteMask bytes_marked(const WordMarks& marks, StoredAs mark) {
  return bytes_equal_to(std::bit_cast<std::uint64_t>(marks), static_cast<std::uint8_t>(mark));
}

// Those of the unwritten bytes that lie as padding does: after a written byte, and up to a boundary
// that is wider than they are.
inline ByteMask padding_among(ByteMask unwritten) {
  ByteMask padding = 0;
  for (const unsigned end : {2U, 4U, 6U, 8U}) {
    const unsigned length = std::countl_one(static_cast<std::uint8_t>(unwritten << (8 - end)));
    if (length < 1U << std::countr_zero(end)) {
      padding |= byte_range(end - length, length);
    }
  }
  return padding;
}

}  // namespace twinptx
