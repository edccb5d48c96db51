// The rows of integer arithmetic (PTX ISA 9.7.1).
#include "emulator/semantics/integer.h"

#include "emulator/ptx/operations/table.h"

namespace twinptx::emulator::operations {
namespace {

// Operations whose bits do not depend on the sign.
template <class T>
void add_wrapping(Table& table, LastTypes types) {
  using namespace integer;
  table.hot<add<T>>({Opcode::add}, types);
  table.hot<sub<T>>({Opcode::sub}, types);
  table.hot<neg<T>>({Opcode::neg}, types);
  table.hot<mul_lo<T>>({Opcode::mul, {Modifier::lo}}, types);
  table.hot<mad<mul_lo<T>, T>>({Opcode::mad, {Modifier::lo}}, types);
}

template <class T>
void add_by_sign(Table& table, Type type) {
  using namespace integer;
  if constexpr (sizeof(T) == 4) {
    table.hot<min<T>>({Opcode::min}, {type});
    table.hot<max<T>>({Opcode::max}, {type});
    table.hot<mul_hi<T>>({Opcode::mul, {Modifier::hi}}, {type});
    table.hot<mul_wide<T>>({Opcode::mul, {Modifier::wide}}, {type});
    table.hot<mad<mul_wide<T>, T, Wide<T>>>({Opcode::mad, {Modifier::wide}}, {type});
    table.rare<mul24<T, 0>>({Opcode::mul24, {Modifier::lo}}, {type});
    table.rare<mul24<T, 16>>({Opcode::mul24, {Modifier::hi}}, {type});
    table.rare<mad<mul24<T, 0>, T>>({Opcode::mad24, {Modifier::lo}}, {type});
    table.rare<mad<mul24<T, 16>, T>>({Opcode::mad24, {Modifier::hi}}, {type});
  } else {
    table.rare<min<T>>({Opcode::min}, {type});
    table.rare<max<T>>({Opcode::max}, {type});
    table.rare<mul_hi<T>>({Opcode::mul, {Modifier::hi}}, {type});
  }
  if constexpr (sizeof(T) == 2) {
    table.rare<mul_wide<T>>({Opcode::mul, {Modifier::wide}}, {type});
    table.rare<mad<mul_wide<T>, T, Wide<T>>>({Opcode::mad, {Modifier::wide}}, {type});
  }
  if constexpr (std::is_signed_v<T>) {
    table.rare<abs<T>>({Opcode::abs}, {type});
  }
  table.rare<mad<mul_hi<T>, T>>({Opcode::mad, {Modifier::hi}}, {type});
  table.rare<sad<T>>({Opcode::sad}, {type});
  table.rare<div<T>>({Opcode::div}, {type});
  table.rare<rem<T>>({Opcode::rem}, {type});
}

template <class A, class B>
void add_dot_products(Table& table, Type a, Type b) {
  using namespace integer;
  table.rare<dot_product<A, B, 4, 0>>({Opcode::dp4a, {}, a}, {b});
  table.rare<dot_product<A, B, 2, 0>>({Opcode::dp2a, {Modifier::lo}, a}, {b});
  table.rare<dot_product<A, B, 2, 2>>({Opcode::dp2a, {Modifier::hi}, a}, {b});
}

void add_saturating_and_packed(Table& table) {
  using namespace integer;
  table.rare<add_sat>({Opcode::add, {Modifier::sat}}, {Type::s32});
  table.rare<sub_sat>({Opcode::sub, {Modifier::sat}}, {Type::s32});
  table.rare<mad_sat<mul_hi<S32>>>({Opcode::mad, {Modifier::hi, Modifier::sat}}, {Type::s32});
  table.rare<mad_sat<mul24<S32, 16>>>({Opcode::mad24, {Modifier::hi, Modifier::sat}}, {Type::s32});
  table.rare<min_relu<S32>>({Opcode::min, {Modifier::relu}}, {Type::s32});
  table.rare<max_relu<S32>>({Opcode::max, {Modifier::relu}}, {Type::s32});
  table.rare<pairwise<U16, add>>({Opcode::add}, {Type::u16x2, Type::s16x2});
  table.rare<pairwise<U16, min>>({Opcode::min}, {Type::u16x2});
  table.rare<pairwise<U16, max>>({Opcode::max}, {Type::u16x2});
  table.rare<pairwise<S16, min>>({Opcode::min}, {Type::s16x2});
  table.rare<pairwise<S16, max>>({Opcode::max}, {Type::s16x2});
  table.rare<pairwise<S16, min_relu>>({Opcode::min, {Modifier::relu}}, {Type::s16x2});
  table.rare<pairwise<S16, max_relu>>({Opcode::max, {Modifier::relu}}, {Type::s16x2});
}

}  // namespace

void add_integer_rows(Table& table) {
  add_wrapping<U16>(table, {Type::u16, Type::s16});
  add_wrapping<U32>(table, {Type::u32, Type::s32});
  add_wrapping<U64>(table, {Type::u64, Type::s64});
  add_by_sign<U16>(table, Type::u16);
  add_by_sign<S16>(table, Type::s16);
  add_by_sign<U32>(table, Type::u32);
  add_by_sign<S32>(table, Type::s32);
  add_by_sign<U64>(table, Type::u64);
  add_by_sign<S64>(table, Type::s64);
  add_dot_products<U32, U32>(table, Type::u32, Type::u32);
  add_dot_products<U32, S32>(table, Type::u32, Type::s32);
  add_dot_products<S32, U32>(table, Type::s32, Type::u32);
  add_dot_products<S32, S32>(table, Type::s32, Type::s32);
  add_saturating_and_packed(table);
}

}  // namespace twinptx::emulator::operations
