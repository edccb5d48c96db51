// The rows of f32 and f64 arithmetic, and its other rounding modes (PTX ISA 9.7.3).
#include "emulator/semantics/floating.h"

#include "emulator/ptx/operations/binding.h"

namespace twinptx::emulator::operations {
namespace {

template <class T, bool ftz>
void add_float_arithmetic(Table& table, Type type, Modifiers flush) {
  using namespace floating;
  table.hot<add<T, ftz>>({Opcode::add, flush}, {type});
  table.hot<add<T, ftz>>({Opcode::add, flush | Modifier::rn}, {type});
  table.hot<sub<T, ftz>>({Opcode::sub, flush}, {type});
  table.hot<sub<T, ftz>>({Opcode::sub, flush | Modifier::rn}, {type});
  table.hot<mul<T, ftz>>({Opcode::mul, flush}, {type});
  table.hot<mul<T, ftz>>({Opcode::mul, flush | Modifier::rn}, {type});
  table.hot<fma<T, ftz>>({Opcode::fma, flush | Modifier::rn}, {type});
  table.hot<fma<T, ftz>>({Opcode::mad, flush | Modifier::rn}, {type});
  table.hot<fma_negating<T, ftz>>({Opcode::fma, flush | Modifier::negating | Modifier::rn}, {type});
  table.hot<div<T, ftz>>({Opcode::div, flush | Modifier::rn}, {type});
  table.rare<rcp<T, ftz>>({Opcode::rcp, flush | Modifier::rn}, {type});
  table.rare<sqrt<T, ftz>>({Opcode::sqrt, flush | Modifier::rn}, {type});
  table.hot<neg<T, ftz>>({Opcode::neg, flush}, {type});
  table.hot<abs<T, ftz>>({Opcode::abs, flush}, {type});
  table.hot<extreme<T, ftz, false, false>>({Opcode::min, flush}, {type});
  table.hot<extreme<T, ftz, true, false>>({Opcode::max, flush}, {type});
  if constexpr (sizeof(T) == 4) {
    table.rare<extreme<T, ftz, false, true>>({Opcode::min, flush | Modifier::keep_nan}, {type});
    table.rare<extreme<T, ftz, true, true>>({Opcode::max, flush | Modifier::keep_nan}, {type});
    table.rare<extreme_xorsign<ftz, false, false>>(
        {Opcode::min, flush | Modifier::xorsign | Modifier::abs}, {type});
    table.rare<extreme_xorsign<ftz, true, false>>(
        {Opcode::max, flush | Modifier::xorsign | Modifier::abs}, {type});
    table.rare<extreme_xorsign<ftz, false, true>>(
        {Opcode::min, flush | Modifier::keep_nan | Modifier::xorsign | Modifier::abs}, {type});
    table.rare<extreme_xorsign<ftz, true, true>>(
        {Opcode::max, flush | Modifier::keep_nan | Modifier::xorsign | Modifier::abs}, {type});
  }
}

template <bool ftz>
void add_paired_arithmetic(Table& table, Modifiers flush) {
  using namespace floating;
  const auto rounded = flush | Modifier::rn;
  table.rare<on_both_singles<add<float, ftz>, U64, U64>>({Opcode::add, rounded}, {Type::f32x2});
  table.rare<on_both_singles<sub<float, ftz>, U64, U64>>({Opcode::sub, rounded}, {Type::f32x2});
  table.rare<on_both_singles<mul<float, ftz>, U64, U64>>({Opcode::mul, rounded}, {Type::f32x2});
  table.rare<on_both_singles<fma<float, ftz>, U64, U64, U64>>({Opcode::fma, rounded},
                                                              {Type::f32x2});
}

// By .ftz, max, .NaN and .abs, which are the bits of the index from the highest down.
template <std::size_t... index>
constexpr std::array<Run, sizeof...(index)> extremes_of_three(
    std::index_sequence<index...> /*all*/) {
  return {lane_by_lane<floating::extreme_of_three<(index & 8) != 0, (index & 4) != 0,
                                                  (index & 2) != 0, (index & 1) != 0>>...};
}

template <class T>
void add_sign_and_class(Table& table, Type type) {
  using namespace floating;
  table.rare<copysign<T>>({Opcode::copysign}, {type});
  table.rare<is_of_class<T, FP_ZERO, FP_SUBNORMAL, FP_NORMAL>>({Opcode::testp, {Modifier::finite}},
                                                               {type});
  table.rare<is_of_class<T, FP_ZERO, FP_SUBNORMAL, FP_NORMAL, FP_INFINITE>>(
      {Opcode::testp, {Modifier::number}}, {type});
  table.rare<is_of_class<T, FP_INFINITE>>({Opcode::testp, {Modifier::infinite}}, {type});
  table.rare<is_of_class<T, FP_NAN>>({Opcode::testp, {Modifier::notanumber}}, {type});
  table.rare<is_of_class<T, FP_ZERO, FP_NORMAL>>({Opcode::testp, {Modifier::normal}}, {type});
  table.rare<is_of_class<T, FP_SUBNORMAL>>({Opcode::testp, {Modifier::subnormal}}, {type});
}

}  // namespace

void add_float_rows(Table& table) {
  add_float_arithmetic<float, false>(table, Type::f32, {});
  add_float_arithmetic<float, true>(table, Type::f32, {Modifier::ftz});
  add_float_arithmetic<double, false>(table, Type::f64, {});
  // ptxas 13.0 ignores this .ftz.
  table.rare<floating::rcp<double, false>>({Opcode::rcp, {Modifier::ftz, Modifier::rn}},
                                           {Type::f64});
  add_paired_arithmetic<false>(table, {});
  add_paired_arithmetic<true>(table, {Modifier::ftz});
  add_sign_and_class<float>(table, Type::f32);
  add_sign_and_class<double>(table, Type::f64);
}

Bound bind_extreme_of_three(Binding& binding) {
  constexpr auto runs = extremes_of_three(std::make_index_sequence<16>());
  std::size_t index = 0;
  for (const bool bit : {binding.take(Modifier::ftz), binding.instruction.opcode == Opcode::max,
                         binding.take(Modifier::keep_nan), binding.take(Modifier::abs)}) {
    index = 2 * index + (bit ? 1 : 0);
  }
  return binding.bind_alike(runs.at(index), 4, Type::f32);
}

// The table has the `.rn` form alone. The others wrap it.
Bound bind_directed_float(Binding& binding) {
  const auto& instruction = binding.instruction;
  const auto rounding = binding.take_rounding().value_or(Rounding::nearest_even);
  const bool saturates = instruction.types[0] == Type::f32 && binding.take(Modifier::sat);
  const auto modifiers = std::exchange(binding.untaken, {}) | Modifier::rn;
  const auto* row = opcode_table().find(instruction.opcode, modifiers, instruction.types);
  if (row == nullptr) {
    return std::nullopt;
  }
  const auto directed = saturates ? floating::directed<true> : floating::directed<false>;
  return binding.bind(directed(rounding), row->operand_types, to_detail(row->run));
}

}  // namespace twinptx::emulator::operations
