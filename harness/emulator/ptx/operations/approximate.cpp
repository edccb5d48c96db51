// The rows of the `.approx` instructions and div.full on f32 and f64 (PTX ISA 9.7.3).
#include "emulator/semantics/approximate.h"

#include "emulator/ptx/operations/table.h"

namespace twinptx::emulator::operations {
namespace {

template <bool ftz>
void add_approximate_singles(Table& table, Modifiers flush) {
  using namespace approximate;
  table.rare<reciprocal<ftz>>({Opcode::rcp, flush | Modifier::approx}, {Type::f32});
  table.rare<root<ftz>>({Opcode::sqrt, flush | Modifier::approx}, {Type::f32});
  table.rare<reciprocal_root<ftz>>({Opcode::rsqrt, flush | Modifier::approx}, {Type::f32});
  table.rare<sine>({Opcode::sin, flush | Modifier::approx}, {Type::f32});
  table.rare<cosine>({Opcode::cos, flush | Modifier::approx}, {Type::f32});
  table.rare<power_of_two<ftz>>({Opcode::ex2, flush | Modifier::approx}, {Type::f32});
  table.rare<logarithm<ftz>>({Opcode::lg2, flush | Modifier::approx}, {Type::f32});
  table.rare<divide<ftz>>({Opcode::div, flush | Modifier::approx}, {Type::f32});
  table.rare<divide_full<ftz>>({Opcode::div, flush | Modifier::full}, {Type::f32});
}

}  // namespace

void add_approximate_rows(Table& table) {
  using namespace approximate;
  add_approximate_singles<false>(table, {});
  add_approximate_singles<true>(table, {Modifier::ftz});
  table.rare<on_single<special::hyperbolic_tangent>>({Opcode::tanh, {Modifier::approx}},
                                                     {Type::f32});
  const Modifiers flushing{Modifier::approx, Modifier::ftz};
  table.rare<on_upper_word<special::reciprocal_upper>>({Opcode::rcp, flushing}, {Type::f64});
  table.rare<on_upper_word<special::reciprocal_root_upper>>({Opcode::rsqrt, flushing}, {Type::f64});
  table.rare<reciprocal_root_double>({Opcode::rsqrt, {Modifier::approx}}, {Type::f64});
}

}  // namespace twinptx::emulator::operations
