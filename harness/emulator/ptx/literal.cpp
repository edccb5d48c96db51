// The micro-ops that Decoding::literal adds, for trials that look into why SASS and PTX differ.

#include "emulator/core/worker.h"
#include "emulator/ptx/decoder.h"
#include "support/hash.h"

namespace twinptx::emulator {
namespace {

// Floats within a register.
struct FloatLayout {
  unsigned bits = 32;
  unsigned fraction_bits = 23;
  unsigned count = 1;
  std::uint64_t step = 0;  // of a nudge, in units of the last place
};

// More than any approximation errs by in its usual range, and little enough for Newton's method.
FloatLayout layout_of_result(Type type) {
  switch (type) {
    case Type::f64:
      return {64, 52, 1, std::uint64_t{1} << 36};
    case Type::f16:
    case Type::f16x2:
      return {16, 10, 2, 2};
    case Type::bf16:
    case Type::bf16x2:
      return {16, 7, 2, 2};
    default:
      return {32, 23, 1, 1 << 9};
  }
}

// Zeros, infinities and NaNs stay.
std::uint64_t nudged(std::uint64_t bits, const FloatLayout& layout, unsigned nudge) {
  const std::uint64_t magnitudes = ~std::uint64_t{0} >> (65 - layout.bits);
  const std::uint64_t infinity = magnitudes >> layout.fraction_bits << layout.fraction_bits;
  for (unsigned shift = 0; shift < layout.count * layout.bits; shift += layout.bits) {
    const auto magnitude = bits >> shift & magnitudes;
    const bool goes_up = nudge <= 2 ? nudge == 1 : (hash_combine(magnitude, nudge) >> 20 & 1) != 0;
    if (magnitude > layout.step && magnitude < infinity - layout.step) {
      bits = goes_up ? bits + (layout.step << shift) : bits - (layout.step << shift);
    }
  }
  return bits;
}

Action nudge_action(Slot slot, const FloatLayout& layout) {
  return [slot, layout](Warp& warp, Word* frame, Mask mask) {
    const auto nudge = warp.worker->perturbation.nudge;
    for_each_lane(nudge == 0 ? 0 : mask, [&](unsigned lane) {
      if (layout.bits == 64) {
        write_lane(frame, slot, lane,
                   nudged(read_lane<std::uint64_t>(frame, slot, lane), layout, nudge));
      } else {
        write_lane(frame, slot, lane, static_cast<Word>(nudged(frame[slot + lane], layout, nudge)));
      }
    });
  };
}

}  // namespace

void Decoder::nudge_results() {
  const auto layout = layout_of_result(instruction_->types[0]);
  for (const auto& result : operand(0).terms) {
    if (result.kind == ptx::Term::Kind::reg) {
      emit(nudge_action(slots_.of_register(result.index), layout));
    }
  }
}

// It goes on the instruction's last micro-op, which has its guard.
void Decoder::flag_freedoms() {
  const auto& instruction = *instruction_;
  auto& status = code_->ops.back().status;
  const bool names_rounding =
      has(Modifier::rn) || has(Modifier::rz) || has(Modifier::rm) || has(Modifier::rp);
  if (instruction.opcode == Opcode::mul && is_float(instruction.last_type()) && !names_rounding) {
    status |= status_fusable | (instruction.has(Type::f32x2) ? status_fusable_pair : 0);
  }
  if (instruction.opcode == Opcode::activemask) {
    status |= status_unspecified;
  }
}

}  // namespace twinptx::emulator
