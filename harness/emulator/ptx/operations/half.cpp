// Binds f16 and bf16 arithmetic, and gives its plain forms a loop that vectorises.
#include "emulator/semantics/half.h"

#include <algorithm>

#include "emulator/ptx/operations/binding.h"
#include "emulator/semantics/float_bits.h"

namespace twinptx::emulator::semantics {
namespace {

// What contract makes of mul and add.
U32 half_fma_negating(U32 a, U32 b, U32 c, U32 signs, const HalfForm& form) {
  constexpr U32 both_signs = 0x80008000;
  return half_arithmetic(a ^ (signs & 1) * both_signs, b, c ^ (signs >> 1) * both_signs, form);
}

// The same as half_element for an fma with no modifier, without branches. The product is exact in
// Wide, and the sum is rounded to an odd f32.
template <class Wide>
[[gnu::always_inline]] inline U32 plain_fma(float a, float b, float c) {
  const Wide product = Wide{a} * b;
  const Wide sum = product + c;
  const Wide from_c = sum - product;
  const auto rounded = static_cast<float>(sum);
  const Wide rest = (sum - rounded) + ((product - (sum - from_c)) + (c - from_c));
  const Wide direction = rest * sum;
  return (bits_of(rounded) - U32{direction < 0}) | U32{std::abs(direction) > 0};
}

struct PlainForm {
  U16 product_sign = 0;
  U16 addend_sign = 0;
  U32 kept = 0;  // the bits of the result: one half, or both
};

template <bool brain>
U32 plain_halves(U32 a, U32 b, U32 c, const PlainForm& form) {
  const auto element = [&](unsigned shift) {
    const auto read = [&](U32 pair, U32 sign) {
      const auto bits = static_cast<U16>(pair >> shift ^ sign);
      return brain ? std::bit_cast<float>(widen_bf16(bits)) : widen_f16(bits);
    };
    const U32 sum = plain_fma<std::conditional_t<brain, double, float>>(
        read(a, form.product_sign), read(b, 0), read(c, form.addend_sign));
    return (brain ? narrow_to_bf16(sum) : narrow_to_f16(sum)) << shift;
  };
  return (element(0) | element(16)) & form.kept;
}

// add, sub and mul become an fma with a factor of 1 or an addend of -0.
void use_plain_loop(Operation& operation, Operands& operands, const HalfForm& form, U64 signs) {
  using enum HalfForm::Kind;
  if (form.kind > fma || form.ftz || form.sat || form.relu) {
    return;
  }
  const bool brain = form.format == bf16_format;
  auto& slots = operation.slots;
  if (form.kind == mul) {
    slots[3] = operands.constant(0x80008000, ".b32");
  } else if (form.kind != fma) {
    slots[3] = std::exchange(slots[2], operands.constant(brain ? 0x3f803f80 : 0x3c003c00, ".b32"));
  }
  const auto sign = [](bool negated) { return static_cast<U16>(negated ? 0x8000 : 0); };
  operation.run = brain ? vectorised<plain_halves<true>>() : vectorised<plain_halves<false>>();
  operation.detail =
      to_detail(PlainForm{sign((signs & 1) != 0), sign((signs & 2) != 0 || form.kind == sub),
                          form.pair ? ~U32{0} : 0xffff});
}

}  // namespace

Bound bind_half(Binding& binding) {
  struct Row {
    std::string_view name;
    HalfForm::Kind kind;
    std::size_t operands;
  };
  using enum HalfForm::Kind;
  static constexpr Row rows[] = {
      {"add", add, 3}, {"sub", sub, 3}, {"mul", mul, 3}, {"fma", fma, 4},   {"neg", neg, 2},
      {"abs", abs, 2}, {"min", min, 3}, {"max", max, 3}, {"tanh", tanh, 2}, {"ex2", ex2, 2}};
  auto& opcode = binding.opcode;
  const auto* const row = std::ranges::find(rows, opcode.base, &Row::name);
  if (row == std::end(rows)) {
    return std::nullopt;
  }
  opcode.take(row->kind == tanh || row->kind == ex2 ? ".approx" : ".rn");
  const auto type = opcode.types[0];
  const HalfForm form{.kind = row->kind,
                      .format = format_of(type),
                      .pair = type.count == 2,
                      .ftz = opcode.take(".ftz"),
                      .sat = opcode.take(".sat"),
                      .relu = opcode.take(".relu"),
                      .keep_nan = opcode.take(".NaN"),
                      .xorsign = opcode.take(".xorsign") && opcode.take(".abs")};
  const auto half = type.carrier();
  const bool negating = opcode.take(".negating");
  auto operation =
      negating
          ? binding.bind(lane_by_lane<half_fma_negating>,
                         std::array<std::string_view, 5>{half, half, half, half, ".b32"},
                         to_detail(form))
          : binding.bind_alike(lane_by_lane<half_arithmetic>, row->operands, half, to_detail(form));
  if (operation) {
    std::fill(operation->slots.begin() + static_cast<int>(row->operands),
              operation->slots.begin() + 4, operation->slots[1]);
    use_plain_loop(*operation, binding.operands, form,
                   negating ? binding.instruction.operands[4].terms[0].value : 0);
  }
  return operation;
}

}  // namespace twinptx::emulator::semantics
