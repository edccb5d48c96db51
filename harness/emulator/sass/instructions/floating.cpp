// f32 and f64 arithmetic.

#include "emulator/semantics/floating.h"

#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

// Bit i is for operand i.
struct Signs {
  U32 negated = 0;
  U32 absolute = 0;
};

[[gnu::always_inline]] inline U32 sign_of(U32 bits, unsigned operand) {
  return bits >> operand << 31;
}

float with_sign(float value, const Signs& signs, unsigned operand) {
  return std::bit_cast<float>((bits_of(value) & ~sign_of(signs.absolute, operand)) ^
                              sign_of(signs.negated, operand));
}

// A NaN keeps its sign, which shows only in f64, where it is passed on.
Pair<double> with_sign(Pair<double> pair, const Signs& signs, unsigned operand) {
  const U64 cleared = U64{sign_of(signs.absolute, operand)} << 32;
  const U64 flipped = U64{sign_of(signs.negated, operand)} << 32;
  const auto changed = std::bit_cast<double>((bits_of(pair.value) & ~cleared) ^ flipped);
  return {std::isnan(pair.value) ? pair.value : changed};
}

template <class T>
T signed_value(T value, const Signs& signs) {
  return with_sign(value, signs, 0);
}

template <auto function, class T>
T on_two_signed(T a, T b, const Signs& signs) {
  return function(with_sign(a, signs, 0), with_sign(b, signs, 1));
}

template <auto function, class T>
T on_three_signed(T a, T b, T c, const Signs& signs) {
  return function(with_sign(a, signs, 0), with_sign(b, signs, 1), with_sign(c, signs, 2));
}

template <auto function, class... Doubles>
Pair<double> on_pairs(Pair<Doubles>... operands) {
  return {function(operands.value...)};
}

// An instruction's loops: one that takes its operands as they are, and one for Signs.
struct Loops {
  Run plain;
  Run with_signs;
  std::size_t operands;
};

template <auto function, class T>
Loops loops_for_two() {
  return {vectorised_words<function>(), vectorised_words<on_two_signed<function, T>>(), 2};
}

template <auto function, class T>
Loops loops_for_three() {
  return {vectorised_words<function>(), vectorised_words<on_three_signed<function, T>>(), 3};
}

Loops take_sum_loops(Decoder& decoder) {
  return decoder.take("FTZ") ? loops_for_two<floating::add<float, true>, float>()
                             : loops_for_two<floating::add<float, false>, float>();
}

Loops product_loops(bool ftz) {
  return ftz ? loops_for_two<floating::mul<float, true>, float>()
             : loops_for_two<floating::mul<float, false>, float>();
}

Loops take_fma_loops(Decoder& decoder) {
  return decoder.take("FTZ") ? loops_for_three<floating::fma<float, true>, float>()
                             : loops_for_three<floating::fma<float, false>, float>();
}

Input take_float(Decoder& decoder, Immediate type) {
  const auto input = decoder.input(type, type == Immediate::f64 ? 2 : 1);
  if (input.inverted || !input.suffix.empty()) {
    throw unknown_form();
  }
  return input;
}

Slot single_source(Decoder& decoder) {
  return signed_source(decoder, decoder.input(Immediate::f32), Immediate::f32);
}

void emit_arithmetic(Decoder& decoder, const Loops& loops, Immediate type) {
  const auto rounding = take_rounding(decoder);
  const bool saturates = type == Immediate::f32 && decoder.take("SAT");
  const bool is_usual = rounding == Rounding::nearest_even && !saturates;
  std::array<Slot, 6> slots{decoder.result(type == Immediate::f64 ? 2 : 1)};
  Signs signs;
  for (std::size_t at = 0; at < loops.operands; ++at) {
    const auto input = take_float(decoder, type);
    slots[at + 1] = is_usual ? input.slot : signed_source(decoder, input, type);
    signs.negated |= U32{input.negated} << at;
    signs.absolute |= U32{input.absolute} << at;
  }
  if (!is_usual) {
    const auto directed = saturates ? floating::directed<true> : floating::directed<false>;
    decoder.emit(directed(rounding), slots, to_detail(loops.plain));
  } else if ((signs.negated | signs.absolute) != 0) {
    decoder.emit(loops.with_signs, slots, to_detail(signs));
  } else {
    decoder.emit(loops.plain, slots);
  }
}

