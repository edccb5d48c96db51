#include "emulator/ptx/flow_analysis.h"

#include <algorithm>
#include <map>
#include <utility>

#include "emulator/ptx/swap_guesses.h"
#include "ptx/instruction.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace {

struct Visit {
  std::size_t block;
  std::size_t parent;
};

std::vector<Visit> reverse_postorder(const ControlFlow& flow) {
  std::vector<Visit> order;
  std::vector<bool> seen(flow.blocks.size());
  std::vector<std::pair<Visit, std::vector<std::size_t>>> path;
  const auto enter = [&](std::size_t block, std::size_t parent) {
    seen[block] = true;
    path.emplace_back(Visit{block, parent}, flow.blocks[block].successors);
    std::ranges::sort(path.back().second);
  };
  for (enter(0, 0); !path.empty();) {
    auto& [visit, successors] = path.back();
    if (successors.empty()) {
      order.push_back(visit);
      path.pop_back();
      continue;
    }
    const auto next = successors.back();
    successors.pop_back();
    if (!seen[next]) {
      enter(next, visit.block);
    }
  }
  std::ranges::reverse(order);
  return order;
}

// Whether its operands reach more than its own result and a plain store to memory that is checked.
bool passes_operands_on(const ptx::Instruction& instruction) {
  if (instruction.opcode == Opcode::st) {
    return instruction.space != StateSpace::global && instruction.space != StateSpace::shared;
  }
  return !ptx::writes_first_operand(instruction) || instruction.has(Modifier::cc) ||
         instruction.is_any({Opcode::alloca, Opcode::atom, Opcode::bar, Opcode::barrier,
                             Opcode::call, Opcode::elect, Opcode::match, Opcode::mbarrier,
                             Opcode::redux, Opcode::shfl, Opcode::vote});
}

// Its operands go to a callee, to the caller or to a barrier, where anything may test them.
bool hands_operands_over(const ptx::Instruction& instruction) {
  const bool stores_parameter =
      instruction.opcode == Opcode::st && instruction.space == StateSpace::param;
  return stores_parameter || class_of(instruction.opcode) == ptx::OpcodeClass::barrier;
}

// A place in shared memory that is named by a variable, and not by a register.
using SharedPlace = std::pair<std::string_view, std::int64_t>;

std::optional<SharedPlace> shared_place(const ptx::Instruction& instruction) {
  const auto* const address = ptx::address_operand(instruction);
  if (instruction.space != StateSpace::shared || address == nullptr || address->terms.empty() ||
      address->terms.front().kind == ptx::Term::Kind::reg) {
    return std::nullopt;
  }
  return SharedPlace{address->terms.front().text, address->offset};
}

// One thread often reads a flag for its block, and tells the others through a shared variable. So
// a store to one counts as a writer of the registers that it is loaded into.
ptx::Writers writers_through_shared(const ptx::Function& function) {
  auto writers = ptx::writers_of(function);
  std::map<SharedPlace, std::vector<const ptx::Instruction*>> stores;
  for (const auto& instruction : function.instructions) {
    if (const auto place = shared_place(instruction); place && instruction.opcode == Opcode::st) {
      stores[*place].push_back(&instruction);
    }
  }
  for (const auto& instruction : function.instructions) {
    if (const auto place = shared_place(instruction); place && instruction.opcode == Opcode::ld) {
      ptx::for_each_written_register(
          instruction, [&](std::size_t index) { append(writers[index], stores[*place]); });
    }
  }
  return writers;
}

class UseFinder {
 public:
  explicit UseFinder(const ptx::Function& function)
      : writers_(writers_through_shared(function)), uses_(function.registers.size()) {}

  // Marks the register, and those whose values reach it through instructions that `passes`
  // accepts.
  template <class Passes>
  void mark(const ptx::Term& term, bool RegisterUse::* use, const Passes& passes) {
    const auto add = [&](const ptx::Term& source) {
      if (source.kind == ptx::Term::Kind::reg && !std::exchange(uses_[source.index].*use, true)) {
        pending_.push_back(source.index);
      }
    };
    for (add(term); !pending_.empty();) {
      const auto index = pending_.back();
      pending_.pop_back();
      for (const auto* writer : writers_[index]) {
        if (passes(*writer)) {
          ptx::for_each_read(*writer, add);
        }
      }
    }
  }
  // As far as that use has been marked.
  [[nodiscard]] bool has_use(const ptx::Instruction& instruction, bool RegisterUse::* use) const {
    bool found = false;
    ptx::for_each_written_register(instruction,
                                   [&](std::size_t index) { found = found || uses_[index].*use; });
    return found;
  }
  std::vector<RegisterUse> uses() && { return std::move(uses_); }

