// Takes fused multiply-adds apart, to see whether two builds differ in anything but their fusing.
#include "emulator/ptx/plain_forms/plain_forms.h"
#include "emulator/ptx/plain_forms/rewriter.h"

namespace twinptx::emulator {
namespace {

// Compilers fuse to no other form. The rest come from intrinsics, and stay.
bool is_plain_fma(const ptx::Instruction& instruction) {
  const auto modifiers = instruction.modifiers.without({Modifier::ftz});
  return instruction.opcode == Opcode::fma && instruction.operands.size() == 4 &&
         modifiers == ptx::Modifiers{Modifier::rn};
}

}  // namespace

void unfuse(const ptx::Module& module, ptx::Function& function) {
  Rewriter rewriter(module, function);
  rewriter.rewrite([&](ptx::Instruction& instruction) {
    if (!is_plain_fma(instruction)) {
      rewriter.add(std::move(instruction));
      return;
    }
    const auto type = instruction.last_type();
    const auto& operands = instruction.operands;
    const auto* result = rewriter.register_of(operands[0].terms.at(0));
    const auto product = operand_of(rewriter.new_register(result != nullptr ? result->type : type));
    const bool flushes = instruction.has(Modifier::ftz);
    rewriter.add(flushes ? "mul.rn.ftz.f32" : "mul.rn.f32", {product, operands[1], operands[2]},
                 type);
    rewriter.add(flushes ? "add.rn.ftz.f32" : "add.rn.f32", {operands[0], product, operands[3]},
                 type);
  });
}

}  // namespace twinptx::emulator
