// Arithmetic on pairs of f16 and bf16.

#include "emulator/semantics/half.h"

#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

constexpr U32 both_halves = 0x10001;
constexpr U32 half_signs = 0x8000 * both_halves;

struct Swizzle {
  U8 upper_from = 16;  // the bit at which each half starts in the register
  U8 lower_from = 0;
  bool absolute = false;
  U32 flipped = 0;
};

U32 swizzled(U32 pair, const Swizzle& swizzle) {
  const U32 halves = pair >> swizzle.upper_from << 16 | (pair >> swizzle.lower_from & 0xffff);
  return (halves & ~(U32{swizzle.absolute} * half_signs)) ^ swizzle.flipped;
}

// The suffix names the upper half first.
Swizzle swizzle_of(const Input& input) {
  Swizzle swizzle{.absolute = input.absolute, .flipped = input.negated ? half_signs : 0};
  if (input.suffix == "H0_H0") {
    swizzle.upper_from = 0;
  } else if (input.suffix == "H1_H1") {
    swizzle.lower_from = 16;
  } else if (input.suffix == "H0_NH1") {
    swizzle = {0, 16, swizzle.absolute, swizzle.flipped ^ 0x8000};
  } else if (!input.suffix.empty() || input.inverted) {
    throw unknown_form();
  }
  return swizzle;
}

// .MMA only says which pipe does the work.
HalfForm take_half_form(Decoder& decoder, HalfForm::Kind kind) {
  decoder.ignore({"MMA"});
  return {.kind = kind,
          .format = decoder.take("BF16_V2") ? bf16_format : f16_format,
          .pair = true,
          .ftz = decoder.take("FTZ"),
          .sat = decoder.take("SAT"),
          .relu = decoder.take("RELU"),
          .skips_fill = decoder.take("OOB")};
}

Immediate type_of(const HalfForm& form) {
  return form.format == bf16_format ? Immediate::bf16 : Immediate::f16;
}

// A sum has a factor of 1, and a product an addend of -0.
void emit_half_fma(Decoder& decoder, const HalfForm& form, const std::array<Slot, 6>& slots) {
  auto& frame = decoder.frame();
  const auto a = frame.value_of(slots[1]);
  const auto b = frame.value_of(slots[2]);
  const auto c = frame.value_of(slots[3]);
  if (a && b && c) {  // ptxas loads constants so, where the other pipes are busy
    decoder.emit_copy(slots[0], frame.constant(half_arithmetic(*a, *b, *c, form)));
  } else if (form.ftz || form.sat || form.relu || form.skips_fill) {
    decoder.emit(lane_by_lane<half_arithmetic>, slots, to_detail(form));
  } else {
    const Run run = form.format == bf16_format ? vectorised<plain_halves<true>>()
                                               : vectorised<plain_halves<false>>();
    decoder.emit(run, slots, to_detail(PlainHalfForm{.kept = ~U32{0}}));
  }
}

float widened_sum(U16 a, U16 b) { return canonical(widen_f16(a) + widen_f16(b)); }

// How a half becomes an f32: it is added to -0.
void decode_widening_add(Decoder& decoder) {
  const auto result = decoder.result();
  const auto a = half_source(decoder, Immediate::f16);
  const auto b = half_source(decoder, Immediate::f16);
  if (decoder.frame().value_of(a) == half_signs) {
    decoder.emit(vectorised<widen_f16>(), {result, b});
  } else {
    decoder.emit(vectorised<widened_sum>(), {result, a, b});
  }
  if (decoder.take("SAT")) {
    decoder.emit(vectorised<saturated_to_unit<float>>(), {result, result});
  }
}

U32 half_extreme_by(U32 a, U32 b, bool least, const HalfForm& form) {
  auto chosen = form;
  chosen.kind = least ? HalfForm::Kind::min : HalfForm::Kind::max;
  return half_arithmetic(a, b, 0, chosen);
}

// Both halves get it, rounded toward zero.
U32 narrowed_to_both(float value) {
  return static_cast<U32>(encode(f16_format, value, Rounding::toward_zero)) * both_halves;
}

Slot swizzled_source(Decoder& decoder, Input input) {
  if (input.suffix == "F32") {
    input.suffix = "";
    input.slot = decoder.compute(lane_by_lane<narrowed_to_both>, {input.slot});
  }
  if (input.is_plain()) {
    return input.slot;
  }
  const auto swizzle = swizzle_of(input);
  if (const auto value = decoder.frame().value_of(input.slot)) {
    return decoder.frame().constant(swizzled(*value, swizzle));
  }
  return decoder.compute(vectorised<swizzled>(), {input.slot}, to_detail(swizzle));
}

}  // namespace

Slot half_source(Decoder& decoder, Immediate type) {
  return swizzled_source(decoder, decoder.input(type));
}

void decode_half_add(Decoder& decoder) {
  if (decoder.take("F32")) {
    decode_widening_add(decoder);
    return;
  }
  const auto form = take_half_form(decoder, HalfForm::Kind::fma);
  const auto one = decoder.frame().constant(encode(form.format, 1) * both_halves);
  emit_half_fma(decoder, form,
                {decoder.result(), half_source(decoder, type_of(form)), one,
                 half_source(decoder, type_of(form))});
}

void decode_half_multiply(Decoder& decoder) {
  const auto form = take_half_form(decoder, HalfForm::Kind::fma);
  emit_half_fma(decoder, form,
                {decoder.result(), half_source(decoder, type_of(form)),
                 half_source(decoder, type_of(form)), decoder.frame().constant(half_signs)});
}

void decode_half_fma(Decoder& decoder) {
  const auto form = take_half_form(decoder, HalfForm::Kind::fma);
  const auto type = type_of(form);
  emit_half_fma(decoder, form,
                {decoder.result(), half_source(decoder, type), half_source(decoder, type),
                 half_source(decoder, type)});
}

// .XORSIGN takes the signs from before `| |` was applied.
void decode_half_extreme(Decoder& decoder) {
  auto form = take_half_form(decoder, HalfForm::Kind::min);
  form.keep_nan = decoder.take("NAN");
  form.xorsign = decoder.take("XORSIGN");
  const auto read = [&] {
    auto input = decoder.input(type_of(form));
    if (form.xorsign && !std::exchange(input.absolute, false)) {
      throw unknown_form();
    }
    return swizzled_source(decoder, input);
  };
  decoder.emit(lane_by_lane<half_extreme_by>,
               {decoder.result(), read(), read(), decoder.predicate()}, to_detail(form));
}

}  // namespace twinptx::emulator::machine_code
