// Conversions between numbers. The type of the result comes first, and a type that is left out has
// 32 bits and a sign.

#include "emulator/semantics/conversion.h"

#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/half.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

using conversion::Number;

std::optional<Number> take_float_type(Decoder& decoder) {
  constexpr Format formats[] = {f16_format,  bf16_format, f32_format, f64_format,
                                tf32_format, e4m3_format, e5m2_format};
  if (const auto type =
          decoder.take_one_of({"F16", "BF16", "F32", "F64", "TF32", "E4M3", "E5M2"})) {
    return Number(formats[*type]);
  }
  return std::nullopt;
}

Number take_float_type_or_single(Decoder& decoder) {
  return take_float_type(decoder).value_or(Number(f32_format));
}

Number take_integer_type(Decoder& decoder) {
  constexpr unsigned widths[] = {32, 64, 16, 8, 4, 2};
  const auto type = decoder
                        .take_one_of({"S32", "U32", "S64", "U64", "S16", "U16", "S8", "U8", "S4",
                                      "U4", "S2", "U2"})
                        .value_or(0);
  return {widths[type / 2], type % 2 == 0};
}

Rounding take_integer_rounding(Decoder& decoder) {
  constexpr Rounding modes[] = {Rounding::nearest_even, Rounding::toward_zero, Rounding::down,
                                Rounding::up};
  return modes[decoder.take_one_of({"ROUND", "TRUNC", "FLOOR", "CEIL"}).value_or(0)];
}

Slot number_source(Decoder& decoder, Number type) {
  const unsigned rows = type.bits() == 64 ? 2 : 1;
  if (!type.is_float()) {
    const auto input = selected_part(decoder, decoder.input(Immediate::integer, rows));
    if (!input.is_plain()) {
      throw unknown_form();
    }
    return input.slot;
  }
  if (type.bits() <= 16) {
    return signed_source(decoder, selected_part(decoder, decoder.input()), Immediate::f16);
  }
  const auto immediate = rows == 2 ? Immediate::f64 : Immediate::f32;
  return signed_source(decoder, decoder.input(immediate, rows), immediate);
}

U64 bits_in(U32 word) { return word; }

U64 bits_in(Pair<U64> pair) { return pair.value; }

template <class From>
U32 convert_to_word(From from, const conversion::Form& form) {
  return static_cast<U32>(conversion::convert(bits_in(from), form));
}

template <class From>
Pair<U64> convert_to_pair(From from, const conversion::Form& form) {
  return {conversion::convert(bits_in(from), form)};
}

// An integer division starts with this.
template <class From>
float rounded_up(From from) {
  const auto nearest = static_cast<float>(from);
  const S32 step = nearest < 0 ? -1 : 1;
  const S32 is_below = static_cast<double>(nearest) < static_cast<double>(from);
  return std::bit_cast<float>(std::bit_cast<S32>(nearest) + is_below * step);
}

// It ends with this. A subnormal becomes 0 with or without .FTZ.
U32 truncated_to_unsigned(float from) {
  constexpr float largest = 0x1.fffffep31F;
  const float positive = from > 0 ? from : 0;
  const float clamped = positive < largest ? positive : largest;
  const U32 is_large = in_all_lanes(clamped >= 0x1p31F);
  const float rest = clamped - std::bit_cast<float>(bits_of(0x1p31F) & is_large);
  return (static_cast<U32>(static_cast<S32>(rest)) + (is_large << 31)) |
         in_all_lanes(from > largest);
}

template <class From>
Pair<double> widened_to_double(From from) {
  return {static_cast<double>(from)};
}

float narrowed_double(Pair<double> from) { return static_cast<float>(from.value); }

bool is_word(Number type) { return !type.is_float() && type.bits() == 32; }

Run quick_run_from_word(const conversion::Form& form) {
  const bool is_signed = form.from.is_signed();
  if (form.to.format() == f64_format && is_signed) {
    return vectorised_words<widened_to_double<S32>>();
  }
  if (form.to.format() == f32_format && form.rounding == Rounding::nearest_even) {
    return is_signed ? vectorised<conversion::cast<float, S32>>()
                     : vectorised<conversion::cast<float, U32>>();
  }
  if (form.to.format() == f32_format && form.rounding == Rounding::up) {
    return is_signed ? vectorised<rounded_up<S32>>() : vectorised<rounded_up<U32>>();
  }
  return nullptr;
}

