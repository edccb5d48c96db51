#include "analysis/stack_pointers.h"

#include <algorithm>
#include <utility>

namespace twinptx::analysis {
namespace {

// The pointer that may be either.
StackPointer merged(StackPointer a, const StackPointer& b) {
  if (a.roots.empty()) {
    return b;
  }
  if (b.roots.empty()) {
    return a;
  }
  a.roots.insert(a.roots.end(), b.roots.begin(), b.roots.end());
  std::ranges::sort(a.roots);
  a.roots.erase(std::ranges::unique(a.roots).begin(), a.roots.end());
  if (a.offset != b.offset) {
    a.offset.reset();
  }
  a.is_depot = a.is_depot && b.is_depot;
  return a;
}

// What the instruction adds to a pointer, given its other operand, if that is a constant.
std::optional<std::int64_t> constant_step(const ptx::Instruction& instruction,
                                          const ptx::Term* operand) {
  if (operand == nullptr || operand->kind != ptx::Term::Kind::integer ||
      !std::in_range<std::int32_t>(operand->value)) {
    return std::nullopt;
  }
  // Compilers write "or" for "add" where they know the alignment.
  if (instruction.is_any({ptx::Opcode::add, ptx::Opcode::bit_or})) {
    return operand->value;
  }
  if (instruction.opcode == ptx::Opcode::sub) {
    return -operand->value;
  }
  return std::nullopt;
}

// The instruction `at` moves the pointer by `step`, or by an unknown amount.
StackPointer advanced(StackPointer pointer, std::optional<std::int64_t> step, std::size_t at) {
  if (step && pointer.offset) {
    *pointer.offset += *step;
  } else {
    pointer.offset.reset();
  }
  if (pointer.is_depot && pointer.offset) {
    pointer.roots = {{*pointer.offset, at}};
  }
  pointer.is_depot = false;
  return pointer;
}

// Arithmetic gives a pointer only if exactly one operand is one, and that is not subtracted.
StackPointer result_of_arithmetic(const StackPointers& pointers,
                                  const ptx::Instruction& instruction, std::size_t at) {
  const auto* left = ptx::single_term(instruction, 1);
  const auto* right = ptx::single_term(instruction, 2);
  const auto* left_pointer = pointers.find(left);
  const auto* right_pointer = pointers.find(right);
  if (left_pointer != nullptr && right_pointer == nullptr) {
    return advanced(*left_pointer, constant_step(instruction, right), at);
  }
  if (left_pointer == nullptr && right_pointer != nullptr &&
      instruction.opcode != ptx::Opcode::sub) {
    return advanced(*right_pointer, constant_step(instruction, left), at);
  }
  return {};
}

StackPointer result_of(const StackPointers& pointers, const ptx::Instruction& instruction,
                       std::size_t at) {
  const auto operand = [&](std::size_t index) {
    const auto* found = pointers.find(ptx::single_term(instruction, index));
    return found == nullptr ? StackPointer{} : *found;
  };
  switch (instruction.opcode) {
    case ptx::Opcode::mov:
    case ptx::Opcode::cvt:
    case ptx::Opcode::cvta:
      return operand(1);
    case ptx::Opcode::selp:
      return merged(operand(1), operand(2));
    case ptx::Opcode::mad:
      return advanced(operand(3), std::nullopt, at);
    case ptx::Opcode::add:
    case ptx::Opcode::sub:
    case ptx::Opcode::bit_and:
    case ptx::Opcode::bit_or:
    case ptx::Opcode::bit_xor:
      return result_of_arithmetic(pointers, instruction, at);
    default:
      return {};
  }
}

}  // namespace

const StackPointer* StackPointers::find(const ptx::Term* term) const {
  if (term == nullptr || depot_bytes == 0) {
    return nullptr;
  }
  const StackPointer* pointer = nullptr;
  if (term->kind == ptx::Term::Kind::reg) {
    pointer = &of_register[term->index];
  } else if (term->kind == ptx::Term::Kind::variable) {
    pointer = &of_variable[term->index];
  }
  return pointer == nullptr || pointer->roots.empty() ? nullptr : pointer;
}

StackPointers find_stack_pointers(const Dataflow& flow) {
  StackPointers pointers;
  for (const auto& variable : flow.body->function.variables) {
    pointers.of_variable.emplace_back();
    if (variable.space == ptx::StateSpace::local) {
      pointers.of_variable.back() = {
          .is_depot = true, .roots = {{pointers.depot_bytes, 0}}, .offset = pointers.depot_bytes};
      pointers.depot_bytes += variable.bytes;
    }
  }
  if (pointers.depot_bytes == 0) {
    return pointers;
  }
  pointers.of_register.resize(flow.writers.size());
  iterate_to_fixed_point(flow, [&](std::size_t at) {
    const auto& instruction = flow.instructions()[at];
    const auto* result = ptx::single_term(instruction, 0);
    if (!ptx::writes_first_operand(instruction) || result == nullptr ||
        result->kind != ptx::Term::Kind::reg) {
      return false;
    }
    auto& pointer = pointers.of_register[result->index];
    const auto before = pointer;
    pointer = merged(before, result_of(pointers, instruction, at));
    return pointer != before;
  });
  return pointers;
}

}  // namespace twinptx::analysis
