// Which lane and register holds which element of a matrix (PTX ISA 9.7.14).
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace twinptx::emulator::semantics {

enum class Matrix : std::uint8_t { a, b, accumulator };

struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

struct FragmentLayout {
  struct Element {
    std::uint8_t row = 0;  // in the matrix: A is m by k, B is k by n, C and D are m by n
    std::uint8_t column = 0;
  };
  unsigned rows = 0;
  unsigned columns = 0;
  unsigned element_bits = 0;
  // Lane by lane, and within a lane from the low bits of its first register upwards.
  std::vector<Element> elements;
};

// The layout of mma, which the ISA defines. That of wmma is opaque; this is the one of an H200.
// Nothing if such elements do not fill the registers of that shape.
std::optional<FragmentLayout> layout_of(Shape shape, Matrix matrix, unsigned element_bits);

// Repeats the elements of each lane until it holds `count` of them.
FragmentLayout with_repeats(FragmentLayout layout, unsigned count);

}  // namespace twinptx::emulator::semantics
