// Binds cvt and cvt.pack (PTX ISA 9.7.9). The common forms are rows, with quicker loops.
#include "emulator/semantics/conversion.h"

#include "emulator/ptx/operations/binding.h"
#include "emulator/semantics/half.h"
#include "emulator/semantics/move.h"

namespace twinptx::emulator::operations {
namespace {

conversion::Number number_of(Type type) {
  if (is_float(type)) {
    return conversion::Number(format_of(type));
  }
  return {element_bits(type), is_signed(type)};
}

conversion::Form take_conversion_form(Binding& binding) {
  const auto to_integer = binding.take_one<Rounding>({{Modifier::rni, Rounding::nearest_even},
                                                      {Modifier::rzi, Rounding::toward_zero},
                                                      {Modifier::rmi, Rounding::down},
                                                      {Modifier::rpi, Rounding::up}});
  auto rounding = to_integer;
  if (!rounding) {
    rounding = binding.take_rounding();
  }
  if (!rounding && binding.take(Modifier::rna)) {
    rounding = Rounding::nearest_away;
  }
  return {.to = number_of(binding.instruction.types[0]),
          .from = number_of(binding.instruction.types[1]),
          .rounding = rounding.value_or(Rounding::nearest_even),
          .integral = to_integer.has_value(),
          .ftz = binding.take(Modifier::ftz),
          .sat = binding.take(Modifier::sat),
          .relu = binding.take(Modifier::relu),
          .satfinite = binding.take(Modifier::satfinite)};
}

template <class To>
Run single_conversion_from(Type from) {
  if (element_bits(from) == 64) {
    return lane_by_lane<conversion::one<To, U64>>;
  }
  return lane_by_lane<conversion::one<To, U32>>;
}

// For a conversion with one source.
Run conversion_run(Type to, Type from) {
  if (is_pair(to)) {
    return lane_by_lane<conversion::pair>;
  }
  if (element_bits(to) == 64) {
    return single_conversion_from<U64>(from);
  }
  return single_conversion_from<U32>(from);
}

bool can_convert(Type to, Type from) {
  const auto fits_a_row = [](Type type) {
    return element_bits(type) >= 8 && element_bits(type) <= 64;
  };
  if (!fits_a_row(to) || !fits_a_row(from)) {
    return false;
  }
  if (is_pair(to)) {
    return element_bits(from) <= 32;
  }
  return !is_pair(from);
}

// The 16-bit forms have no c.
Bound bind_pack(Binding& binding, const conversion::Form& form) {
  const bool has_c = binding.instruction.type_count == 3;
  if (form.to.is_float() || form.to.bits() > 16 || has_c == (form.to.bits() == 16)) {
    return std::nullopt;
  }
  std::vector types{Type::b32, Type::s32, Type::s32};
  if (has_c) {
    types.push_back(Type::b32);
  }
  auto operation = binding.bind(lane_by_lane<conversion::pack>, types, to_detail(form));
  if (operation && !has_c) {
    operation->slots[3] = operation->slots[2];
  }
  return operation;
}

}  // namespace

void add_conversion_rows(Table& table) {
  using namespace conversion;
  table.hot<cast<U64, U32>>({Opcode::cvt, {}, Type::u64}, {Type::u32});
  table.hot<cast<U64, U32>>({Opcode::cvt, {}, Type::s64}, {Type::u32});
  table.hot<cast<S64, S32>>({Opcode::cvt, {}, Type::u64}, {Type::s32});
  table.hot<cast<S64, S32>>({Opcode::cvt, {}, Type::s64}, {Type::s32});
  table.hot<cast<U64, U16>>({Opcode::cvt, {}, Type::u64}, {Type::u16});
  table.hot<cast<U32, U64>>({Opcode::cvt, {}, Type::u32}, {Type::u64, Type::s64});
  table.hot<cast<U32, U16>>({Opcode::cvt, {}, Type::u32}, {Type::u16});
  table.hot<cast<S32, S16>>({Opcode::cvt, {}, Type::s32}, {Type::s16});
  table.hot<cast<U32, U8>>({Opcode::cvt, {}, Type::u32}, {Type::u8});
  table.hot<cast<U32, U8>>({Opcode::cvt, {}, Type::u16}, {Type::u8});
  table.hot<cast<S32, S8>>({Opcode::cvt, {}, Type::s32}, {Type::s8});
  table.hot<cast<S32, S8>>({Opcode::cvt, {}, Type::s16}, {Type::s8});
  table.hot<cast<U16, U32>>({Opcode::cvt, {}, Type::u16}, {Type::u32});
  table.hot<cast<U16, U64>>({Opcode::cvt, {}, Type::u16}, {Type::u64});
  table.hot<cast<float, S32>>({Opcode::cvt, {Modifier::rn}, Type::f32}, {Type::s32});
  table.hot<cast<float, U32>>({Opcode::cvt, {Modifier::rn}, Type::f32}, {Type::u32});
  table.hot<cast<double, S32>>({Opcode::cvt, {Modifier::rn}, Type::f64}, {Type::s32});
  table.hot<cast<float, double>>({Opcode::cvt, {Modifier::rn}, Type::f32}, {Type::f64});
  table.hot<cast<double, float>>({Opcode::cvt, {}, Type::f64}, {Type::f32});
  table.add({Opcode::cvt, {}, Type::f32}, {Type::f32}, movement::copy<U32>(),
            operand_types<float (*)(float)>);
  table.add({Opcode::cvt, {}, Type::f64}, {Type::f64}, movement::copy<U64>(),
            operand_types<double (*)(double)>);
  table.hot<widen_f16>({Opcode::cvt, {}, Type::f32}, {Type::f16});
  table.hot<widen_bf16>({Opcode::cvt, {}, Type::f32}, {Type::bf16});
  table.add({Opcode::cvt, {Modifier::rn}, Type::f16}, {Type::f32}, vectorised<narrow_to_f16>(),
            operand_types<U16 (*)(float)>);
  table.add({Opcode::cvt, {Modifier::rn}, Type::bf16}, {Type::f32}, vectorised<narrow_to_bf16>(),
            operand_types<U16 (*)(float)>);
  table.add({Opcode::cvt, {Modifier::rn}, Type::f16x2}, {Type::f32},
            vectorised<narrow_two<narrow_to_f16>>(), operand_types<U32 (*)(float, float)>);
  table.add({Opcode::cvt, {Modifier::rn}, Type::bf16x2}, {Type::f32},
            vectorised<narrow_two<narrow_to_bf16>>(), operand_types<U32 (*)(float, float)>);
  table.rare<cast<float, S64>>({Opcode::cvt, {Modifier::rn}, Type::f32}, {Type::s64});
  table.rare<cast<float, U64>>({Opcode::cvt, {Modifier::rn}, Type::f32}, {Type::u64});
  table.rare<cast<double, U32>>({Opcode::cvt, {Modifier::rn}, Type::f64}, {Type::u32});
  table.rare<cast<double, S64>>({Opcode::cvt, {Modifier::rn}, Type::f64}, {Type::s64});
  table.rare<cast<double, U64>>({Opcode::cvt, {Modifier::rn}, Type::f64}, {Type::u64});
  table.rare<truncated<S32, float>>({Opcode::cvt, {Modifier::rzi}, Type::s32}, {Type::f32});
  table.rare<truncated<S32, float>>({Opcode::cvt, {Modifier::rzi, Modifier::ftz}, Type::s32},
                                    {Type::f32});
  table.rare<truncated<U32, float>>({Opcode::cvt, {Modifier::rzi}, Type::u32}, {Type::f32});
  table.rare<truncated<U32, float>>({Opcode::cvt, {Modifier::rzi, Modifier::ftz}, Type::u32},
                                    {Type::f32});
  table.rare<truncated<S32, double>>({Opcode::cvt, {Modifier::rzi}, Type::s32}, {Type::f64});
  table.rare<nearest<float>>({Opcode::cvt, {Modifier::rni}, Type::s32}, {Type::f32});
  table.rare<nearest<float>>({Opcode::cvt, {Modifier::rni, Modifier::ftz}, Type::s32}, {Type::f32});
  table.rare<nearest<double>>({Opcode::cvt, {Modifier::rni}, Type::s32}, {Type::f64});
  table.rare<whole_nearest>({Opcode::cvt, {Modifier::rni}, Type::f32}, {Type::f32});
  table.rare<whole_nearest>({Opcode::cvt, {Modifier::rni, Modifier::ftz}, Type::f32}, {Type::f32});
  table.hot<saturated_to_unit<float>>({Opcode::cvt, {Modifier::sat}, Type::f32}, {Type::f32});
}

Bound bind_conversion(Binding& binding) {
  const auto& instruction = binding.instruction;
  if (instruction.type_count < 2) {
    return std::nullopt;
  }
  const auto form = take_conversion_form(binding);
  if (binding.take(Modifier::pack)) {
    return bind_pack(binding, form);
  }
  const auto to = instruction.types[0];
  const auto from = instruction.types[1];
  if (instruction.type_count != 2 || !can_convert(to, from)) {
    return std::nullopt;
  }
  const auto result = operand_type(to);
  const auto source = operand_type(from);
  if (is_pair(to) && !is_pair(from)) {
    return binding.bind(lane_by_lane<conversion::two>, std::array{result, source, source},
                        to_detail(form));
  }
  return binding.bind(conversion_run(to, from), std::array{result, source}, to_detail(form));
}

}  // namespace twinptx::emulator::operations
