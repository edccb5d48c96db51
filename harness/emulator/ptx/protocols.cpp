#include "emulator/ptx/protocols.h"

#include <algorithm>

namespace twinptx::emulator {
namespace {

bool is_volatile_load(const ptx::Instruction& instruction) {
  return instruction.opcode == Opcode::ld && instruction.has(Modifier::volatile_access);
}

bool draws_ticket(const ptx::Instruction* instruction) {
  return instruction->opcode == Opcode::atom &&
         (instruction->has(Modifier::add) || instruction->has(Modifier::inc)) &&
         ptx::constant_at(*instruction, 2) != 0;
}

bool is_any_fence(const ptx::Instruction& instruction) {
  return instruction.is_any({Opcode::fence, Opcode::membar});
}

}  // namespace

Protocols::Protocols(const ptx::Body& body, const std::vector<RegisterUse>& uses)
    : body_(body), instructions_(body.function.instructions), uses_(uses) {
  bool has_atomics = false;
  for (std::size_t at = 0; at < instructions_.size(); ++at) {
    const bool is_atomic = instructions_[at].opcode == Opcode::atom;
    if ((is_atomic || is_volatile_load(instructions_[at])) && is_in_poll_loop(at)) {
      polls_.insert(identity_of(at));
    }
    has_atomics = has_atomics || is_atomic;
  }
  if (has_atomics) {
    writers_ = ptx::writers_of(body.function);
  }
}

Protocols::Identity Protocols::identity_of(std::size_t at) const {
  const auto* const position = body_.user_position(at);
  const auto place = position == nullptr ? ptx::Position{} : *position;
  return {place.file, place.line, place.column, instructions_[at].spelling};
}

bool Protocols::is_in_poll_loop(std::size_t at) const {
  bool is_polled = false;
  ptx::for_each_written_register(instructions_[at],
                                 [&](std::size_t index) { is_polled |= uses_[index].is_polled; });
  return is_polled && (body_.flow.block_at(at).loop >= 0 || !body_.function.declaration->is_kernel);
}

bool Protocols::polls(std::size_t at) const {
  return is_in_poll_loop(at) || polls_.contains(identity_of(at));
}

bool Protocols::is_constant(const ptx::Term& term) const {
  if (term.kind != ptx::Term::Kind::reg) {
    return term.is_constant();
  }
  return std::ranges::all_of(writers_[term.index], [](const ptx::Instruction* writer) {
    return writer->opcode == Opcode::mov && ptx::constant_at(*writer, 1);
  });
}

bool Protocols::awaits_ticket(std::size_t at) const {
  const auto has_writer = [&](const ptx::Term* term, const auto& accepts) {
    return term != nullptr && term->kind == ptx::Term::Kind::reg &&
           std::ranges::any_of(writers_[term->index], accepts);
  };
  const auto is_it = [&](const ptx::Instruction* writer) { return writer == &instructions_[at]; };
  return !writers_.empty() && std::ranges::any_of(instructions_, [&](const auto& test) {
    if (test.opcode != Opcode::setp) {
      return false;
    }
    const auto* const left = ptx::single_term(test, 1);
    const auto* const right = ptx::single_term(test, 2);
    return (has_writer(left, is_it) && has_writer(right, draws_ticket)) ||
           (has_writer(right, is_it) && has_writer(left, draws_ticket));
  });
}

bool Protocols::swaps_constants(std::size_t at) const {
  const auto& atomic = instructions_[at];
  if (atomic.opcode != Opcode::atom ||
      (!atomic.has(Modifier::cas) && !atomic.has(Modifier::exch))) {
    return false;
  }
  constexpr std::size_t first_value = 2;
  for (auto operand = first_value; operand < atomic.operands.size(); ++operand) {
    const auto* const value = ptx::single_term(atomic, operand);
    if (value == nullptr || !is_constant(*value)) {
      return false;
    }
  }
  return true;
}

bool Protocols::precedes_wait(std::size_t at) const {
  const bool is_load = is_volatile_load(instructions_[at]);
  const auto loop = body_.flow.block_at(at).loop;
  bool has_fence = false;
  while (++at < instructions_.size()) {
    const auto& next = instructions_[at];
    if (is_volatile_load(next) && (has_fence || !is_load)) {
      return has_fence && polls(at) && (!is_load || body_.flow.block_at(at).loop == loop);
    }
    if (next.is_any({Opcode::st, Opcode::atom, Opcode::red, Opcode::ret})) {
      break;
    }
    has_fence = has_fence || is_any_fence(next);
  }
  return false;
}

// libcu++ and nvcc write the order behind the operation, as in atom.cas.acquire.sys.
bool Protocols::is_spelled_as_clangs_swap(std::size_t fence) const {
  return fence + 1 < instructions_.size() && instructions_[fence].spelling == "fence.sc.sys" &&
         instructions_[fence + 1].spelling.starts_with("atom.acquire.sys.") &&
         instructions_[fence + 1].has(Modifier::cas);
}

// The fences that a source asks for through that header are all spelled `membar`.
bool Protocols::is_clangs_ordering(std::size_t at) const {
  const auto& instruction = instructions_[at];
  const bool is_ordered_swap =
      instruction.has(Modifier::cas) &&
      (instruction.has(Modifier::acquire) || instruction.has(Modifier::relaxed));
  if (instruction.opcode != Opcode::fence && !is_ordered_swap) {
    return false;
  }
  if (instruction.position >= 0 && !instruction.borrows_position) {
    const auto& position = body_.function.positions[static_cast<std::size_t>(instruction.position)];
    if (position.line > 0) {
      return position.file.ends_with("__clang_cuda_device_functions.h");
    }
  }
  return is_spelled_as_clangs_swap(at) || (at > 0 && is_spelled_as_clangs_swap(at - 1));
}

}  // namespace twinptx::emulator
