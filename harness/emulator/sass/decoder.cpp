#include "emulator/sass/decoder.h"

#include <filesystem>

#include "emulator/core/address_space.h"
#include "emulator/core/worker.h"
#include "emulator/sass/instructions/families.h"
#include "emulator/sass/timing.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

constexpr sass::Register stack_pointer{RegisterFile::general, 1};

// A kernel sets the stack pointer, and takes its own frame if it has one. Any more may be recursion
// or alloca, for which the cubin's size of the stack does not hold.
bool has_further_frames(const LinkedKernel& kernel, bool has_own_frame) {
  int moves = 0;
  for (const auto& section : kernel.sections) {
    for (const auto& instruction : section.listing.instructions) {
      const auto& operands = instruction.operands;
      moves += int{!operands.empty() && operands[0].is_written && operands[0].reg == stack_pointer};
    }
  }
  return moves > (has_own_frame ? 2 : 1);
}

bool names_register(const sass::Instruction& instruction, sass::Register reg) {
  return std::ranges::any_of(instruction.operands, [&](const sass::Operand& operand) {
    return operand.reg == reg || is_one_of(operand.text, {"PR", "UPR"});
  });
}

void copy_predicate(const Operation& operation, Word* frame, Mask mask) {
  const auto flip = static_cast<Mask>(operation.detail);
  write_predicate(frame, operation.slots[0], mask, frame[operation.slots[1]] ^ flip);
}

// Slots: the row or the predicate, and the predicate of the lanes that have written it.
template <bool is_predicate>
void broadcast(const Operation& operation, Word* frame, Mask mask) {
  const Slot slot = operation.slots[0];
  const Mask writers = mask & frame[operation.slots[1]];
  if (writers == 0) {
    return;
  }
  if constexpr (is_predicate) {
    write_predicate(frame, slot, mask, in_all_lanes((frame[slot] & writers) != 0));
  } else {
    fill_row(frame, slot, mask, frame[slot + first_lane(writers)], false);
  }
}

}  // namespace

Error unknown_form() { return Error("this form is not known"); }

Decoder::Decoder(CubinModule& module, const binary::KernelLayout& kernel,
                 const DeviceFunction& function)
    : module_(module),
      kernel_(kernel),
      function_(function),
      linked_(link_kernel(module, kernel)),
      frame_(linked_),
      banks_(module, kernel) {}

std::unique_ptr<Code> Decoder::decode() && {
  for (const auto& section : linked_.sections) {
    section_ = &section;
    for (const auto& instruction : section.listing.instructions) {
      instruction_ = &instruction;
      index_ = first_ops_.size();
      first_ops_.push_back(static_cast<std::uint32_t>(code_->ops.size()));
      decode_instruction();
    }
  }
  emit(Flow::leave);
  link();
  code_->local_bytes = stack_bytes();
  code_->locals = {{0, code_->local_bytes}};
  code_->has_convergence_barriers = true;
  code_->shared_layout = banks_.shared_layout();
  banks_.set_stack_bytes(code_->local_bytes);
  code_->make_banks = [banks = banks_](const Grid& grid) { return banks.for_launch(grid); };
  std::move(frame_).move_into(*code_);
  return std::move(code_);
}

std::uint32_t Decoder::stack_bytes() const {
  const auto& facts = kernel_.facts;
  auto bytes = facts.stack_bytes.value_or(facts.frame_bytes.value_or(0));
  if (!facts.stack_bytes || has_further_frames(linked_, bytes > 0)) {
    bytes += static_cast<std::int64_t>(module_.settings().open_stack_bytes);
  }
  return static_cast<std::uint32_t>(round_up(std::min<std::uint64_t>(bytes, 1 << 30), 16));
}

// Until here, the target of a branch is the index of an instruction.
void Decoder::link() {
  first_ops_.push_back(static_cast<std::uint32_t>(code_->ops.size() - 1));
  for (auto& op : code_->ops) {
    if (op.flow == Flow::branch) {
      op.target = first_ops_.at(op.target);
    }
  }
  for (auto& table : code_->jump_tables) {
    table.targets = first_ops_;
  }
}

Location Decoder::location() const {
  if (instruction_->location < 0) {
    return {};
  }
  auto location = section_->listing.locations[static_cast<std::size_t>(instruction_->location)];
  location.file = std::filesystem::path(location.file).lexically_normal();
  return location;
}

