#include "emulator/checks/written_bytes.h"

#include <algorithm>
#include <bit>
#include <cassert>

namespace twinptx::emulator {
namespace {

// Calls visit(word, bits) over a range of bits, until it returns false.
template <class Visit>
bool every_word(std::uint64_t offset, std::uint64_t count, const Visit& visit) {
  while (count > 0) {
    const auto taken = std::min(count, 64 - offset % 64);
    if (!visit(offset / 64, ~std::uint64_t{0} >> (64 - taken) << offset % 64)) {
      return false;
    }
    offset += taken;
    count -= taken;
  }
  return true;
}

}  // namespace

WrittenBytes::WrittenBytes(std::uint64_t bytes)
    : bits_(static_cast<std::uint64_t*>(allocate_zeros((bytes + 63) / 64 * 8))),
      size_(bytes),
      missing_(bytes) {}

bool WrittenBytes::any(std::uint64_t offset, std::uint64_t bytes) const {
  return complete() || !every_word(offset, bytes, [&](std::uint64_t word, std::uint64_t bits) {
           return (bits_[word] & bits) == 0;
         });
}

bool WrittenBytes::all(std::uint64_t offset, std::uint64_t bytes) const {
  return complete() || every_word(offset, bytes, [&](std::uint64_t word, std::uint64_t bits) {
           return (bits_[word] & bits) == bits;
         });
}

void WrittenBytes::set(std::uint64_t offset, std::uint64_t bytes) {
  if (complete() || bytes == size_) {
    missing_ = 0;
    bits_.reset();
    return;
  }
  missing_ -= bytes;
  every_word(offset, bytes, [&](std::uint64_t word, std::uint64_t bits) {
    if (const auto known = bits_[word] & bits; known != 0) {
      missing_ += std::popcount(known);
    }
    bits_[word] |= bits;
    return true;
  });
  if (complete()) {
    bits_.reset();
  }
}

void WrittenBytes::copy(std::uint64_t offset, const WrittenBytes& source,
                        std::uint64_t source_offset, std::uint64_t bytes) {
  assert(bytes > 0 && offset + bytes <= size_);
  if (complete() || source.all(source_offset, bytes)) {
    set(offset, bytes);
  } else if (source.any(source_offset, bytes)) {
    const auto half = bytes / 2;
    copy(offset, source, source_offset, half);
    copy(offset + half, source, source_offset + half, bytes - half);
  }
}

}  // namespace twinptx::emulator
