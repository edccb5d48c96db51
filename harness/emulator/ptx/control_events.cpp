// The micro-ops that tell listeners where lanes go. Code has them only for Settings::observer.
#include "emulator/core/worker.h"
#include "emulator/ptx/decoder.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {

// A block that ends in a conditional jump is announced there, and any other at its start.
void Decoder::announce_block(std::size_t number, std::size_t index) {
  const auto& block = body_.flow.blocks[number];
  const auto& last = function().instructions[block.last - 1];
  const bool is_conditional = last.guard && last.guard->kind == ptx::Term::Kind::reg &&
                              class_of(last.opcode) == ptx::OpcodeClass::jump;
  if (index != (is_conditional ? block.last - 1 : block.first)) {
    return;
  }
  const Slot guard = is_conditional ? slots_.of_register(last.guard->index) : 0;
  const Mask flip = is_conditional && last.guard->negated ? all_lanes : 0;
  const BasicBlock entered{&loaded_, static_cast<std::uint32_t>(number),
                           static_cast<std::uint32_t>(block.last - block.first)};
  add_unguarded(Flow::act, 0, body_.location(index));
  code_->ops.back().action = [=](Warp& warp, const Word* frame, Mask lanes) {
    for (auto* listener : warp.worker->listeners.of_control()) {
      listener->on_basic_block(warp, entered, lanes, lanes & (frame[guard] ^ flip));
    }
  };
}

void Decoder::announce_zero_divisor() {
  if (!instruction_->is_any({Opcode::div, Opcode::rem}) || is_float(type()) ||
      term(2).is_constant()) {
    return;
  }
  const auto bytes = type_bytes(type());
  emit([divisor = source(2, type()), bytes](Warp& warp, const Word* frame, Mask lanes) {
    const auto zeros = bytes == 8 ? lanes_holding(frame, divisor, lanes, std::uint64_t{0})
                                  : lanes_holding(frame, divisor, lanes, Word{0});
    if (zeros == 0) {
      return;
    }
    warp.worker->status |= status_unspecified;
    for (auto* listener : warp.worker->listeners.of_control()) {
      listener->on_division_by_zero(warp, *warp.pc->site);
    }
  });
}

}  // namespace twinptx::emulator