// The micro-op has no guard, since an instruction takes its turn even if no lane passes its own.
void Decoder::announce_instruction() {
  auto& timing = code_->instructions.emplace_back(describe_timing(*instruction_));
  timing.index = static_cast<std::uint32_t>(index_);
  timing.location = location();
  for (const auto& operand : instruction_->operands) {
    if (operand.kind == OperandKind::target && !operand.mentions.empty()) {
      const auto label = section_->labels.find(operand.mentions[0].target);
      timing.jumps_back = label != section_->labels.end() && label->second <= index_;
    }
  }
  emit([&timing, guard = known_guard()](Warp& warp, const Word* frame, Mask mask) {
    for (auto* listener : warp.worker->listeners.of_instructions()) {
      listener->on_instruction(warp, timing, mask, mask & (frame[guard.first] ^ guard.second));
    }
  });
  site_ = nullptr;
}

// Its predicate, and the lanes in which that is to be inverted.
std::pair<Slot, Mask> Decoder::known_guard() {
  const auto& guard = instruction_->guard;
  if (guard && guard->reg && guard->reg->is_predicate() &&
      guard->reg->number < int{predicate_count}) {
    return {frame_.of(*guard->reg), in_all_lanes(guard->inverted)};
  }
  return {true_predicate, 0};
}

void Decoder::decode_instruction() {
  if (module_.settings().counts) {
    announce_instruction();
  }
  const auto first_op = code_->ops.size();
  try {
    decode_parts();
  } catch (const Error& error) {
    code_->ops.resize(first_op);
    site_ = nullptr;
    std::tie(guard_, guard_flip_) = known_guard();
    emit([opcode = instruction_->spelling, reason = std::string(error.what())](Warp&, Word*, Mask) {
      throw Error("the emulator cannot run the SASS instruction `{}`: {}", opcode, reason)
          .hint("run this kernel on a GPU, or its PTX with --code ptx");
    });
  }
  frame_.end_instruction();
  guard_ = true_predicate;
  guard_flip_ = 0;
  site_ = nullptr;
}

void Decoder::decode_parts() {
  if (never_runs(*instruction_)) {
    return;
  }
  modifiers_ = split(instruction_->spelling, '.');
  const auto decode_family = find_family(modifiers_.front());
  if (decode_family == nullptr) {
    throw Error("this instruction is not known");
  }
  modifiers_.erase(modifiers_.begin());
  next_ = 0;
  set_guard();
  decode_family(*this);
  if (!modifiers_.empty()) {
    throw Error("the modifier .{} is not known", modifiers_.front());
  }
  if (operands_left() != 0) {
    throw Error("its operand {} is not known", peek().text);
  }
}

// An instruction may write its own guard, before the last of its micro-ops.
void Decoder::set_guard() {
  const auto& guard = instruction_->guard;
  if (!guard) {
    return;
  }
  if (guard->kind != OperandKind::reg || !guard->reg->is_predicate()) {
    throw Error("its guard is no predicate");
  }
  auto slot = frame_.of(*guard->reg);
  if (names_register(*instruction_, *guard->reg)) {
    const auto copy = frame_.temporary_predicate();
    emit(copy_predicate, {copy, slot});
    slot = copy;
  }
  guard_ = slot;
  guard_flip_ = in_all_lanes(guard->inverted);
}

Slot Decoder::take_guard() {
  const auto guard = std::exchange(guard_, true_predicate);
  if (std::exchange(guard_flip_, 0) == 0) {
    return guard;
  }
  const auto inverted = frame_.temporary_predicate();
  emit(copy_predicate, {inverted, guard}, all_lanes);
  return inverted;
}

Slot Decoder::predicate() {
  const auto& operand = next();
  if (operand.kind != OperandKind::reg || !operand.reg->is_predicate()) {
    throw Error("{} is no predicate", operand.text);
  }
  const auto slot = frame_.of(*operand.reg);
  if (!operand.inverted) {
    return slot;
  }
  if (slot == true_predicate) {
    return false_predicate;
  }
  const auto inverted = frame_.temporary_predicate();
  emit(copy_predicate, {inverted, slot}, all_lanes);
  return inverted;
}

bool Decoder::take(std::string_view modifier) { return take_one_of({modifier}).has_value(); }

std::optional<std::size_t> Decoder::take_one_of(std::initializer_list<std::string_view> choices) {
  const auto found = std::ranges::find_first_of(modifiers_, choices);
  if (found == modifiers_.end()) {
    return std::nullopt;
  }
  const auto choice = std::ranges::find(choices, *found) - choices.begin();
  modifiers_.erase(found);
  return choice;
}

