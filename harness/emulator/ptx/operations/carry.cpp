// Extended-precision arithmetic: add.cc, addc, sub.cc, subc, mad.cc and madc (PTX ISA 9.7.2).
#include "emulator/ptx/operations/binding.h"
#include "support/text.h"

namespace twinptx::emulator::semantics {
namespace {

struct CarryForm {
  enum class Kind : U8 { add, sub, mad_lo, mad_hi };
  Kind kind = Kind::add;
  bool is_signed = false;
  bool carry_in = false;
  bool carry_out = false;
};

constexpr std::size_t carry_slot = 4;

// The sum, with the carry above it. A GPU subtracts by adding the complement, so after sub.cc its
// flag is set when there was no borrow. Only an addc that follows can tell.
template <class T>
U128 carried_sum(CarryForm form, T a, T b, T c, bool carry) {
  using enum CarryForm::Kind;
  const unsigned in = form.carry_in ? carry : form.kind == sub;
  if (form.kind == add || form.kind == sub) {
    return U128{a} + (form.kind == add ? b : static_cast<T>(~b)) + in;
  }
  const auto widened = [&](T value) {
    return form.is_signed ? static_cast<U128>(static_cast<std::make_signed_t<T>>(value)) : value;
  };
  const U128 product = widened(a) * widened(b);
  return U128{static_cast<T>(form.kind == mad_hi ? product >> width_of<T> : product)} + c + in;
}

template <class T>
void run_carry(const Operation& operation, Word* frame, Mask mask) {
  const auto form = from_detail<CarryForm>(operation.detail);
  const auto& slots = operation.slots;
  Mask carries = 0;
  for_each_lane(mask, [&](unsigned lane) {
    const auto source = [&](std::size_t at) { return read_lane<T>(frame, slots[at], lane); };
    const U128 sum = carried_sum(form, source(1), source(2), source(3),
                                 (frame[slots[carry_slot]] >> lane & 1) != 0);
    write_lane(frame, slots[0], lane, static_cast<T>(sum));
    carries |= static_cast<Mask>(sum >> width_of<T>) << lane;
  });
  if (form.carry_out) {
    write_predicate(frame, slots[carry_slot], mask, carries);
  }
}

}  // namespace

Bound bind_carry(Binding& binding) {
  using enum CarryForm::Kind;
  auto& opcode = binding.opcode;
  const auto type = opcode.types[0];
  CarryForm form{.kind = opcode.base.starts_with("sub") ? sub : add,
                 .is_signed = type.is_signed(),
                 .carry_in = opcode.base.ends_with('c'),
                 .carry_out = opcode.take(".cc")};
  if (!is_one_of(opcode.base, {"add", "addc", "sub", "subc", "mad", "madc"}) ||
      !is_one_of(type.name, {".u32", ".s32", ".u64", ".s64"})) {
    return std::nullopt;
  }
  const bool multiplies = opcode.base.starts_with("mad");
  if (multiplies) {
    form.kind = opcode.take_one({".lo", ".hi"}) == 1 ? mad_hi : mad_lo;
  }
  auto operation = binding.bind_alike(type.bits == 64 ? run_carry<U64> : run_carry<U32>,
                                      multiplies ? 4 : 3, type.carrier(), to_detail(form));
  if (operation) {
    operation->slots[3] = operation->slots[multiplies ? 3 : 2];
    operation->slots[carry_slot] = binding.operands.carry();
  }
  return operation;
}

}  // namespace twinptx::emulator::semantics