 private:
  ptx::Writers writers_;
  std::vector<RegisterUse> uses_;
  std::vector<std::size_t> pending_;
};

// Comes after the other uses have been marked.
void mark_guesses(const ptx::Function& function, const ControlFlow& flow, UseFinder& finder) {
  const auto copies = [](const ptx::Instruction& writer) {
    return writer.is_any({Opcode::mov, Opcode::cvt});
  };
  for (std::size_t at = 0; at < function.instructions.size(); ++at) {
    const auto& swap = function.instructions[at];
    const auto* const expected = ptx::single_term(swap, 2);
    if (!swap.has(Modifier::cas) || expected == nullptr || expected->kind != ptx::Term::Kind::reg ||
        !finder.has_use(swap, &RegisterUse::is_read)) {
      continue;
    }
    const bool is_tested = finder.has_use(swap, &RegisterUse::is_tested);
    if (!stores_unchecked_guess(function, flow, at, is_tested)) {
      finder.mark(*expected, &RegisterUse::is_compared, copies);
    }
  }
}

// Whether a jump at its end can leave its innermost loop, or decides on another round of it.
bool ends_round(const ControlFlow& flow, const Block& block) {
  return block.loop >= 0 && std::ranges::any_of(block.successors, [&](std::size_t next) {
           const auto& target = flow.blocks[next];
           const bool is_inside = target.loop == block.loop || target.loop_depth > block.loop_depth;
           return std::cmp_equal(next, block.loop) || !is_inside;
         });
}

// The caller of a function may well poll with its result.
bool stores_result(const ptx::Instruction& instruction) {
  const auto* const address = ptx::address_operand(instruction);
  return instruction.opcode == Opcode::st && instruction.space == StateSpace::param &&
         address != nullptr && !address->terms.empty() &&
         address->terms.front().text.starts_with("func_retval");
}

void mark_polls(const ptx::Function& function, const ControlFlow& flow, UseFinder& finder) {
  const auto any = [](const ptx::Instruction&) { return true; };
  for (const auto& instruction : function.instructions) {
    if (stores_result(instruction)) {
      ptx::for_each_read(instruction, [&](const ptx::Term& term) {
        finder.mark(term, &RegisterUse::is_polled, any);
      });
    }
  }
  const auto is_in_loop = [&](const ptx::Instruction& writer) {
    return flow.block_at(&writer - function.instructions.data()).loop >= 0;
  };
  for (const auto& block : flow.blocks) {
    if (!ends_round(flow, block)) {
      continue;
    }
    if (const auto& guard = function.instructions[block.last - 1].guard) {
      finder.mark(*guard, &RegisterUse::is_polled, is_in_loop);
    }
  }
}

}  // namespace

std::vector<std::size_t> reconvergent_order(const ControlFlow& flow) {
  if (flow.blocks.empty()) {
    return {};
  }
  // A block's key is the ranks of the headers of its loops, outermost first, and then its own.
  std::vector<std::vector<std::size_t>> keys(flow.blocks.size());
  std::vector<std::size_t> order;
  for (const auto& [block, parent] : reverse_postorder(flow)) {
    const bool is_header = std::cmp_equal(flow.blocks[block].loop, block);
    const auto outer_loops = static_cast<std::size_t>(flow.blocks[block].loop_depth) - is_header;
    auto key = keys[parent];
    key.resize(std::min(key.size(), outer_loops));
    key.push_back(order.size());
    keys[block] = std::move(key);
    order.push_back(block);
  }
  std::ranges::sort(order, [&](std::size_t a, std::size_t b) { return keys[a] < keys[b]; });
  return order;
}

std::vector<RegisterUse> register_uses(const ptx::Function& function, const ControlFlow& flow) {
  UseFinder finder(function);
  const auto any = [](const ptx::Instruction&) { return true; };
  const auto computes = [](const ptx::Instruction& writer) { return writer.opcode != Opcode::st; };
  for (const auto& instruction : function.instructions) {
    const bool leaves = hands_operands_over(instruction);
    const bool affects_control = passes_operands_on(instruction);
    ptx::for_each_read(instruction, [&](const ptx::Term& term) {
      finder.mark(term, &RegisterUse::is_read, [](const ptx::Instruction&) { return false; });
      if (leaves) {
        finder.mark(term, &RegisterUse::is_tested, any);
      }
      if (affects_control) {
        finder.mark(term, &RegisterUse::affects_control, computes);
      }
    });
    if (instruction.guard) {
      finder.mark(*instruction.guard, &RegisterUse::is_tested, any);
      finder.mark(*instruction.guard, &RegisterUse::affects_control, computes);
    }
  }
  mark_polls(function, flow, finder);
  mark_guesses(function, flow, finder);
  return std::move(finder).uses();
}

}  // namespace twinptx::emulator
