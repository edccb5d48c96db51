// The rows of the `.approx` instructions and div.full on f32 and f64 (PTX ISA 9.7.3).
#include "emulator/semantics/approximate.h"

#include "emulator/ptx/operations/table.h"

namespace twinptx::emulator::operations {
namespace {

template <bool ftz>
void add_approximate_singles(Table& table, Modifiers flush) {
  using namespace approximate;
  table.hot<single<reciprocal, ftz>>({Opcode::rcp, flush | Modifier::approx}, {Type::f32});
  table.rare<single<root, ftz>>({Opcode::sqrt, flush | Modifier::approx}, {Type::f32});
  table.rare<single<reciprocal_root, ftz>>({Opcode::rsqrt, flush | Modifier::approx}, {Type::f32});
  table.rare<single<sine, true>>({Opcode::sin, flush | Modifier::approx}, {Type::f32});
  table.rare<single<cosine, true>>({Opcode::cos, flush | Modifier::approx}, {Type::f32});
  table.rare<single<power_of_two, ftz>>({Opcode::ex2, flush | Modifier::approx}, {Type::f32});
  table.rare<single<logarithm, ftz>>({Opcode::lg2, flush | Modifier::approx}, {Type::f32});
  table.rare<divide<ftz>>({Opcode::div, flush | Modifier::approx}, {Type::f32});
  table.rare<divide_full<ftz>>({Opcode::div, flush | Modifier::full}, {Type::f32});
}

}  // namespace

void add_approximate_rows(Table& table) {
  using namespace approximate;
  add_approximate_singles<false>(table, {});
  add_approximate_singles<true>(table, {Modifier::ftz});
  table.rare<single<hyperbolic_tangent, false>>({Opcode::tanh, {Modifier::approx}}, {Type::f32});
  table.rare<upper_half<reciprocal>>({Opcode::rcp, {Modifier::approx, Modifier::ftz}}, {Type::f64});
  table.rare<upper_half<reciprocal_root>>({Opcode::rsqrt, {Modifier::approx, Modifier::ftz}},
                                          {Type::f64});
  table.rare<reciprocal_root_double>({Opcode::rsqrt, {Modifier::approx}}, {Type::f64});
}

}  // namespace twinptx::emulator::operations
