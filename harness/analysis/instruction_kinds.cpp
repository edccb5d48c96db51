#include "analysis/instruction_kinds.h"

#include "ptx/instruction.h"
#include "ptx/kernel.h"

namespace twinptx::analysis {

bool is_fp64_arithmetic(const ptx::Instruction& instruction) {
  using enum ptx::Opcode;
  return instruction.last_type() == ptx::Type::f64 &&
         instruction.is_any({add, sub, mul, fma, mad, div, sqrt, rsqrt, rcp, min, max, setp});
}

bool is_wide_division(const ptx::Instruction& instruction) {
  const bool is_wide = instruction.has(ptx::Type::s64) || instruction.has(ptx::Type::u64);
  if (!is_wide || !instruction.is_any({ptx::Opcode::div, ptx::Opcode::rem})) {
    return false;
  }
  const auto* divisor = ptx::single_term(instruction, 2);
  return divisor != nullptr && !divisor->is_constant();
}

bool is_readonly_load(const ptx::Instruction& instruction) {
  return instruction.has(ptx::Modifier::nc) && ptx::memory_access(instruction).has_value();
}

bool is_alloca(const ptx::Instruction& instruction) {
  return instruction.opcode == ptx::Opcode::alloca;
}

bool calls_user_function(const ptx::Instruction& instruction) {
  const auto* callee = ptx::call_target(instruction);
  return callee != nullptr && !ptx::is_library_function(callee->text);
}

}  // namespace twinptx::analysis
