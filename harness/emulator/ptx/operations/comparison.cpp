// Binds setp and set, for every type (PTX ISA 9.7.6 and 9.7.7).
#include "emulator/semantics/comparison.h"

#include "emulator/ptx/operations/binding.h"

namespace twinptx::emulator::operations {
namespace {

using comparison::Combine;
using comparison::Output;
using comparison::Relation;

struct Comparison {
  Modifier modifier;
  Relation relation;
  bool swap;
  bool invert;
};

constexpr Comparison integer_comparisons[] = {
    {Modifier::eq, Relation::equal, false, false}, {Modifier::ne, Relation::equal, false, true},
    {Modifier::lt, Relation::less, false, false},  {Modifier::ge, Relation::less, false, true},
    {Modifier::gt, Relation::less, true, false},   {Modifier::le, Relation::less, true, true},
    {Modifier::lo, Relation::less, false, false},  {Modifier::hs, Relation::less, false, true},
    {Modifier::hi, Relation::less, true, false},   {Modifier::ls, Relation::less, true, true},
};

constexpr Comparison float_comparisons[] = {
    {Modifier::eq, Relation::equal, false, false},
    {Modifier::neu, Relation::equal, false, true},
    {Modifier::lt, Relation::less, false, false},
    {Modifier::geu, Relation::less, false, true},
    {Modifier::gt, Relation::less, true, false},
    {Modifier::leu, Relation::less, true, true},
    {Modifier::le, Relation::less_or_equal, false, false},
    {Modifier::gtu, Relation::less_or_equal, false, true},
    {Modifier::ge, Relation::less_or_equal, true, false},
    {Modifier::ltu, Relation::less_or_equal, true, true},
    {Modifier::ne, Relation::less_or_greater, false, false},
    {Modifier::equ, Relation::less_or_greater, false, true},
    {Modifier::num, Relation::ordered, false, false},
    {Modifier::nan, Relation::ordered, false, true},
};

const Comparison* take_comparison(Binding& binding) {
  std::span<const Comparison> choices = integer_comparisons;
  if (is_float(binding.instruction.last_type())) {
    choices = float_comparisons;
  }
  for (const auto& choice : choices) {
    if (binding.take(choice.modifier)) {
      return &choice;
    }
  }
  return nullptr;
}

Output output_of(const ptx::Instruction& instruction) {
  if (instruction.opcode == Opcode::setp) {
    const bool has_two = instruction.operands[0].form == ptx::Operand::Form::pair;
    return has_two ? Output::two_predicates : Output::predicate;
  }
  const auto result = instruction.types[0];
  if (!is_float(result)) {
    return Output::ones;
  }
  if (element_bits(result) == 32) {
    return Output::f32;
  }
  return format_of(result) == f16_format ? Output::f16 : Output::bf16;
}

comparison::Form take_comparison_form(Binding& binding, const Comparison& chosen) {
  const auto type = binding.instruction.last_type();
  const auto combine = binding.take_one<Combine>({{Modifier::bit_and, Combine::bit_and},
                                                  {Modifier::bit_or, Combine::bit_or},
                                                  {Modifier::bit_xor, Combine::bit_xor}});
  comparison::Form form{.relation = chosen.relation,
                        .invert = chosen.invert,
                        .combine = combine.value_or(Combine::none),
                        .output = output_of(binding.instruction),
                        .ftz = binding.take(Modifier::ftz),
                        .pair = is_pair(type)};
  if (is_float(type)) {
    form.format = format_of(type);
  }
  return form;
}

// Null for a type that cannot be compared.
Run comparison_run(Type type, const comparison::Form& form) {
  if (is_float(type)) {
    return comparison::float_run(form.relation, form.format, form.ftz);
  }
  if (is_pair(type)) {
    return nullptr;
  }
  return comparison::integer_run(form.relation, element_bits(type), is_signed(type));
}

// setp names the type of its sources, and set that of its result too.
bool has_comparison_types(const ptx::Instruction& instruction) {
  if (instruction.opcode == Opcode::setp) {
    return instruction.type_count == 1;
  }
  return instruction.type_count == 2 && element_bits(instruction.types[0]) <= 32;
}

}  // namespace

Bound bind_comparison(Binding& binding) {
  auto plain = binding.instruction;
  const auto* chosen = take_comparison(binding);
  if (chosen == nullptr || !has_comparison_types(plain) || plain.operands.empty()) {
    return std::nullopt;
  }
  const auto form = take_comparison_form(binding, *chosen);
  auto& results = plain.operands[0];
  if (form.output == Output::two_predicates) {
    results.form = ptx::Operand::Form::single;
  }
  const auto source = operand_type(plain.last_type());
  std::vector types{Type::pred, source, source};
  if (plain.opcode == Opcode::set) {
    types[0] = operand_type(plain.types[0]);
  }
  if (form.combine != Combine::none) {
    types.push_back(Type::pred);
  }
  const Run run = comparison_run(plain.last_type(), form);
  auto operation =
      Binding{plain, binding.operands, binding.untaken}.bind(run, types, to_detail(form));
  if (!operation || run == nullptr) {
    return std::nullopt;
  }
  if (chosen->swap) {
    std::swap(operation->slots[1], operation->slots[2]);
  }
  if (form.output == Output::two_predicates) {
    operation->slots[comparison::second_result_slot] =
        binding.operands.destination(results.terms[1], Type::pred);
  }
  return operation;
}

}  // namespace twinptx::emulator::operations
