#include "emulator/ptx/operations/fragment.h"

#include <algorithm>

namespace twinptx::emulator {
namespace semantics {
namespace {

// Every fragment is made of tiles of 8 lines. Four lanes share a line, and each holds `run`
// neighbours of it. A line is a row, or in a transposed fragment a column.
struct Tiling {
  unsigned lines = 0;
  unsigned length = 0;
  unsigned run = 0;
  bool transposed = false;
  // Tiles go down this many lines, then along them, and then on to the next lines.
  unsigned band = 16;
};

FragmentLayout::Element tiled_element(const Tiling& tiling, unsigned lane, unsigned index) {
  const unsigned down = std::min(tiling.band, tiling.lines) / 8;
  const unsigned along = tiling.length / (4 * tiling.run);
  const unsigned tile = index / tiling.run;
  const auto line =
      static_cast<std::uint8_t>((tile / (down * along) * down + tile % down) * 8 + lane / 4);
  const auto place = static_cast<std::uint8_t>((tile / down % along * 4 + lane % 4) * tiling.run +
                                               index % tiling.run);
  return tiling.transposed ? FragmentLayout::Element{place, line}
                           : FragmentLayout::Element{line, place};
}

Tiling tiling_of(Shape shape, Matrix matrix, unsigned bits) {
  const unsigned run = std::max(32 / bits, 1U);
  // m8n32k16 is computed as its transpose, with the parts of A and B exchanged.
  const bool exchanged = shape.n == 32;
  switch (matrix) {
    case Matrix::a:
      return {shape.m, shape.k, run, false};
    case Matrix::b:
      return {shape.n, shape.k, run, true, exchanged ? 16U : 8U};
    default:
      return exchanged ? Tiling{shape.n, shape.m, 2, true} : Tiling{shape.m, shape.n, 2, false};
  }
}

}  // namespace

std::optional<Shape> take_shape(Opcode& opcode) {
  constexpr std::pair<std::string_view, Shape> shapes[] = {
      {".m8n8k4", {8, 8, 4}},       {".m8n8k16", {8, 8, 16}},     {".m8n8k32", {8, 8, 32}},
      {".m8n8k128", {8, 8, 128}},   {".m16n8k4", {16, 8, 4}},     {".m16n8k8", {16, 8, 8}},
      {".m16n8k16", {16, 8, 16}},   {".m16n8k32", {16, 8, 32}},   {".m16n8k64", {16, 8, 64}},
      {".m16n8k128", {16, 8, 128}}, {".m16n8k256", {16, 8, 256}}, {".m16n16k8", {16, 16, 8}},
      {".m16n16k16", {16, 16, 16}}, {".m32n8k16", {32, 8, 16}},   {".m8n32k16", {8, 32, 16}},
  };
  for (const auto& [name, shape] : shapes) {
    if (opcode.take(name)) {
      return shape;
    }
  }
  return std::nullopt;
}

std::optional<FragmentLayout> layout_of(Shape shape, Matrix matrix, const Type& type, bool wmma) {
  const auto tiling = tiling_of(shape, matrix, type.bits);
  if (type.bits > 64 || tiling.length % (4 * tiling.run) != 0) {
    return std::nullopt;
  }
  FragmentLayout layout{.rows = tiling.transposed ? tiling.length : tiling.lines,
                        .columns = tiling.transposed ? tiling.lines : tiling.length,
                        .element_bits = type.bits};
  const unsigned distinct = tiling.lines * tiling.length / warp_size;
  // wmma's f16 operands keep the eight registers that Volta needed, and repeat their elements.
  const unsigned held =
      wmma && type.name == ".f16" && matrix != Matrix::accumulator ? 16 : distinct;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned index = 0; index < held; ++index) {
      layout.elements.push_back(tiled_element(tiling, lane, index % distinct));
    }
  }
  return layout;
}

}  // namespace semantics

std::optional<FragmentLayout> fragment_layout(const ptx::Instruction& instruction) {
  semantics::Opcode opcode(instruction.spelling);
  const auto shape = semantics::take_shape(opcode);
  const auto matrix = opcode.take_one({".a", ".b", ".c", ".d"});
  if (!shape || !matrix || opcode.types.size() != 1) {
    return std::nullopt;
  }
  return layout_of(*shape, static_cast<semantics::Matrix>(std::min(*matrix, 2U)), opcode.types[0],
                   true);
}

}  // namespace twinptx::emulator
