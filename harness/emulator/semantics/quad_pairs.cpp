#include "emulator/semantics/quad_pairs.h"

#include <cmath>

#include "emulator/semantics/half.h"

namespace twinptx::emulator::semantics::matrix {
namespace {

struct QuadPairOperands {
  const Word* frame;
  const Slot* a;
  const Slot* b;
  const Slot* c;
  QuadPairForm form;

  [[nodiscard]] float half_at(const Slot* registers, unsigned lane, unsigned index) const {
    return widen_f16(static_cast<U16>(frame[registers[index / 2] + lane] >> index % 2 * 16));
  }

  // A line is a row of A or a column of B. A lane holds one line, or one element of four lines.
  [[nodiscard]] float factor(const Slot* registers, bool holds_line, unsigned quad, unsigned line,
                             unsigned k) const {
    const unsigned first = 4 * quad + line / 4 * 16;
    if (holds_line) {
      return half_at(registers, first + line % 4, k);
    }
    return half_at(registers, first + k, line % 4);
  }

  [[nodiscard]] float addend(unsigned quad, unsigned row, unsigned column) const {
    const unsigned first = 4 * quad + row / 4 * 16;
    if (!form.c_is_f32) {
      return half_at(c, first + row % 4, column);
    }
    return read_lane<float>(frame, c[(column & 5) + (row & 2)], first + (row & 1) + (column & 2));
  }

  [[nodiscard]] float result(unsigned quad, unsigned row, unsigned column) const {
    std::array<float, 4> x{};
    std::array<float, 4> y{};
    for (unsigned k = 0; k < x.size(); ++k) {
      x[k] = factor(a, form.a_by_rows, quad, row, k);
      y[k] = factor(b, !form.b_by_rows, quad, column, k);
    }
    const float start = addend(quad, row, column);
    if (!form.d_is_f32) {
      return start + std::fma(x[1], y[1], x[0] * y[0]) + std::fma(x[3], y[3], x[2] * y[2]);
    }
    float sum = 0;
    for (unsigned k = 0; k < x.size(); ++k) {
      sum = std::fma(x[k], y[k], sum);
    }
    return canonical(start + sum);
  }

  // One of a lane's registers of D.
  [[nodiscard]] Word result_register(unsigned lane, unsigned index) const {
    const unsigned quad = lane / 4 % 4;
    const unsigned first_row = lane / 16 * 4;
    if (form.d_is_f32) {
      return bits_of(result(quad, first_row + (lane & 1) + (index & 2), (index & 5) + (lane & 2)));
    }
    const auto half = [&](unsigned column) {
      return narrow_to_f16(bits_of(result(quad, first_row + lane % 4, column)));
    };
    return half(2 * index) | half(2 * index + 1) << 16;
  }
};

}  // namespace

void run_quad_pairs(const Operation& operation, Word* frame, Mask mask) {
  const auto form = from_detail<QuadPairForm>(operation.detail);
  const unsigned registers = form.d_is_f32 ? 8 : 4;
  const Slot* const sources = operation.list + registers;
  const QuadPairOperands operands{frame, sources, sources + 2, sources + 4, form};
  std::array<std::array<Word, warp_size>, 8> results{};
  for (unsigned index = 0; index < registers; ++index) {
    for_each_lane(
        mask, [&](unsigned lane) { results[index][lane] = operands.result_register(lane, index); });
  }
  for (unsigned index = 0; index < registers; ++index) {
    write_row<Word>(frame, operation.list[index], mask,
                    [&](unsigned lane) { return results[index][lane]; });
  }
}

}  // namespace twinptx::emulator::semantics::matrix
