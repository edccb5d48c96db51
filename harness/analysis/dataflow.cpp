#include "analysis/dataflow.h"

#include <deque>
#include <numeric>

namespace twinptx::analysis {
namespace {

using ptx::Term;

std::uint8_t origin_of_term(const Term& term) {
  if (term.kind == Term::Kind::special) {
    return ptx::differs_by_lane(term.special) ? from_thread : from_launch;
  }
  if (is_library_table(term)) {
    return from_library_table;
  }
  return 0;
}

// Those that the instruction adds to the origins of the registers that it reads.
std::uint8_t own_origins(const ptx::Instruction& instruction) {
  std::uint8_t origins = 0;
  ptx::for_each_read(instruction, [&](const Term& term) { origins |= origin_of_term(term); });
  if (ptx::address_operand(instruction) != nullptr) {
    origins |= instruction.space == ptx::StateSpace::param ? from_parameter : from_memory;
  }
  return origins;
}

bool is_register(const Term* term) { return term != nullptr && term->kind == Term::Kind::reg; }

}  // namespace

bool is_library_table(const Term& term) {
  return term.kind == Term::Kind::symbol && term.text.starts_with("__cudart_");
}

const ptx::Instruction* Dataflow::only_writer(const Term* term) const {
  if (!is_register(term) || writers[term->index].size() != 1) {
    return nullptr;
  }
  return &instructions()[writers[term->index][0]];
}

std::span<const std::size_t> Dataflow::readers_of_result(
    const ptx::Instruction& instruction) const {
  const auto* result = ptx::single_term(instruction, 0);
  if (!is_register(result)) {
    return {};
  }
  return readers[result->index];
}

Dataflow make_dataflow(const ptx::Body& body) {
  Dataflow flow{.body = &body};
  flow.writers.resize(body.function.registers.size());
  flow.readers.resize(body.function.registers.size());
  for (std::size_t at = 0; at < flow.instructions().size(); ++at) {
    const auto& instruction = flow.instructions()[at];
    ptx::for_each_written_register(instruction,
                                   [&](std::size_t reg) { flow.writers[reg].push_back(at); });
    ptx::for_each_read(instruction, [&](const Term& term) {
      if (term.kind == Term::Kind::reg) {
        flow.readers[term.index].push_back(at);
      }
    });
  }
  flow.origins = propagate(flow, [](const ptx::Instruction& instruction, std::uint8_t read) {
    return static_cast<std::uint8_t>(read | own_origins(instruction));
  });
  return flow;
}

void iterate_to_fixed_point(const Dataflow& flow, const std::function<bool(std::size_t)>& step) {
  std::deque<std::size_t> pending(flow.instructions().size());
  std::iota(pending.begin(), pending.end(), 0);
  std::vector<bool> is_pending(pending.size(), true);
  for (; !pending.empty(); pending.pop_front()) {
    const auto at = pending.front();
    is_pending[at] = false;
    if (!step(at)) {
      continue;
    }
    ptx::for_each_written_register(flow.instructions()[at], [&](std::size_t reg) {
      for (const auto reader : flow.readers[reg]) {
        if (!is_pending[reader]) {
          is_pending[reader] = true;
          pending.push_back(reader);
        }
      }
    });
  }
}

Marks propagate(
    const Dataflow& flow,
    const std::function<std::uint8_t(const ptx::Instruction&, std::uint8_t)>& transfer) {
  Marks marks(flow.writers.size());
  iterate_to_fixed_point(flow, [&](std::size_t at) {
    const auto& instruction = flow.instructions()[at];
    const auto result = transfer(instruction, marks_read(marks, instruction));
    bool grew = false;
    ptx::for_each_written_register(instruction, [&](std::size_t reg) {
      grew = grew || (result & ~marks[reg]) != 0;
      marks[reg] |= result;
    });
    return grew;
  });
  return marks;
}

std::uint8_t marks_of(const Marks& marks, const Term* term) {
  return is_register(term) ? marks[term->index] : 0;
}

std::uint8_t marks_of(const Marks& marks, const ptx::Operand& operand) {
  std::uint8_t all = 0;
  for (const auto& term : operand.terms) {
    all |= marks_of(marks, &term);
  }
  return all;
}

std::uint8_t marks_read(const Marks& marks, const ptx::Instruction& instruction) {
  std::uint8_t all = 0;
  ptx::for_each_read(instruction, [&](const Term& term) { all |= marks_of(marks, &term); });
  return all;
}

std::string_view callee_of_argument(const Dataflow& flow, std::size_t store) {
  for (auto at = store; at < flow.body->flow.block_at(store).last; ++at) {
    if (const auto* target = ptx::call_target(flow.instructions()[at])) {
      return target->kind == Term::Kind::symbol ? target->text : "";
    }
  }
  return "";
}

}  // namespace twinptx::analysis
