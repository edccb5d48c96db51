// The rows of logic, shifts, bit fields and byte permutations (PTX ISA 9.7.1, 9.7.8 and 9.7.9).
#include "emulator/semantics/bits.h"

#include "emulator/ptx/operations/binding.h"
#include "ptx/instruction.h"

namespace twinptx::emulator::operations {
namespace {

void add_predicates(Table& table) {
  using namespace bitwise;
  const auto& two = operand_types<bool (*)(bool)>;
  const auto& three = operand_types<bool (*)(bool, bool)>;
  table.add({Opcode::bit_and}, {Type::pred}, run_on_predicates<bit_and<Mask>>, three);
  table.add({Opcode::bit_or}, {Type::pred}, run_on_predicates<bit_or<Mask>>, three);
  table.add({Opcode::bit_xor}, {Type::pred}, run_on_predicates<bit_xor<Mask>>, three);
  table.add({Opcode::bit_not}, {Type::pred}, run_on_predicates<bit_not<Mask>>, two);
  table.add({Opcode::mov}, {Type::pred}, run_on_predicates<identity>, two);
}

template <class T>
void add_logic(Table& table, Type untyped, Type unsigned_type, Type signed_type) {
  using namespace bitwise;
  using Signed = std::make_signed_t<T>;
  table.hot<bit_and<T>>({Opcode::bit_and}, {untyped});
  table.hot<bit_or<T>>({Opcode::bit_or}, {untyped});
  table.hot<bit_xor<T>>({Opcode::bit_xor}, {untyped});
  table.hot<bit_not<T>>({Opcode::bit_not}, {untyped});
  table.rare<cnot<T>>({Opcode::cnot}, {untyped});
  table.hot<shl<T>>({Opcode::shl}, {untyped});
  table.hot<shr<T>>({Opcode::shr}, {untyped});
  table.hot<shr<T>>({Opcode::shr}, {unsigned_type});
  table.hot<shr<Signed>>({Opcode::shr}, {signed_type});
  if constexpr (sizeof(T) >= 4) {
    table.hot<popc<T>>({Opcode::popc}, {untyped});
    table.rare<clz<T>>({Opcode::clz}, {untyped});
    table.rare<brev<T>>({Opcode::brev}, {untyped});
    table.rare<bfi<T>>({Opcode::bfi}, {untyped});
    table.rare<bfe<T>>({Opcode::bfe}, {unsigned_type});
    table.rare<bfe<Signed>>({Opcode::bfe}, {signed_type});
    table.rare<bfind<T, false>>({Opcode::bfind}, {unsigned_type});
    table.rare<bfind<Signed, false>>({Opcode::bfind}, {signed_type});
    table.rare<bfind<T, true>>({Opcode::bfind, {Modifier::shiftamt}}, {unsigned_type});
    table.rare<bfind<Signed, true>>({Opcode::bfind, {Modifier::shiftamt}}, {signed_type});
  }
}

template <bool clamp>
void add_by_mode(Table& table, Modifiers mode) {
  using namespace bitwise;
  table.hot<funnel_left<clamp>>({Opcode::shf, mode | Modifier::l}, {Type::b32});
  table.hot<funnel_right<clamp>>({Opcode::shf, mode | Modifier::r}, {Type::b32});
  table.rare<bmsk<clamp>>({Opcode::bmsk, mode}, {Type::b32});
  table.rare<szext<U32, clamp>>({Opcode::szext, mode}, {Type::u32});
  table.rare<szext<S32, clamp>>({Opcode::szext, mode}, {Type::s32});
}

}  // namespace

void add_bit_rows(Table& table) {
  using namespace bitwise;
  add_predicates(table);
  add_logic<U16>(table, Type::b16, Type::u16, Type::s16);
  add_logic<U32>(table, Type::b32, Type::u32, Type::s32);
  add_logic<U64>(table, Type::b64, Type::u64, Type::s64);
  add_by_mode<true>(table, {Modifier::clamp});
  add_by_mode<false>(table, {Modifier::wrap});
  table.rare<fns>({Opcode::fns}, {Type::b32});
  table.hot<lop3>({Opcode::lop3}, {Type::b32});
  table.hot<prmt>({Opcode::prmt}, {Type::b32});
  table.rare<prmt_mode<forward_4>>({Opcode::prmt, {Modifier::f4e}}, {Type::b32});
  table.rare<prmt_mode<backward_4>>({Opcode::prmt, {Modifier::b4e}}, {Type::b32});
  table.rare<prmt_mode<replicate_8>>({Opcode::prmt, {Modifier::rc8}}, {Type::b32});
  table.rare<prmt_mode<clamp_left>>({Opcode::prmt, {Modifier::ecl}}, {Type::b32});
  table.rare<prmt_mode<clamp_right>>({Opcode::prmt, {Modifier::ecr}}, {Type::b32});
  table.rare<prmt_mode<replicate_16>>({Opcode::prmt, {Modifier::rc16}}, {Type::b32});
}

// lop3.and.b32 d|p, a, b, c, table, q
Bound bind_lop3(Binding& binding) {
  using namespace bitwise;
  const auto run =
      binding.take_one<Run>({{Modifier::bit_or, run_lop3_with_predicate<bit_or<Mask>>},
                             {Modifier::bit_and, run_lop3_with_predicate<bit_and<Mask>>}});
  auto plain = binding.instruction;
  const auto* q = ptx::single_term(binding.instruction, 5);
  if (!run || q == nullptr || plain.operands[0].form != ptx::Operand::Form::pair) {
    return std::nullopt;
  }
  const Slot predicates[] = {binding.operands.destination(plain.operands[0].terms[1], Type::pred),
                             binding.operands.source(*q, Type::pred)};
  plain.operands[0].form = ptx::Operand::Form::single;
  plain.operands.pop_back();
  auto operation = Binding{plain, binding.operands, binding.untaken}.bind_alike(*run, 5, Type::b32);
  if (operation) {
    operation->list = binding.operands.keep(predicates);
  }
  return operation;
}

}  // namespace twinptx::emulator::operations
