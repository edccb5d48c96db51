// Which lane and register holds which element of a matrix (PTX ISA 9.7.14).
#pragma once

#include <optional>

#include "emulator/ptx/operation.h"
#include "emulator/ptx/operations/opcode.h"

namespace twinptx::emulator::semantics {

enum class Matrix : std::uint8_t { a, b, accumulator };

struct Shape {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
};

// Takes ".m16n8k16". Nothing for a shape that mma and wmma do not have.
std::optional<Shape> take_shape(Opcode& opcode);

// The layout of mma, which the ISA defines. That of wmma is opaque; this is the one of an H200.
// Nothing if the type does not fill the registers of that shape.
std::optional<FragmentLayout> layout_of(Shape shape, Matrix matrix, const Type& type, bool wmma);

}  // namespace twinptx::emulator::semantics
