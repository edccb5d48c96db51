#include "emulator/semantics/fragment.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "emulator/semantics/lanes.h"

namespace twinptx::emulator::semantics {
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
  if (tiling.transposed) {
    return {place, line};
  }
  return {line, place};
}

Tiling tiling_of(Shape shape, Matrix matrix, unsigned bits) {
  const unsigned run = std::max(32 / bits, 1U);
  // m8n32k16 is computed as its transpose, with the parts of A and B exchanged.
  const bool exchanged = shape.n == 32;
  if (matrix == Matrix::a) {
    return {shape.m, shape.k, run, false};
  }
  if (matrix == Matrix::b) {
    return {shape.n, shape.k, run, true, exchanged ? 16U : 8U};
  }
  if (exchanged) {
    return {shape.n, shape.m, 2, true};
  }
  return {shape.m, shape.n, 2, false};
}

}  // namespace

std::optional<FragmentLayout> layout_of(Shape shape, Matrix matrix, unsigned element_bits) {
  assert(element_bits > 0);
  const auto tiling = tiling_of(shape, matrix, element_bits);
  if (element_bits > 64 || tiling.length % (4 * tiling.run) != 0) {
    return std::nullopt;
  }
  FragmentLayout layout{
      .rows = tiling.lines, .columns = tiling.length, .element_bits = element_bits};
  if (tiling.transposed) {
    std::swap(layout.rows, layout.columns);
  }
  const unsigned per_lane = tiling.lines * tiling.length / warp_size;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned index = 0; index < per_lane; ++index) {
      layout.elements.push_back(tiled_element(tiling, lane, index));
    }
  }
  return layout;
}

FragmentLayout with_repeats(FragmentLayout layout, unsigned count) {
  const auto distinct = std::exchange(layout.elements, {});
  const auto per_lane = distinct.size() / warp_size;
  assert(per_lane > 0);
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    for (unsigned index = 0; index < count; ++index) {
      layout.elements.push_back(distinct[lane * per_lane + index % per_lane]);
    }
  }
  return layout;
}

}  // namespace twinptx::emulator::semantics