// The low float and the high one. An operand that is no pair stands for both.
std::array<Slot, 2> take_singles(Decoder& decoder) {
  const bool is_pair = contains(decoder.peek().suffix, ".F32x2");
  auto low = decoder.input(Immediate::f32, is_pair ? 2 : 1);
  const auto suffix = std::exchange(low.suffix, {});
  auto high = low;
  if (suffix == "F32x2.HI_LO") {
    high.slot += next_row;
  } else if (suffix == "F32x2.LO_HI") {
    low.slot += next_row;
  } else if (!suffix.empty() && suffix != "F32") {
    throw unknown_form();
  }
  return {signed_source(decoder, low, Immediate::f32),
          signed_source(decoder, high, Immediate::f32)};
}

void emit_paired_arithmetic(Decoder& decoder, const Loops& loops) {
  const auto directed = floating::directed<false>(take_rounding(decoder));
  const auto result = decoder.result(2);
  const auto pair = decoder.frame().temporary(2);
  std::array<Slot, 6> low{pair};
  std::array<Slot, 6> high{pair + next_row};
  for (std::size_t at = 1; at <= loops.operands; ++at) {
    std::tie(low[at], high[at]) = std::tuple_cat(take_singles(decoder));
  }
  decoder.emit(directed, low, to_detail(loops.plain));
  decoder.emit(directed, high, to_detail(loops.plain));
  decoder.emit_copy(result, pair, 2);
}

struct ScaledForm {
  S8 exponent = 0;
  Rounding rounding = Rounding::nearest_even;
  bool ftz = false;
  bool saturates = false;
};

// A product times a power of two, with one rounding. It is exact in a double.
U32 scaled_product(U32 a, U32 b, const ScaledForm& form) {
  const double product = decode_operand(f32_format, a, form.ftz) *
                         decode_operand(f32_format, b, form.ftz) * std::ldexp(1.0, form.exponent);
  const double value = form.saturates ? saturated_to_unit(product) : product;
  if (form.ftz) {
    return static_cast<U32>(encode_flushing(f32_format, value, form.rounding));
  }
  return static_cast<U32>(encode(f32_format, value, form.rounding));
}

// The product of a sine's angle and 1 / 2pi, without a change of the host's rounding mode.
template <bool ftz>
float multiply_toward_zero(float a, float b) {
  const double exact = double{flushed<ftz>(a)} * flushed<ftz>(b);
  const auto nearest = static_cast<float>(exact);
  const U32 overshoots = std::abs(double{nearest}) > std::abs(exact);
  return canonical(flushed<ftz>(std::bit_cast<float>(bits_of(nearest) - overshoots)));
}

template <bool ftz, bool keeps_nan>
float extreme_by(float a, float b, bool least) {
  const auto minimum = floating::extreme<float, ftz, false, keeps_nan>(a, b);
  const auto maximum = floating::extreme<float, ftz, true, keeps_nan>(a, b);
  return least ? minimum : maximum;
}

float with_xor_of_signs(float value, U32 a, U32 b) {
  return canonical(
      std::bit_cast<float>((bits_of(value) & ~sign_bit<float>) | ((a ^ b) & sign_bit<float>)));
}

Run take_extreme_run(Decoder& decoder) {
  const bool ftz = decoder.take("FTZ");
  if (decoder.take("NAN")) {
    return ftz ? lane_by_lane<extreme_by<true, true>> : lane_by_lane<extreme_by<false, true>>;
  }
  return ftz ? vectorised<extreme_by<true, false>>() : vectorised<extreme_by<false, false>>();
}

// Whether the quick sequence for a / b might lose bits at either end of the exponent's range. Both
// of a division's paths give the same result where both are valid.
Flagged<U32> needs_slow_division(U32 a, U32 b) {
  const S32 above = static_cast<S32>(a >> 23 & 0xff) - 127;
  const S32 below = static_cast<S32>(b >> 23 & 0xff) - 127;
  const int extreme = int{above <= -103} | int{above >= 128} | int{below <= -126} |
                      int{below >= 125} | int{above - below <= -125} | int{above - below >= 127};
  return {0, extreme != 0};
}

}  // namespace

Rounding take_rounding(Decoder& decoder) {
  constexpr Rounding modes[] = {Rounding::nearest_even, Rounding::toward_zero, Rounding::down,
                                Rounding::up};
  return modes[decoder.take_one_of({"RN", "RZ", "RM", "RP"}).value_or(0)];
}

Slot signed_source(Decoder& decoder, const Input& input, Immediate type) {
  if (input.inverted || !input.suffix.empty()) {
    throw unknown_form();
  }
  if (input.is_plain()) {
    return input.slot;
  }
  const auto signs = to_detail(Signs{input.negated, input.absolute});
  if (type == Immediate::f64) {
    const auto pair = decoder.frame().temporary(2);
    decoder.emit(vectorised_words<signed_value<Pair<double>>>(), {pair, input.slot}, signs);
    return pair;
  }
  if (type == Immediate::f16 || type == Immediate::bf16) {
    auto& frame = decoder.frame();
    constexpr U32 cleared_and_flipped = 0x6a;  // (a & b) ^ c
    return decoder.compute(vectorised<words::any_logic>(),
                           {input.slot, frame.constant(input.absolute ? 0x7fff : 0xffff),
                            frame.constant(input.negated ? 0x8000 : 0)},
                           to_detail(words::TruthTable{cleared_and_flipped}));
  }
  return decoder.compute(vectorised_words<signed_value<float>>(), {input.slot}, signs);
}

