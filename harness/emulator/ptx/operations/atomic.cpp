// The function of each operation of atom and red (PTX ISA 9.7.13).
#include "emulator/semantics/atomic.h"

#include "emulator/ptx/operations/binding.h"
#include "support/text.h"

namespace twinptx::emulator {
namespace operations {
namespace {

struct AtomicRow {
  Modifier operation;
  std::array<Type, 3> types;  // alternatives
  AtomicFunction function;
};

constexpr AtomicRow atomic_rows[] = {
    {Modifier::add, {Type::u32, Type::s32}, atomic::add<U32>},
    {Modifier::add, {Type::u64, Type::s64}, atomic::add<U64>},
    {Modifier::add, {Type::f32}, atomic::add_f32},
    {Modifier::add, {Type::f64}, atomic::add_f64},
    {Modifier::min, {Type::u32, Type::u64}, atomic::min<U64>},
    {Modifier::min, {Type::s32}, atomic::min<S32>},
    {Modifier::min, {Type::s64}, atomic::min<S64>},
    {Modifier::max, {Type::u32, Type::u64}, atomic::max<U64>},
    {Modifier::max, {Type::s32}, atomic::max<S32>},
    {Modifier::max, {Type::s64}, atomic::max<S64>},
    {Modifier::bit_and, {Type::b32, Type::b64}, atomic::bit_and},
    {Modifier::bit_or, {Type::b32, Type::b64}, atomic::bit_or},
    {Modifier::bit_xor, {Type::b32, Type::b64}, atomic::bit_xor},
    {Modifier::exch, {Type::b32, Type::b64}, atomic::exch},
    {Modifier::cas, {Type::b16, Type::b32, Type::b64}, atomic::cas},
    {Modifier::inc, {Type::u32}, atomic::inc},
    {Modifier::dec, {Type::u32}, atomic::dec},
    {Modifier::add, {Type::f16}, atomic::on_halves<HalfForm::Kind::add, f16_format, false>},
    {Modifier::add, {Type::f16x2}, atomic::on_halves<HalfForm::Kind::add, f16_format, true>},
    {Modifier::add, {Type::bf16}, atomic::on_halves<HalfForm::Kind::add, bf16_format, false>},
    {Modifier::add, {Type::bf16x2}, atomic::on_halves<HalfForm::Kind::add, bf16_format, true>},
    {Modifier::min, {Type::f16}, atomic::on_halves<HalfForm::Kind::min, f16_format, false>},
    {Modifier::min, {Type::f16x2}, atomic::on_halves<HalfForm::Kind::min, f16_format, true>},
    {Modifier::min, {Type::bf16}, atomic::on_halves<HalfForm::Kind::min, bf16_format, false>},
    {Modifier::min, {Type::bf16x2}, atomic::on_halves<HalfForm::Kind::min, bf16_format, true>},
    {Modifier::max, {Type::f16}, atomic::on_halves<HalfForm::Kind::max, f16_format, false>},
    {Modifier::max, {Type::f16x2}, atomic::on_halves<HalfForm::Kind::max, f16_format, true>},
    {Modifier::max, {Type::bf16}, atomic::on_halves<HalfForm::Kind::max, bf16_format, false>},
    {Modifier::max, {Type::bf16x2}, atomic::on_halves<HalfForm::Kind::max, bf16_format, true>},
};

}  // namespace
}  // namespace operations

semantics::AtomicFunction atomic_function(const ptx::Instruction& instruction) {
  if (instruction.type_count != 1) {
    return nullptr;
  }
  for (const auto& row : operations::atomic_rows) {
    if (instruction.has(row.operation) && is_in(instruction.types[0], row.types)) {
      return row.function;
    }
  }
  return nullptr;
}

}  // namespace twinptx::emulator
