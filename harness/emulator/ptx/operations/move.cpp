// Binds mov with its packing forms, selp and slct (PTX ISA 9.7.6 and 9.7.9).
#include "emulator/semantics/move.h"

#include "emulator/ptx/operations/binding.h"
#include "ptx/instruction.h"

namespace twinptx::emulator::operations {
namespace {

struct Packing {
  Type whole;
  std::size_t parts;
  Type part;
  Operation pack;
  Operation unpack;
};

std::array<Packing, 7> packings() {
  using namespace movement;
  const Run copy_row = copy<U64>();
  const Run pack_row = vectorised<pack_two<U64, U32>>();
  const Run unpack_row = run_unpack<U64, U32>;
  return {{
      {Type::b16, 2, Type::b8, {lane_by_lane<pack_two<U16, U8>>}, {run_unpack<U16, U8>}},
      {Type::b32, 2, Type::b16, {vectorised<pack_two<U32, U16>>()}, {run_unpack<U32, U16>}},
      {Type::b32, 4, Type::b8, {lane_by_lane<pack_four<U32, U8>>}, {run_unpack<U32, U8>}},
      {Type::b64, 2, Type::b32, {pack_row}, {unpack_row}},
      {Type::b64, 4, Type::b16, {lane_by_lane<pack_four<U64, U16>>}, {run_unpack<U64, U16>}},
      {Type::b128,
       2,
       Type::b64,
       {.run = run_on_both_rows<1, false>, .detail = to_detail(copy_row)},
       {.run = run_on_both_rows<1, true>, .detail = to_detail(copy_row)}},
      {Type::b128,
       4,
       Type::b32,
       {.run = run_on_both_rows<2, false>, .detail = to_detail(pack_row)},
       {.run = run_on_both_rows<2, true>, .detail = to_detail(unpack_row)}},
  }};
}

template <class T>
void add_moves(Table& table, LastTypes types) {
  table.add({Opcode::mov}, types, movement::copy<T>(), operand_types<T (*)(T)>);
  table.hot<movement::select<T>>({Opcode::selp}, types);
}

// Floats move as their bits; only their constants are read differently.
template <class T>
void add_float_moves(Table& table, Type type) {
  table.add({Opcode::mov}, {type}, movement::copy<Cell<T>>(), operand_types<T (*)(T)>);
  table.add({Opcode::selp}, {type}, vectorised<movement::select<Cell<T>>>(),
            operand_types<T (*)(T, T, bool)>);
}

template <class T>
Run slct_run(Type sign, bool ftz) {
  if (!is_float(sign)) {
    return lane_by_lane<movement::select_by_sign<T, S32, false>>;
  }
  if (ftz) {
    return lane_by_lane<movement::select_by_sign<T, float, true>>;
  }
  return lane_by_lane<movement::select_by_sign<T, float, false>>;
}

// "mov.b64 d, {a, b}"
Operation bind_pack_parts(const Packing& packing, const ptx::Term& whole, const ptx::Operand& parts,
                          Operands& operands) {
  auto operation = packing.pack;
  operation.slots[0] = operands.destination(whole, packing.whole);
  for (std::size_t at = 0; at < packing.parts; ++at) {
    operation.slots[1 + at] = operands.source(parts.terms[at], packing.part);
  }
  return operation;
}

// "mov.b64 {d, e}, a"
Operation bind_unpack_parts(const Packing& packing, const ptx::Term& whole,
                            const ptx::Operand& parts, Operands& operands) {
  auto operation = packing.unpack;
  operation.slots[0] = operands.source(whole, packing.whole);
  for (std::size_t at = 0; at < packing.parts; ++at) {
    operation.slots[1 + at] = operands.destination(parts.terms[at], packing.part);
  }
  return operation;
}

}  // namespace

void add_move_rows(Table& table) {
  add_moves<U16>(table, {Type::b16, Type::u16, Type::s16});
  add_moves<U32>(table, {Type::b32, Type::u32, Type::s32});
  add_moves<U64>(table, {Type::b64, Type::u64, Type::s64});
  add_float_moves<float>(table, Type::f32);
  add_float_moves<double>(table, Type::f64);
  static constexpr Type widest[] = {Type::b128, Type::b128};
  table.add({Opcode::mov}, {Type::b128}, movement::run_copy_128, widest);
}

Bound bind_packing(Binding& binding) {
  const auto& instruction = binding.instruction;
  if (instruction.operands.size() != 2 || instruction.type_count != 1 || !binding.untaken.empty()) {
    return std::nullopt;
  }
  const bool unpacks = instruction.operands[0].form == ptx::Operand::Form::vector;
  const std::size_t parts_at = unpacks ? 0 : 1;
  const auto& parts = instruction.operands[parts_at];
  const auto* whole = ptx::single_term(instruction, 1 - parts_at);
  if (whole == nullptr) {
    return std::nullopt;
  }
  for (const auto& packing : packings()) {
    if (element_bits(packing.whole) == element_bits(instruction.types[0]) &&
        packing.parts == parts.terms.size()) {
      const auto bind = unpacks ? bind_unpack_parts : bind_pack_parts;
      return bind(packing, *whole, parts, binding.operands);
    }
  }
  return std::nullopt;
}

Bound bind_slct(Binding& binding) {
  const auto& instruction = binding.instruction;
  const auto bits = element_bits(instruction.types[0]);
  const auto sign = instruction.types[1];
  if (instruction.type_count != 2 || bits > 64 || bits < 16 || element_bits(sign) != 32) {
    return std::nullopt;
  }
  const bool ftz = binding.take(Modifier::ftz);
  const Run run = bits == 64 ? slct_run<U64>(sign, ftz) : slct_run<U32>(sign, ftz);
  const auto value = operand_type(instruction.types[0]);
  return binding.bind(run, std::array{value, value, value, operand_type(sign)});
}

}  // namespace twinptx::emulator::operations