Run quick_run_from_single(const conversion::Form& form) {
  const bool is_nearest = form.rounding == Rounding::nearest_even;
  if (is_word(form.to) && form.rounding == Rounding::toward_zero) {
    return form.to.is_signed() ? lane_by_lane<conversion::truncated<S32, float>>
                               : vectorised<truncated_to_unsigned>();
  }
  if (is_word(form.to) && is_nearest && form.to.is_signed()) {
    return lane_by_lane<conversion::nearest<float>>;
  }
  if (form.to.format() == f32_format && form.integral && is_nearest) {
    return vectorised<conversion::whole_nearest>();
  }
  if (form.to.format() == f64_format && !form.ftz) {
    return vectorised_words<widened_to_double<float>>();
  }
  return nullptr;
}

// For the few forms that ordinary code is full of. Null for the others.
Run quick_run(const conversion::Form& form) {
  if (form.sat) {
    return nullptr;
  }
  if (is_word(form.from)) {
    return quick_run_from_word(form);
  }
  if (form.from.format() == f32_format) {
    return quick_run_from_single(form);
  }
  if (form.from.format() == f64_format && form.to.format() == f32_format && !form.ftz &&
      form.rounding == Rounding::nearest_even) {
    return vectorised_words<narrowed_double>();
  }
  return nullptr;
}

void emit_conversion(Decoder& decoder, const conversion::Form& form) {
  constexpr Run runs[2][2] = {
      {word_by_word<convert_to_word<U32>>, word_by_word<convert_to_word<Pair<U64>>>},
      {word_by_word<convert_to_pair<U32>>, word_by_word<convert_to_pair<Pair<U64>>>}};
  const bool gives_pair = form.to.bits() == 64;
  Run run = quick_run(form);
  if (run == nullptr) {
    run = runs[gives_pair][form.from.bits() == 64];
  }
  decoder.emit(run, {decoder.result(gives_pair ? 2 : 1), number_source(decoder, form.from)},
               to_detail(form));
}

// Two results of 8 bits or fewer, below the lower half of c.
U32 merged_below(U32 pair, U32 c) { return c << 16 | (pair & 0xffff); }

U32 two_bytes(U32 upper, U32 lower, const conversion::Form& form) {
  return (convert_to_word(upper, form) & 0xff) << 8 | (convert_to_word(lower, form) & 0xff);
}

Run run_for_two_singles(const conversion::Form& form) {
  if (form.rounding != Rounding::nearest_even || form.relu || form.satfinite ||
      form.to.bits() != 16) {
    return lane_by_lane<conversion::two>;
  }
  if (form.to.format() == bf16_format) {
    return vectorised<conversion::narrow_two<narrow_to_bf16>>();
  }
  return vectorised<conversion::narrow_two<narrow_to_f16>>();
}

}  // namespace

Input selected_part(Decoder& decoder, Input input) {
  constexpr std::pair<std::string_view, U32> parts[] = {{"B0", 0},  {"B1", 8}, {"B2", 16},
                                                        {"B3", 24}, {"H0", 0}, {"H1", 16}};
  for (const auto& [suffix, shift] : parts) {
    if (input.suffix == suffix) {
      input.suffix = "";
      input.slot = decoder.compute(vectorised<movement::part_of<U32, U32>>(), {input.slot},
                                   to_detail(words::Shift{shift}));
    }
  }
  return input;
}

void decode_integer_to_float(Decoder& decoder) {
  emit_conversion(decoder, {.to = take_float_type_or_single(decoder),
                            .from = take_integer_type(decoder),
                            .rounding = take_rounding(decoder)});
}

// .NTZ makes a NaN 0, and ptxas leaves it out only where 64 bits take part.
void decode_float_to_integer(Decoder& decoder) {
  const conversion::Form form{.to = take_integer_type(decoder),
                              .from = take_float_type_or_single(decoder),
                              .rounding = take_integer_rounding(decoder),
                              .integral = true,
                              .ftz = decoder.take("FTZ")};
  if (decoder.take("NTZ") == (form.to.bits() == 64 || form.from.bits() == 64)) {
    throw unknown_form();
  }
  emit_conversion(decoder, form);
}

