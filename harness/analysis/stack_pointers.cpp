#include "analysis/stack_pointers.h"

#include "support/text.h"

namespace twinptx::analysis {
namespace {

StackPointer merged(StackPointer a, const StackPointer& b) {
  if (a.roots.empty() || b.roots.empty()) {
    return a.roots.empty() ? b : a;
  }
  append(a.roots, b.roots);
  std::ranges::sort(a.roots);
  a.roots.erase(std::ranges::unique(a.roots).begin(), a.roots.end());
  a.offset = a.offset == b.offset ? a.offset : std::nullopt;
  a.is_depot = a.is_depot && b.is_depot;
  return a;
}

StackPointer advanced(StackPointer pointer, const ptx::Term* step, bool backwards, std::size_t at) {
  const bool is_constant = step != nullptr && step->kind == ptx::Term::Kind::integer &&
                           step->value == static_cast<std::int32_t>(step->value);
  if (is_constant && pointer.offset) {
    *pointer.offset += backwards ? -step->value : step->value;
  } else {
    pointer.offset.reset();
  }
  if (pointer.is_depot && pointer.offset) {
    pointer.roots = {{*pointer.offset, at}};
  }
  pointer.is_depot = false;
  return pointer;
}

StackPointer result_of(const StackPointers& pointers, const ptx::Instruction& instruction,
                       std::size_t at) {
  const auto term = [&](std::size_t index) { return ptx::single_term(instruction, index); };
  const auto pointer = [&](std::size_t index) {
    const auto* found = pointers.find(term(index));
    return found == nullptr ? StackPointer{} : *found;
  };
  const auto base = ptx::base_opcode(instruction);
  if (is_one_of(base, {"mov", "cvta", "cvt"})) {
    return pointer(1);
  }
  if (base == "selp") {
    return merged(pointer(1), pointer(2));
  }
  const bool first = pointers.find(term(1)) != nullptr;
  const bool second = pointers.find(term(2)) != nullptr;
  // Compilers write "or" for "add" where they know the alignment.
  if (is_one_of(base, {"add", "or", "sub", "and", "xor"}) && first != second &&
      (first || base != "sub")) {
    const auto* step = base == "and" || base == "xor" ? nullptr : term(first ? 2 : 1);
    return advanced(pointer(first ? 1 : 2), step, base == "sub", at);
  }
  return base == "mad" ? advanced(pointer(3), nullptr, false, at) : StackPointer{};
}

}  // namespace

const StackPointer* StackPointers::find(const ptx::Term* term) const {
  if (term == nullptr || depot_bytes == 0 ||
      (term->kind != ptx::Term::Kind::reg && term->kind != ptx::Term::Kind::variable)) {
    return nullptr;
  }
  const auto& pointer =
      (term->kind == ptx::Term::Kind::reg ? of_register : of_variable)[term->index];
  return pointer.roots.empty() ? nullptr : &pointer;
}

StackPointers find_stack_pointers(const Dataflow& flow) {
  StackPointers pointers;
  for (const auto& variable : flow.body->function.variables) {
    pointers.of_variable.emplace_back();
    if (variable.space == ptx::StateSpace::local) {
      pointers.of_variable.back() = {true, {{pointers.depot_bytes, 0}}, pointers.depot_bytes};
      pointers.depot_bytes += variable.bytes;
    }
  }
  if (pointers.depot_bytes == 0) {
    return pointers;
  }
  pointers.of_register.resize(flow.writers.size());
  iterate(flow, [&](std::size_t at) {
    const auto& instruction = flow.instructions()[at];
    const auto* to =
        ptx::writes_first_operand(instruction) ? ptx::single_term(instruction, 0) : nullptr;
    if (to == nullptr || to->kind != ptx::Term::Kind::reg) {
      return false;
    }
    auto& pointer = pointers.of_register[to->index];
    const auto before = pointer;
    pointer = merged(before, result_of(pointers, instruction, at));
    return pointer != before;
  });
  return pointers;
}

}  // namespace twinptx::analysis
