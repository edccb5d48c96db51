// Where each instruction's values go, so that a check can tell whether a load is ever used.
#include "emulator/ptx/decoder.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace {

DataFlow::Kind flow_kind(const ptx::Instruction& instruction, bool only_computes) {
  using enum DataFlow::Kind;
  if (instruction.is_any({Opcode::ld, Opcode::ldu, Opcode::tex, Opcode::tld4, Opcode::suld}) ||
      instruction.has(Modifier::exch)) {
    return load;
  }
  if (!only_computes && instruction.opcode != Opcode::cvta) {
    return use;
  }
  if (instruction.opcode == Opcode::selp) {
    return select;
  }
  if (instruction.last_type() == Type::pred && instruction.opcode == Opcode::bit_and) {
    return both;
  }
  if (instruction.last_type() == Type::pred && instruction.opcode == Opcode::bit_or) {
    return either;
  }
  return compute;
}

std::uint32_t register_of(const ptx::Term& term) {
  return term.kind == ptx::Term::Kind::reg ? static_cast<std::uint32_t>(term.index) : no_register;
}

}  // namespace

// Slot 0 holds a true predicate.
Condition Decoder::condition_of(const ptx::Term& term) {
  if (term.kind != ptx::Term::Kind::reg) {
    return {.flip = (term.value == 0) != term.negated ? all_lanes : 0};
  }
  return {slots_.of_register(term.index), term.negated ? all_lanes : 0};
}

void Decoder::describe_data_flow(std::size_t first_op, bool only_computes) {
  auto& registers = code_->flow_registers;
  DataFlow flow{.kind = flow_kind(*instruction_, only_computes),
                .first_register = static_cast<std::uint32_t>(registers.size())};
  registers.push_back(no_register);
  if (const auto& guard = instruction_->guard) {
    registers.back() = register_of(*guard);
    flow.guard = condition_of(*guard);
  }
  ptx::for_each_read(*instruction_, [&](const ptx::Term& source) {
    registers.push_back(register_of(source));
    ++flow.sources;
  });
  ptx::for_each_written_register(*instruction_, [&](std::size_t index) {
    registers.push_back(static_cast<std::uint32_t>(index));
    ++flow.results;
  });
  if (flow.kind == DataFlow::Kind::select) {
    flow.conditions[0] = condition_of(term(3));
  } else if (flow.kind == DataFlow::Kind::both || flow.kind == DataFlow::Kind::either) {
    flow.conditions = {condition_of(term(1)), condition_of(term(2))};
  }
  code_->data_flows.resize(first_op + 1);
  code_->data_flows.back() = flow;
}

}  // namespace twinptx::emulator
