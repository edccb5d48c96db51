#include "emulator/semantics/memory/shared_matrix.h"

#include <cassert>

#include "emulator/core/async_proxy.h"

namespace twinptx::emulator::semantics::matrix {
namespace {

struct MatrixDescriptor {
  explicit MatrixDescriptor(std::uint64_t bits)
      : start(offset_at(bits, 0)),
        leading(offset_at(bits, 16)),
        stride(offset_at(bits, 32)),
        base(bits >> 49 & 7),
        width(bits >> 62 == 0 ? matrix_chunk_bytes : 256U >> (bits >> 62)) {}

  static Word offset_at(std::uint64_t bits, unsigned place) {
    return static_cast<Word>(bits >> place & 0x3fff) * matrix_chunk_bytes;
  }

  // Eight runs of `width` bytes follow each other. The two offsets lead to further bytes of those
  // runs, and to further runs. Transposing with no swizzle exchanges their parts.
  [[nodiscard]] Word address(Word run, Word byte, bool is_transposed) const {
    const bool exchanges = is_transposed && width == matrix_chunk_bytes;
    const Word plain = start + run % 8 * width + (byte & (width - 1)) +
                       (byte >> std::countr_zero(width)) * (exchanges ? stride : leading) +
                       run / 8 * (exchanges ? leading : stride);
    const Word swizzle = (plain / 128 - base) * matrix_chunk_bytes & (width - 1);
    return (plain ^ swizzle) & 0x3ffff;
  }

  Word start;
  Word leading;
  Word stride;
  Word base;
  Word width;
};

std::vector<std::uint8_t> transposed_back(const std::vector<std::uint8_t>& chunks,
                                          const SharedMatrix& matrix) {
  std::vector<std::uint8_t> lines(chunks.size());
  const auto* from = chunks.data();
  for (unsigned byte = 0; byte < matrix.line_bytes; byte += 2) {
    for (unsigned line = 0; line < matrix.lines; ++line, from += 2) {
      std::memcpy(lines.data() + std::size_t{line} * matrix.line_bytes + byte, from, 2);
    }
  }
  return lines;
}

}  // namespace

std::vector<Address> chunks_of(Warp& warp, const SharedMatrix& matrix) {
  const MatrixDescriptor descriptor(matrix.descriptor);
  const auto end_line = matrix.first_line + matrix.lines;
  std::vector<Address> chunks;
  chunks.reserve(matrix.lines * matrix.line_bytes / matrix_chunk_bytes);
  if (matrix.is_transposed) {
    for (Word element = 0; element < matrix.line_bytes / 2; ++element) {
      for (Word line = matrix.first_line; line < end_line; line += 8) {
        chunks.push_back(descriptor.address(element, 2 * line, true));
      }
    }
  } else {
    for (Word line = matrix.first_line; line < end_line; ++line) {
      for (Word byte = 0; byte < matrix.line_bytes; byte += matrix_chunk_bytes) {
        chunks.push_back(descriptor.address(line, byte, false));
      }
    }
  }
  for (auto& chunk : chunks) {
    chunk = shared_address_from_low_bits(warp, static_cast<Word>(chunk));
  }
  return chunks;
}

std::vector<std::uint8_t> read_lines(Warp& warp, const Site& site, const SharedMatrix& matrix) {
  assert(site.bytes == matrix_chunk_bytes && !site.writes);
  const auto chunks = chunks_of(warp, matrix);
  std::vector<std::uint8_t> bytes(chunks.size() * matrix_chunk_bytes);
  for_each_chunk(
      warp, site, chunks.size(), [&](std::size_t at) { return chunks[at]; },
      [&](const WarpAccess& access, std::size_t first) {
        observe_async(warp, access, site);
        for_each_lane(access.lanes, [&](unsigned lane) {
          std::memcpy(&bytes[(first + lane) * matrix_chunk_bytes], access.at(lane),
                      matrix_chunk_bytes);
        });
      });
  if (matrix.is_transposed) {
    return transposed_back(bytes, matrix);
  }
  return bytes;
}

}  // namespace twinptx::emulator::semantics::matrix
