// Turns a function's instructions into micro-ops. instructions/ holds one decoder for each family
// of instructions that does more than compute.
#pragma once

#include <memory>

#include "emulator/core/warp_access.h"
#include "emulator/ptx/flow_analysis.h"
#include "emulator/ptx/loader.h"
#include "emulator/ptx/operation.h"
#include "emulator/ptx/product_registers.h"
#include "emulator/ptx/protocols.h"
#include "emulator/ptx/slots.h"
#include "ptx/loaded_types.h"
#include "ptx/stored_types.h"
#include "support/error.h"

namespace twinptx::emulator {

// 0 for global and generic addresses.
Address window_of(StateSpace space);
// The threads for which an atomic access or a fence has effect.
Scope scope_of(const ptx::Instruction& instruction);

// What an instruction does to memory.
enum class Direction : std::uint8_t { read, write, update };

class Decoder final : public Operands {
 public:
  Decoder(Loader& loader, const LoadedFunction& function, Decoding decoding);
  // An instruction that cannot be decoded becomes a micro-op that throws Error when it is reached.
  std::unique_ptr<Code> decode() &&;

  Slot source(const ptx::Term& term, Type type) override;
  Slot destination(const ptx::Term& term, Type type) override;
  Slot constant(std::uint64_t bits, Type type) override;
  Slot carry() override { return slots_.carry(); }
  const Slot* keep(std::span<const Slot> slots) override;

  // These refer to the instruction that is being decoded, and throw Error if it has no such part.
  [[nodiscard]] const ptx::Instruction& instruction() const { return *instruction_; }
  [[nodiscard]] bool has(Modifier modifier) const { return instruction_->has(modifier); }
  [[nodiscard]] Type type() const;
  [[nodiscard]] const ptx::Operand& operand(std::size_t index) const;
  [[nodiscard]] const ptx::Term& term(std::size_t index) const;
  Slot source(std::size_t index, Type type) { return source(term(index), type); }
  Slot destination(std::size_t index, Type type) { return destination(term(index), type); }
  // Operand `index` if the instruction has it, and else the constant `fallback`.
  Slot source_or(std::size_t index, std::uint64_t fallback, Type type);
  // The destination of a load, or the source of a store.
  Slot data_slot(const ptx::Term& term, Type type, Direction direction);
  AddressOperand pointer(std::size_t index, Address window);
  // The same for "[map, {x, y}]", whose further terms it leaves to the caller.
  AddressOperand first_pointer(std::size_t index, Address window);
  // The same, in the instruction's own state space.
  AddressOperand pointer(std::size_t index) {
    return pointer(index, window_of(instruction_->space));
  }
  [[nodiscard]] LocalVariable local_variable(const ptx::Term& term) const;
  [[nodiscard]] RegisterUse use_of_result() const;
  [[nodiscard]] bool is_clangs_ordering() const { return protocols_.is_clangs_ordering(index_); }
  // For an action to raise when its result is approximate.
  StatusFlags approximation_flag() { return program_.approximation_flag(instruction_->spelling); }
  Site& new_site();
  // A new site, with the order and the scope that the modifiers give.
  Site& access_site(Direction direction, std::size_t bytes);

  MicroOp& emit(Flow flow, std::size_t target = 0);
  void emit(Action action) { emit(Flow::act).action = std::move(action); }
  void emit(const Collective& collective, Action action = {});
  void emit(const Operation& operation);
  // `action` runs once all lanes stand at this instruction.
  void emit_for_whole_warp(Action action);
  // Likewise, and again in a loop until it gives true.
  void emit_retrying(std::function<bool(Warp&)> attempt);

  Code& code() { return *code_; }
  [[nodiscard]] const Settings& settings() const { return loader_.settings(); }
  [[nodiscard]] bool is_literal() const { return is_literal_; }
  [[nodiscard]] const LoadedModule& module() const { return *loaded_.module; }
  [[nodiscard]] const ptx::Function& function() const { return body_.function; }
  [[nodiscard]] const ProductRegisters& product_registers() const { return product_registers_; }

