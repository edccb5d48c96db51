// Where the elements of a matrix lie in shared memory, by its descriptor (PTX ISA 9.7.15.5.1).
//
//   bits 0-13   the start, in units of 16 bytes
//        16-29  the leading offset, likewise
//        32-45  the stride offset, likewise
//        49-51  the base offset: the line of 128 bytes, modulo 8, at which the swizzle starts
//        62-63  the swizzle: none, or of 128, 64 or 32 bytes
//
// A line is a row of A or a column of B. An H200 agrees for any start and offsets, aligned or not.
#pragma once

#include <vector>

#include "emulator/core/access.h"

namespace twinptx::emulator::semantics::matrix {

inline constexpr unsigned matrix_chunk_bytes = 16;

struct SharedMatrix {
  std::uint64_t descriptor = 0;
  unsigned first_line = 0;  // this and the next are multiples of 8
  unsigned lines = 0;
  unsigned line_bytes = 0;
  bool is_transposed = false;  // then a chunk has one 16-bit element of each of eight lines
};

// The generic address of each chunk that holds a part of those lines.
std::vector<Address> chunks_of(Warp& warp, const SharedMatrix& matrix);

// The lines, one after another.
std::vector<std::uint8_t> read_lines(Warp& warp, const Site& site, const SharedMatrix& matrix);

}  // namespace twinptx::emulator::semantics::matrix
