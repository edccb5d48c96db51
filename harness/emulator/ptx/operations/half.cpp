// Binds f16 and bf16 arithmetic, and gives its plain forms a loop that vectorises.
#include "emulator/semantics/half.h"

#include <algorithm>

#include "emulator/ptx/operations/binding.h"

namespace twinptx::emulator::operations {
namespace {

using HalfKind = HalfForm::Kind;

struct HalfRow {
  Opcode opcode;
  HalfKind kind;
  std::size_t operands;
  Modifier implied;  // it may be written, and changes nothing
};

constexpr HalfRow half_rows[] = {
    {Opcode::add, HalfKind::add, 3, Modifier::rn},
    {Opcode::sub, HalfKind::sub, 3, Modifier::rn},
    {Opcode::mul, HalfKind::mul, 3, Modifier::rn},
    {Opcode::fma, HalfKind::fma, 4, Modifier::rn},
    {Opcode::neg, HalfKind::neg, 2, Modifier::rn},
    {Opcode::abs, HalfKind::abs, 2, Modifier::rn},
    {Opcode::min, HalfKind::min, 3, Modifier::rn},
    {Opcode::max, HalfKind::max, 3, Modifier::rn},
    {Opcode::tanh, HalfKind::tanh, 2, Modifier::approx},
    {Opcode::ex2, HalfKind::ex2, 2, Modifier::approx},
};

HalfForm take_half_form(Binding& binding, const HalfRow& row) {
  binding.take(row.implied);
  const auto type = binding.instruction.types[0];
  return {.kind = row.kind,
          .format = format_of(type),
          .pair = is_pair(type),
          .ftz = binding.take(Modifier::ftz),
          .sat = binding.take(Modifier::sat),
          .relu = binding.take(Modifier::relu),
          .keep_nan = binding.take(Modifier::keep_nan),
          .xorsign = binding.take(Modifier::xorsign) && binding.take(Modifier::abs),
          .skips_fill = row.kind == HalfKind::fma && binding.take(Modifier::oob)};
}

bool has_plain_loop(const HalfForm& form) {
  return form.kind <= HalfKind::fma && !form.ftz && !form.sat && !form.relu && !form.skips_fill;
}

// add, sub and mul become an fma with a factor of 1 or an addend of -0.
void use_plain_loop(Operation& operation, Operands& operands, const HalfForm& form, U64 signs) {
  constexpr U16 half_sign = 0x8000;
  constexpr U32 both_halves = 0x10001;
  auto& slots = operation.slots;
  if (form.kind == HalfKind::mul) {
    slots[3] = operands.constant(U64{half_sign} * both_halves, Type::b32);
  } else if (form.kind != HalfKind::fma) {
    slots[3] = slots[2];
    slots[2] = operands.constant(encode(form.format, 1) * both_halves, Type::b32);
  }
  PlainHalfForm plain{.kept = form.pair ? ~U32{0} : 0xffff};
  if ((signs & 1) != 0) {
    plain.product_sign = half_sign;
  }
  if ((signs & 2) != 0 || form.kind == HalfKind::sub) {
    plain.addend_sign = half_sign;
  }
  operation.detail = to_detail(plain);
  if (form.format == bf16_format) {
    operation.run = vectorised<plain_halves<true>>();
  } else {
    operation.run = vectorised<plain_halves<false>>();
  }
}

}  // namespace

Bound bind_half(Binding& binding) {
  const auto& instruction = binding.instruction;
  const auto* const row = std::ranges::find(half_rows, instruction.opcode, &HalfRow::opcode);
  if (row == std::end(half_rows)) {
    return std::nullopt;
  }
  const auto form = take_half_form(binding, *row);
  const auto half = operand_type(instruction.types[0]);
  const bool has_signs = binding.take(Modifier::negating);
  Bound operation;
  if (has_signs) {
    operation = binding.bind(lane_by_lane<half_fma_negating>,
                             std::array{half, half, half, half, Type::b32}, to_detail(form));
  } else {
    operation =
        binding.bind_alike(lane_by_lane<half_arithmetic>, row->operands, half, to_detail(form));
  }
  if (!operation) {
    return std::nullopt;
  }
  // The loops read a, b and c, whatever the instruction has.
  for (auto at = row->operands; at < 4; ++at) {
    operation->slots[at] = operation->slots[1];
  }
  if (has_plain_loop(form)) {
    const U64 signs = has_signs ? instruction.operands[4].terms[0].value : 0;
    use_plain_loop(*operation, binding.operands, form, signs);
  }
  return operation;
}

}  // namespace twinptx::emulator::operations