 private:
  void lay_out_variables();
  LocalVariable add_to_stack(const ptx::Variable& variable);
  Address add_to_memory(const ptx::Variable& variable);
  void decode_block(std::size_t number, std::size_t next_instruction,
                    std::vector<std::size_t>& first_ops);
  void announce_block(std::size_t number, std::size_t index);
  void announce_zero_divisor();
  void follow_product_registers();
  void describe_data_flow(std::size_t first_op, bool only_computes);
  Condition condition_of(const ptx::Term& term);
  void describe_protocol(Site& site) const;
  void nudge_results();
  void flag_freedoms();
  void add_unguarded(Flow flow, std::size_t target, const Location& location);
  void decode_instruction(std::size_t index);
  void decode_parts();
  void decode_operation();
  const ptx::Position* library_entry();
  bool is_library_function();
  Location site_location();
  void follow_library_code();
  void link(const std::vector<std::size_t>& first_ops);
  void check_operands() const;
  void check_register(const ptx::Term& term) const;
  [[nodiscard]] std::uint64_t offset_of(const ptx::Term& term) const;
  AddressOperand address_of(const ptx::Term& term);
  Slot shared_row(const SharedVariable& variable, std::uint64_t offset, Type type);
  AddressOperand shared_pointer(const SharedVariable& variable);
  Slot address_value(const ptx::Term& term, Type type);
  Slot register_source(const ptx::Term& term, Type type);
  Slot special_source(const ptx::Term& term, Type type);
  MicroOp& add_op(Flow flow);

  Loader& loader_;
  Program& program_;
  const LoadedFunction& loaded_;
  bool is_literal_;
  ptx::Body body_;
  std::vector<RegisterUse> uses_;
  Protocols protocols_;
  Slots slots_;
  ProductRegisters product_registers_;
  std::optional<ptx::StoredTypes> stored_types_;
  std::optional<ptx::LoadedTypes> loaded_types_;
  ptx::UserPositions user_positions_;
  std::unique_ptr<Code> code_ = std::make_unique<Code>();
  std::vector<AddressOperand> variables_;
  const ptx::Instruction* instruction_ = nullptr;
  std::size_t index_ = 0;
  Site* site_ = nullptr;
  bool in_library_function_;
  bool in_library_ = false;
  std::vector<Operation> widenings_;  // of results, to follow the instruction
};

// For a form of a known instruction that the emulator lacks.
Error unknown_form();

// False for an instruction that only computes, or is not known.
bool decode_in_family(Decoder& decoder);

void decode_load(Decoder& decoder);
void decode_store(Decoder& decoder);
void decode_atomic(Decoder& decoder);
void decode_fence(Decoder& decoder);
void decode_mbarrier(Decoder& decoder);
void decode_async_copy(Decoder& decoder);
void decode_bulk_copy(Decoder& decoder);
void decode_async_store(Decoder& decoder);
void decode_tensor_map(Decoder& decoder);
void decode_map_address(Decoder& decoder);
void decode_address_rank(Decoder& decoder);
void decode_matrix_move(Decoder& decoder);
void decode_fragment_move(Decoder& decoder);
void decode_warpgroup_product(Decoder& decoder);
void decode_register_count(Decoder& decoder);
void decode_convert_address(Decoder& decoder);
void decode_is_space(Decoder& decoder);
void decode_alloca(Decoder& decoder);
void decode_stack_save(Decoder& decoder);
void decode_stack_restore(Decoder& decoder);
void decode_branch(Decoder& decoder);
void decode_indexed_branch(Decoder& decoder);
void decode_return(Decoder& decoder);
void decode_exit(Decoder& decoder);
void decode_call(Decoder& decoder);
void decode_trap(Decoder& decoder);
void decode_sleep(Decoder& decoder);
void decode_grid_dependency(Decoder& decoder);
void decode_barrier(Decoder& decoder);
void decode_shuffle(Decoder& decoder);
void decode_vote(Decoder& decoder);
void decode_match(Decoder& decoder);
void decode_reduce(Decoder& decoder);
void decode_elect(Decoder& decoder);
void decode_active_mask(Decoder& decoder);
void decode_texture_fetch(Decoder& decoder);
void decode_texture_query(Decoder& decoder);
void decode_surface_load(Decoder& decoder);
void decode_surface_store(Decoder& decoder);
void decode_surface_reduction(Decoder& decoder);

// Of the special registers that point into the block's reserved shared memory.
std::optional<std::uint32_t> offset_in_reserved_shared(ptx::SpecialRegister special);
// Of those that have no row in the table, and always the same value.
std::optional<std::uint32_t> fixed_special(std::string_view name);
// Fills `slot` with a special register. Empty if it is not known.
Action read_special(ptx::SpecialRegister special, std::size_t axis, Slot slot, Type type);

}  // namespace twinptx::emulator