std::size_t Decoder::require_one_of(std::initializer_list<std::string_view> choices) {
  if (const auto choice = take_one_of(choices)) {
    return *choice;
  }
  throw Error("it has none of the modifiers .{}", join(choices, ", ."));
}

void Decoder::ignore(std::initializer_list<std::string_view> modifiers) {
  std::erase_if(modifiers_, [&](std::string_view modifier) { return is_in(modifier, modifiers); });
}

MicroOp& Decoder::add_op(Flow flow) {
  return code_->ops.emplace_back(MicroOp{.flow = flow, .guard = guard_, .guard_flip = guard_flip_});
}

MicroOp& Decoder::emit(Flow flow) {
  if (site_ == nullptr) {
    new_site();
  }
  auto& op = add_op(flow);
  op.site = site_;
  return op;
}

void Decoder::emit(Run run, std::array<Slot, 6> slots, std::uint64_t detail) {
  assert(run != nullptr);
  add_op(Flow::compute).operation = {.run = run, .slots = slots, .detail = detail};
}

void Decoder::emit(Action action) { emit(Flow::act).action = std::move(action); }

void Decoder::emit(const Collective& collective) {
  emit(Flow::collective).target = static_cast<std::uint32_t>(code_->collectives.size());
  code_->collectives.push_back(collective);
}

// The rows of a pair or a vector are the same or disjoint, since registers are aligned.
void Decoder::emit_copy(Slot to, Slot from, unsigned rows) {
  for (unsigned row = 0; row < rows && to != from; ++row) {
    emit(movement::copy<U32>(), {to + row * next_row, from + row * next_row});
  }
}

Slot Decoder::compute(Run run, std::array<Slot, 5> sources, std::uint64_t detail) {
  const auto row = frame_.temporary();
  emit(run, {row, sources[0], sources[1], sources[2], sources[3], sources[4]}, detail);
  return row;
}

Slot Decoder::joined(Slot pair) {
  const auto whole = frame_.temporary(2);
  emit(vectorised<words::joined>(), {whole, pair});
  return whole;
}

void Decoder::emit_split(Slot pair, Slot whole) {
  emit(vectorised_words<words::split>(), {pair, whole});
}

void Decoder::emit_broadcast(Slot slot, bool is_predicate) {
  if (!instruction_->guard) {
    return;
  }
  const auto guard = std::pair(guard_, guard_flip_);
  emit(is_predicate ? broadcast<true> : broadcast<false>, {slot, take_guard()});
  std::tie(guard_, guard_flip_) = guard;
}

void Decoder::narrow_guard(Slot condition) {
  if (const auto guard = take_guard(); guard != true_predicate) {
    const auto both = frame_.temporary_predicate();
    emit(bitwise::run_on_predicates<bitwise::bit_and<Mask>>, {both, guard, condition});
    condition = both;
  }
  guard_ = condition;
}

void Decoder::emit_jump(std::size_t instruction) {
  emit(Flow::branch).target = static_cast<std::uint32_t>(instruction);
}

bool Decoder::follows(std::string_view opcode) const {
  return instruction_ != &section_->listing.instructions.front() &&
         before(std::prev(instruction_)->spelling, ".") == opcode;
}

bool Decoder::is_followed_by(std::string_view opcode) const {
  return instruction_ != &section_->listing.instructions.back() &&
         before(std::next(instruction_)->spelling, ".") == opcode;
}

// All such jumps share one table, which has every instruction.
void Decoder::emit_indexed_jump() {
  if (code_->jump_tables.empty()) {
    code_->jump_tables.push_back({.index = jump_index()});
  }
  emit(Flow::branch_indexed);
}

Site& Decoder::new_site() {
  site_ = &module_.program().add_site(location(), instruction_->spelling);
  site_->function = &function_;
  site_->instruction = static_cast<std::uint32_t>(index_);
  return *site_;
}

Site& Decoder::access_site(bool reads, bool writes, unsigned bytes) {
  assert(std::has_single_bit(bytes) && bytes <= 32);
  auto& site = new_site();
  site.bytes = static_cast<std::uint8_t>(bytes);
  site.element_bytes = static_cast<std::uint8_t>(std::min(bytes, 4U));
  site.reads = reads;
  site.writes = writes;
  site.is_used = reads;
  site.affects_control = reads;
  site.stored.fill(StoredAs::untyped);
  return site;
}

}  // namespace twinptx::emulator::machine_code
