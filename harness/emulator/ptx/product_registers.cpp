#include "emulator/ptx/product_registers.h"

#include <ranges>

#include "emulator/core/access.h"
#include "emulator/core/faults.h"
#include "model/findings/warpgroups.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace {

using RegisterNumbers = std::vector<std::uint32_t>;

bool is_register_copy(const ptx::Instruction& instruction) {
  return instruction.is_any({Opcode::mov, Opcode::selp});
}

// Its accumulators, and its A if that is in registers.
std::span<const ptx::Operand> register_operands(const ptx::Instruction& product) {
  const auto& operands = product.operands;
  const bool has_a = operands.size() > 1 && operands[1].form == ptx::Operand::Form::vector;
  return std::span(operands).first(std::min<std::size_t>(operands.size(), has_a ? 2 : 1));
}

// No compiler moves it past an asm statement that clobbers memory.
bool is_pinned_load(const ptx::Instruction& instruction) {
  const bool reads_memory =
      instruction.space == StateSpace::shared || instruction.space == StateSpace::global;
  return instruction.opcode == Opcode::ldmatrix ||
         (instruction.opcode == Opcode::ld && reads_memory && !instruction.has(Modifier::nc));
}

// Its operands reach only its own lane's results, so a compiler may move it past any asm statement.
bool is_arithmetic(const ptx::Instruction& instruction) {
  using enum Opcode;
  return ptx::writes_first_operand(instruction) && ptx::address_operand(instruction) == nullptr &&
         !instruction.is_any(
             {bar, barrier, call, elect, match, mma, movmatrix, redux, shfl, vote, wgmma, wmma});
}

// In the function itself, and not in what it has inlined. 0 if that is not known.
int outermost_line(const ptx::Function& function, const ptx::Instruction& instruction) {
  int line = 0;
  for (int at = instruction.borrows_position ? -1 : instruction.position; at >= 0;) {
    const auto& position = function.positions[static_cast<std::size_t>(at)];
    line = position.line;
    at = position.inlined_at;
  }
  return line;
}

// A wait follows with no jump or label in between, and on a later line too.
bool precedes_wait_in_source(const ptx::Function& function, const ptx::Instruction& instruction) {
  const auto& all = function.instructions;
  const auto own = static_cast<std::size_t>(&instruction - all.data());
  auto end = all.size();
  for (const auto& label : function.labels) {
    if (label.instruction > own) {
      end = std::min(end, label.instruction);
    }
  }
  for (auto at = own; at < end && class_of(all[at].opcode) != ptx::OpcodeClass::jump; ++at) {
    if (all[at].opcode == Opcode::wgmma && all[at].has(Modifier::wait_group)) {
      const int line = outermost_line(function, instruction);
      return line > 0 && line < outermost_line(function, all[at]);
    }
  }
  return false;
}

// What one instruction does with the registers that are followed.
struct RegisterTouch {
  enum class Kind : std::uint8_t { use, pinned_load, copy, arithmetic, spill };
  Kind kind = Kind::use;
  std::uint32_t count = 0;  // of all that are followed
  RegisterNumbers reads;
  RegisterNumbers writes;
  std::optional<AddressOperand> generic;
};

RegisterTouch::Kind touch_kind(const ptx::Function& function, const ptx::Instruction& instruction) {
  if (is_register_copy(instruction)) {
    return RegisterTouch::Kind::copy;
  }
  const bool is_own_memory =
      instruction.space == StateSpace::local || instruction.space == StateSpace::param ||
      (instruction.opcode == Opcode::ld && instruction.space == StateSpace::generic);
  if (instruction.is_any({Opcode::ld, Opcode::st}) && is_own_memory) {
    return RegisterTouch::Kind::spill;
  }
  if (is_arithmetic(instruction) && !precedes_wait_in_source(function, instruction)) {
    return RegisterTouch::Kind::arithmetic;
  }
  return is_pinned_load(instruction) ? RegisterTouch::Kind::pinned_load : RegisterTouch::Kind::use;
}

