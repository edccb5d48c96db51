// Turns the instructions of a linked kernel into micro-ops. instructions/ holds a decoder for each
// family, which takes the instruction's modifiers and then its operands in order. Whatever it
// leaves is not known, and stops a launch that reaches the instruction.
#pragma once

#include "emulator/sass/constant_banks.h"
#include "emulator/sass/frame.h"

namespace twinptx::emulator::machine_code {

// A source with what stands around it, which is for the instruction to apply.
struct Input {
  Slot slot = 0;
  bool negated = false;     // -R2
  bool inverted = false;    // ~R2
  bool absolute = false;    // |R2|
  std::string_view suffix;  // the "H1" of R2.H1

  [[nodiscard]] bool is_plain() const {
    return !negated && !inverted && !absolute && suffix.empty();
  }
};

// How an immediate is written.
enum class Immediate : std::uint8_t { integer, f32, f64, f64_upper, f16, bf16 };

class Decoder {
 public:
  Decoder(CubinModule& module, const binary::KernelLayout& kernel, const DeviceFunction& function);

  std::unique_ptr<Code> decode() &&;

  // Removes the modifier, and says whether it was there.
  bool take(std::string_view modifier);
  // Removes the first modifier that is a choice, and gives its index among them.
  std::optional<std::size_t> take_one_of(std::initializer_list<std::string_view> choices);
  // Likewise, and throws Error if there is none.
  std::size_t require_one_of(std::initializer_list<std::string_view> choices);
  // For modifiers that change nothing here.
  void ignore(std::initializer_list<std::string_view> modifiers);

  [[nodiscard]] std::size_t operands_left() const { return instruction_->operands.size() - next_; }
  [[nodiscard]] const sass::Operand& peek() const;
  [[nodiscard]] bool next_is_predicate() const;
  const sass::Operand& next();

  // These take the next operand, and throw Error if it is of another kind.
  Slot result(unsigned rows = 1);
  Slot predicate_result();
  Input input(Immediate immediate = Immediate::integer, unsigned rows = 1);
  Slot source(unsigned rows = 1);  // an integer with nothing around it
  Slot predicate();
  std::uint32_t number();  // an immediate
  Slot barrier();
  std::size_t label();                     // the index of its instruction
  AddressOperand pointer(Address window);  // 0 for an address of 64 bits
  // Of a constant whose offset is in a register. Nothing, and it takes no operand, for any other.
  std::optional<AddressOperand> indexed_constant();

  Slot bank_word(std::uint32_t bank, std::uint32_t offset);
  Slot constant_word_around();  // the whole word in which a constant byte or half lies

  // The instruction's 32 bits of immediate, which the text does not give for a NaN.
  [[nodiscard]] Word immediate_bits() const;

  void emit(Run run, std::array<Slot, 6> slots, std::uint64_t detail = 0);
  void emit(Action action);
  void emit(const Collective& collective);
  void emit_copy(Slot to, Slot from, unsigned rows = 1);
  // Returns a new row with the result.
  Slot compute(Run run, std::array<Slot, 5> sources, std::uint64_t detail = 0);
  // Between a pair of registers and the core's rows of 64-bit values.
  Slot joined(Slot pair);
  void emit_split(Slot pair, Slot whole);
  // What the lanes that pass the guard have written to a uniform register holds for the others too.
  void emit_broadcast(Slot slot, bool is_predicate = false);

  void emit_jump(std::size_t instruction);
  // To the instruction whose index each lane has in jump_index().
  void emit_indexed_jump();
  Slot jump_index() { return frame_.hidden("jump"); }
  MicroOp& emit(Flow flow);

  // Takes the guard from the micro-ops that follow, and gives it as a predicate.
  Slot take_guard();
  // The micro-ops that follow run only where the predicate holds too.
  void narrow_guard(Slot condition);

  Site& new_site();
  Site& access_site(bool reads, bool writes, unsigned bytes);

  [[nodiscard]] const sass::Instruction& instruction() const { return *instruction_; }
  // Of its neighbours in the listing.
  [[nodiscard]] bool follows(std::string_view opcode) const;
  [[nodiscard]] bool is_followed_by(std::string_view opcode) const;
  [[nodiscard]] std::size_t index() const { return index_; }
  [[nodiscard]] int capability() const { return module_.image().capability; }
  [[nodiscard]] const LinkedKernel& linked() const { return linked_; }
  [[nodiscard]] const ConstantBanks& banks() const { return banks_; }
  Frame& frame() { return frame_; }
  Code& code() { return *code_; }

  // Between WARPSYNC.COLLECTIVE and ENDCOLLECTIVE: the row of the lanes that take part.
  std::optional<Slot> collective_members;

 private:
  [[nodiscard]] Location location() const;
  std::pair<Slot, Mask> known_guard();
  void announce_instruction();
  void decode_instruction();
  void decode_parts();
  void set_guard();
  void link();
  [[nodiscard]] std::uint32_t stack_bytes() const;
  Slot constant_slot(const sass::Operand& operand, unsigned rows);
  Slot immediate_slot(const sass::Operand& operand, Immediate immediate, unsigned rows);
  Slot relocated_slot(const sass::Operand& operand);
  Slot register_slot(const sass::Operand& operand) const;
  AddressOperand narrow_pointer(const sass::Address& address, Address window);
  AddressOperand wide_pointer(const sass::Address& address);
  MicroOp& add_op(Flow flow);

  CubinModule& module_;
  const binary::KernelLayout& kernel_;
  const DeviceFunction& function_;
  LinkedKernel linked_;
  Frame frame_;
  ConstantBanks banks_;
  std::unique_ptr<Code> code_ = std::make_unique<Code>();
  std::vector<std::uint32_t> first_ops_;  // by instruction

  // Of the instruction that is being decoded.
  const LinkedSection* section_ = nullptr;
  const sass::Instruction* instruction_ = nullptr;
  std::size_t index_ = 0;
  std::vector<std::string_view> modifiers_;  // those that are left
  std::size_t next_ = 0;                     // operand
  Slot guard_ = true_predicate;
  Mask guard_flip_ = 0;
  Site* site_ = nullptr;
};

// For a form of a known instruction that the emulator lacks.
Error unknown_form();

}  // namespace twinptx::emulator::machine_code