void decode_single_add(Decoder& decoder) {
  emit_arithmetic(decoder, take_sum_loops(decoder), Immediate::f32);
}

void decode_paired_add(Decoder& decoder) {
  emit_paired_arithmetic(decoder, take_sum_loops(decoder));
}

void decode_paired_multiply(Decoder& decoder) {
  emit_paired_arithmetic(decoder, product_loops(decoder.take("FTZ")));
}

void decode_paired_fma(Decoder& decoder) {
  emit_paired_arithmetic(decoder, take_fma_loops(decoder));
}

void decode_single_multiply(Decoder& decoder) {
  const bool ftz = decoder.take("FTZ");
  if (const auto scale = decoder.take_one_of({"D8", "D4", "D2", "M2", "M4", "M8"})) {
    constexpr S8 exponents[] = {-3, -2, -1, 1, 2, 3};
    const ScaledForm form{exponents[*scale], take_rounding(decoder), ftz, decoder.take("SAT")};
    decoder.emit(lane_by_lane<scaled_product>,
                 {decoder.result(), single_source(decoder), single_source(decoder)},
                 to_detail(form));
  } else if (!decoder.instruction().spelling.ends_with(".SAT") && decoder.take("RZ")) {
    decoder.emit(
        ftz ? vectorised<multiply_toward_zero<true>>() : vectorised<multiply_toward_zero<false>>(),
        {decoder.result(), single_source(decoder), single_source(decoder)});
  } else {
    emit_arithmetic(decoder, product_loops(ftz), Immediate::f32);
  }
}

void decode_single_fma(Decoder& decoder) {
  emit_arithmetic(decoder, take_fma_loops(decoder), Immediate::f32);
}

void decode_double_add(Decoder& decoder) {
  emit_arithmetic(
      decoder,
      loops_for_two<on_pairs<floating::add<double, false>, double, double>, Pair<double>>(),
      Immediate::f64);
}

void decode_double_multiply(Decoder& decoder) {
  emit_arithmetic(
      decoder,
      loops_for_two<on_pairs<floating::mul<double, false>, double, double>, Pair<double>>(),
      Immediate::f64);
}

void decode_double_fma(Decoder& decoder) {
  emit_arithmetic(decoder,
                  loops_for_three<on_pairs<floating::fma<double, false>, double, double, double>,
                                  Pair<double>>(),
                  Immediate::f64);
}

// .XORSIGN takes the signs from before `| |` was applied.
void decode_single_extreme(Decoder& decoder) {
  const Run run = take_extreme_run(decoder);
  const auto result = decoder.result();
  const auto a = take_float(decoder, Immediate::f32);
  const auto b = take_float(decoder, Immediate::f32);
  const std::array<Slot, 5> sources{signed_source(decoder, a, Immediate::f32),
                                    signed_source(decoder, b, Immediate::f32), decoder.predicate()};
  if (!decoder.take("XORSIGN")) {
    decoder.emit(run, {result, sources[0], sources[1], sources[2]});
  } else if (a.negated || b.negated) {
    throw unknown_form();
  } else {
    decoder.emit(lane_by_lane<with_xor_of_signs>,
                 {result, decoder.compute(run, sources), a.slot, b.slot});
  }
}

void decode_single_extreme_of_three(Decoder& decoder) {
  const Run run = take_extreme_run(decoder);
  const auto result = decoder.result();
  const std::array sources{single_source(decoder), single_source(decoder), single_source(decoder)};
  const auto least = decoder.predicate();
  decoder.emit(run,
               {result, decoder.compute(run, {sources[0], sources[1], least}), sources[2], least});
}

void decode_single_select(Decoder& decoder) {
  decoder.emit(vectorised<movement::select<U32>>(), {decoder.result(), single_source(decoder),
                                                     single_source(decoder), decoder.predicate()});
}

void decode_division_check(Decoder& decoder) {
  const auto is_slow = decoder.predicate_result();
  decoder.emit(vectorised_words<needs_slow_division>(),
               {decoder.frame().temporary(), take_float(decoder, Immediate::f32).slot,
                take_float(decoder, Immediate::f32).slot, 0, 0, is_slow});
}

}  // namespace twinptx::emulator::machine_code