std::vector<RegisterHistory>& histories_of(Warp& warp, std::uint32_t count) {
  auto& by_depth = warp.products.registers;
  by_depth.resize(std::max<std::size_t>(by_depth.size(), warp.activation->depth + 1));
  auto& histories = by_depth[warp.activation->depth];
  histories.resize(count);
  return histories;
}

template <class Values>
void report_misuse(Warp& warp, Cause cause, const Values& values) {
  if (warp.grid->settings.check_races) {
    report(warp, Rule::data_race, Severity::error, *warp.pc->site, [&] {
      return Finding{.related = related_places(values), .cause = cause, .values = values};
    });
  }
}

// The program goes on as if it had waited, as it does where ptxas puts in a wait of its own.
void require_wait(Warp& warp, Mask lanes, const RegisterHistory& history, bool writes) {
  const auto& queue = warp.products;
  const auto product = std::max(history.summed_by, writes ? history.read_by : 0);
  if (product <= queue.awaited || (writes && history.is_derived)) {
    return;
  }
  report_misuse(warp, Cause::missing_wait,
                findings::RegisterInFlight{.thread = thread_of(warp, first_lane(lanes)),
                                           .product = instruction_of(*history.product),
                                           .is_accumulator = product == history.summed_by,
                                           .is_derived = history.is_derived,
                                           .writes = writes,
                                           .is_committed = product <= queue.committed});
  wait_for_products(warp, product);
}

void require_fence(Warp& warp, Mask lanes, const RegisterHistory& history) {
  const auto fences = warp.products.fences;
  if (fences != 0 && (history.writer == nullptr || history.fences != fences)) {
    return;
  }
  findings::MissingProductFence missing{thread_of(warp, first_lane(lanes))};
  if (fences != 0) {
    missing.writer = instruction_of(*history.writer);
  }
  report_misuse(warp, Cause::wgmma_fence, missing);
  note_product_fence(warp);
}

// Of a register that the running instruction computes or loads.
RegisterHistory written_now(const Warp& warp, const RegisterTouch& touch) {
  RegisterHistory written{.fences = warp.products.fences};
  if (touch.kind == RegisterTouch::Kind::pinned_load || warp.products.has_waited_since_fence) {
    written.writer = warp.pc->site;
  }
  return written;
}

// The results take over the history of the sources, which get their values now.
void follow_flow(Warp& warp, const RegisterTouch& touch) {
  auto& histories = histories_of(warp, touch.count);
  RegisterHistory latest;
  for (const auto number : touch.reads) {
    if (histories[number].summed_by >= latest.summed_by) {
      latest = histories[number];
    }
  }
  complete_products(warp, latest.summed_by);
  RegisterHistory passed;
  if (touch.kind == RegisterTouch::Kind::copy) {
    passed = latest;
    passed.read_by = 0;
  } else if (touch.kind == RegisterTouch::Kind::arithmetic) {
    passed = written_now(warp, touch);
    passed.summed_by = latest.summed_by;
    passed.product = latest.product;
    passed.is_derived = true;
  }
  for (const auto number : touch.writes) {
    complete_products(warp, std::exchange(histories[number], passed).summed_by);
  }
}

void follow_use(Warp& warp, Mask lanes, const RegisterTouch& touch) {
  auto& histories = histories_of(warp, touch.count);
  for (const auto number : touch.reads) {
    require_wait(warp, lanes, histories[number], false);
  }
  const auto written = written_now(warp, touch);
  for (const auto number : touch.writes) {
    require_wait(warp, lanes, std::exchange(histories[number], written), true);
  }
}

void follow_touch(Warp& warp, const Word* frame, Mask lanes, const RegisterTouch& touch) {
  const bool stores_to_stack =
      touch.generic &&
      in_window(address_of_lane(warp, frame, *touch.generic, first_lane(lanes)), local_window);
  if (touch.kind >= RegisterTouch::Kind::copy || stores_to_stack) {
    follow_flow(warp, touch);
  } else {
    follow_use(warp, lanes, touch);
  }
}

// The frame is about to go.
void follow_return(Warp& warp, Word* /*frame*/, Mask /*lanes*/) {
  if (warp.activation->caller != nullptr) {
    complete_products(warp, warp.products.issued);
    histories_of(warp, 0);
  }
}

}  // namespace