void decode_float_to_float(Decoder& decoder) {
  emit_conversion(decoder, {.to = take_float_type_or_single(decoder),
                            .from = take_float_type_or_single(decoder),
                            .rounding = take_rounding(decoder),
                            .ftz = decoder.take("FTZ")});
}

void decode_round(Decoder& decoder) {
  const auto type = take_float_type_or_single(decoder);
  emit_conversion(decoder, {.to = type,
                            .from = type,
                            .rounding = take_integer_rounding(decoder),
                            .integral = true,
                            .ftz = decoder.take("FTZ")});
}

void decode_integer_to_integer(Decoder& decoder) {
  emit_conversion(decoder, {.to = take_integer_type(decoder),
                            .from = take_integer_type(decoder),
                            .sat = decoder.take("SAT")});
}

// A suffix of the last operand says how many of its bits are kept, which the type says too.
void decode_pack_integers(Decoder& decoder) {
  const conversion::Form form{.to = take_integer_type(decoder), .from = take_integer_type(decoder)};
  decoder.require_one_of({"SAT"});
  const std::array slots{decoder.result(), decoder.source(), decoder.source()};
  auto rest = decoder.input();
  if (rest.suffix == std::to_string(32 - 2 * form.to.bits())) {
    rest.suffix = "";
  }
  if (!rest.is_plain() || form.to.bits() > 16) {
    throw unknown_form();
  }
  decoder.emit(lane_by_lane<conversion::pack>, {slots[0], slots[1], slots[2], rest.slot},
               to_detail(form));
}

void decode_pack_floats_as_integers(Decoder& decoder) {
  const conversion::Form form{.to = take_integer_type(decoder),
                              .from = take_float_type_or_single(decoder),
                              .rounding = take_integer_rounding(decoder),
                              .integral = true};
  decoder.require_one_of({"NTZ"});
  if (form.to.bits() != 8 || form.from.format() != f32_format) {
    throw unknown_form();
  }
  const auto result = decoder.result();
  const auto bytes = decoder.compute(
      lane_by_lane<two_bytes>,
      {number_source(decoder, form.from), number_source(decoder, form.from)}, to_detail(form));
  decoder.emit(lane_by_lane<merged_below>, {result, bytes, decoder.source()});
}

// Before sm_89, F16 and F32 are left out.
void decode_pack_floats(Decoder& decoder) {
  const conversion::Form form{.to = take_float_type(decoder).value_or(Number(f16_format)),
                              .from = take_float_type_or_single(decoder),
                              .rounding = take_rounding(decoder),
                              .relu = decoder.take("RELU"),
                              .satfinite = decoder.take("SATFINITE")};
  enum Layout : U8 { two, two_above_c, pair, pair_above_c, one_above_c, one };
  const auto layout = decoder.require_one_of(
      {"PACK_AB", "PACK_AB_MERGE_C", "UNPACK_B", "UNPACK_B_MERGE_C", "MERGE_C", "PACK_B"});
  if (form.to.bits() > 32 || form.from.bits() > 32) {
    throw unknown_form();
  }
  const auto result = decoder.result();
  const bool merges = layout == two_above_c || layout == pair_above_c || layout == one_above_c;
  const auto packed = merges ? decoder.frame().temporary() : result;
  if (layout == two || layout == two_above_c) {
    decoder.emit(run_for_two_singles(form),
                 {packed, number_source(decoder, form.from), number_source(decoder, form.from)},
                 to_detail(form));
  } else if (layout == pair || layout == pair_above_c) {
    decoder.emit(lane_by_lane<conversion::pair>,
                 {packed, number_source(decoder, Number(32, false))}, to_detail(form));
  } else {
    decoder.emit(word_by_word<convert_to_word<U32>>, {packed, number_source(decoder, form.from)},
                 to_detail(form));
  }
  if (merges) {
    decoder.emit(lane_by_lane<merged_below>,
                 {result, packed, number_source(decoder, Number(32, false))});
  }
}

}  // namespace twinptx::emulator::machine_code