// It follows the accumulators, what is computed from them, A, and what is copied to any of those.
ProductRegisters::ProductRegisters(const ptx::Function& function)
    : function_(function), numbers_(function.registers.size(), no_register) {
  const auto add_operands = [&](std::size_t count) {
    for (const auto& instruction : function.instructions) {
      if (instruction.opcode == Opcode::wgmma) {
        for (const auto& operand : register_operands(instruction) | std::views::take(count)) {
          add(operand);
        }
      }
    }
  };
  add_operands(1);
  add_results();
  add_operands(2);
  add_copied_sources();
}

void ProductRegisters::add_results() {
  for (std::uint32_t known = 0; known != count_;) {
    known = count_;
    for (const auto& instruction : function_.instructions) {
      if (is_arithmetic(instruction) && concerns(instruction)) {
        add(instruction.operands.front());
      }
    }
  }
}

void ProductRegisters::add_copied_sources() {
  for (std::uint32_t known = 0; known != count_;) {
    known = count_;
    for (const auto& instruction : function_.instructions) {
      const std::span operands(instruction.operands);
      if (is_register_copy(instruction) && !operands.empty() &&
          !numbers_in(operands.first(1)).empty()) {
        // The third source of a selp is its condition.
        for (const auto& operand : operands | std::views::take(3)) {
          add(operand);
        }
      }
    }
  }
}

void ProductRegisters::add(const ptx::Operand& operand) {
  for (const auto& term : operand.terms) {
    if (term.kind == ptx::Term::Kind::reg && !includes(term.index)) {
      numbers_[term.index] = count_++;
    }
  }
}

RegisterNumbers ProductRegisters::numbers_in(std::span<const ptx::Operand> operands) const {
  RegisterNumbers numbers;
  for (const auto& operand : operands) {
    for (const auto& term : operand.terms) {
      if (term.kind == ptx::Term::Kind::reg && includes(term.index)) {
        numbers.push_back(numbers_[term.index]);
      }
    }
  }
  return numbers;
}

bool ProductRegisters::concerns(const ptx::Instruction& instruction) const {
  if (count_ == 0 || instruction.opcode == Opcode::wgmma) {
    return false;
  }
  return instruction.opcode == Opcode::ret || !numbers_in(instruction.operands).empty();
}

Action ProductRegisters::before(const ptx::Instruction& instruction,
                                std::optional<AddressOperand> generic) const {
  if (instruction.opcode == Opcode::ret) {
    return follow_return;
  }
  const std::span operands(instruction.operands);
  const std::size_t results = ptx::writes_first_operand(instruction) ? 1 : 0;
  const RegisterTouch touch{touch_kind(function_, instruction), count_,
                            numbers_in(operands.subspan(results)),
                            numbers_in(operands.first(results)), generic};
  return [touch](Warp& warp, Word* frame, Mask lanes) { follow_touch(warp, frame, lanes, touch); };
}

Action ProductRegisters::around(const ptx::Instruction& product, Action issue) const {
  const auto operands = register_operands(product);
  return [sums = numbers_in(operands.first(1)), a = numbers_in(operands.subspan(1)), count = count_,
          issue = std::move(issue)](Warp& warp, Word* frame, Mask lanes) {
    auto& histories = histories_of(warp, count);
    const auto number = warp.products.issued + 1;
    for (const auto at : a) {
      require_wait(warp, lanes, histories[at], false);
      require_fence(warp, lanes, histories[at]);
      histories[at] = {.read_by = number, .product = warp.pc->site};
    }
    for (const auto at : sums) {
      if (histories[at].is_derived) {
        require_wait(warp, lanes, histories[at], false);
      }
      require_fence(warp, lanes, histories[at]);
      histories[at] = {.summed_by = number, .product = warp.pc->site};
    }
    issue(warp, frame, lanes);
  };
}

void note_product_fence(Warp& warp) {
  ++warp.products.fences;
  warp.products.has_waited_since_fence = false;
}

void note_product_wait(Warp& warp) { warp.products.has_waited_since_fence = true; }

}  // namespace twinptx::emulator
