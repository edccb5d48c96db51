// The comparisons, which set predicates or a number.

#include "emulator/semantics/comparison.h"

#include "emulator/core/simd.h"
#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/floating.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

using comparison::Combine;
using comparison::Output;
using comparison::Relation;

struct Test {
  Relation relation;
  bool swaps;
  bool inverts;
};

Test take_integer_test(Decoder& decoder) {
  constexpr Test tests[] = {{Relation::equal, false, false}, {Relation::equal, false, true},
                            {Relation::less, false, false},  {Relation::less, true, false},
                            {Relation::less, false, true},   {Relation::less, true, true}};
  return tests[decoder.require_one_of({"EQ", "NE", "LT", "GT", "GE", "LE"})];
}

// The second seven are the opposites of the first, and so hold for a NaN.
Test take_float_test(Decoder& decoder) {
  constexpr Test tests[] = {
      {Relation::equal, false, false},         {Relation::less_or_greater, false, false},
      {Relation::less, false, false},          {Relation::less, true, false},
      {Relation::less_or_equal, false, false}, {Relation::less_or_equal, true, false},
      {Relation::ordered, false, false}};
  const auto choice = decoder.require_one_of(
      {"EQ", "NE", "LT", "GT", "LE", "GE", "NUM", "NEU", "EQU", "GEU", "LEU", "GTU", "LTU", "NAN"});
  auto test = tests[choice % std::size(tests)];
  test.inverts = choice >= std::size(tests);
  return test;
}

// Slots as comparison.h has them.
struct Comparison {
  std::array<Slot, 6> slots{};
  comparison::Form form;
};

Comparison take_predicate_results(Decoder& decoder) {
  Comparison made;
  made.slots[0] = decoder.predicate_result();
  made.slots[comparison::second_result_slot] = decoder.predicate_result();
  if (made.slots[comparison::second_result_slot] != unused_predicate) {
    made.form.output = Output::two_predicates;
  }
  return made;
}

// The predicate with which the outcome is combined follows the two operands.
void take_test(Decoder& decoder, Comparison& made, const Test& test, Slot a, Slot b) {
  constexpr Combine combinations[] = {Combine::bit_and, Combine::bit_or, Combine::bit_xor};
  made.slots[1] = test.swaps ? b : a;
  made.slots[2] = test.swaps ? a : b;
  made.slots[comparison::c_slot] = decoder.predicate();
  made.form.relation = test.relation;
  made.form.invert = test.inverts;
  made.form.combine = combinations[decoder.require_one_of({"AND", "OR", "XOR"})];
  if (made.form.combine == Combine::bit_and && made.slots[comparison::c_slot] == true_predicate) {
    made.form.combine = Combine::none;
  }
}

// Gives the outcome for the upper words of two numbers, where `lower` is that for their lower
// words. Slots: the outcome, a, b, and `lower`. `detail` has all ones if the test inverts.
template <class T, Relation relation>
TWINPTX_VECTOR_CODE void extend_comparison(const Operation& operation, Word* frame, Mask mask) {
  const Source<T> a(operation, frame, 1);
  const Source<T> b(operation, frame, 2);
  Mask equal = 0;
  Mask less = 0;
  for (std::size_t lane = 0; lane < warp_size; ++lane) {
    equal |= lane_bits[lane] & in_all_lanes(a[lane] == b[lane]);
    less |= lane_bits[lane] & in_all_lanes(relation == Relation::less && a[lane] < b[lane]);
  }
  const Mask upper = less ^ static_cast<Mask>(operation.detail);
  write_predicate(frame, operation.slots[0], mask,
                  (equal & frame[operation.slots[3]]) | (~equal & upper));
}

// Slots: the result, the outcome, c, and the second result. `detail` is the Combine.
void combine_outcome(const Operation& operation, Word* frame, Mask mask) {
  const auto& slots = operation.slots;
  const auto combine = static_cast<Combine>(operation.detail);
  const Mask outcome = frame[slots[1]];
  const Mask c = frame[slots[2]];
  write_predicate(frame, slots[0], mask, comparison::combined(combine, outcome, c));
  write_predicate(frame, slots[3], mask, comparison::combined(combine, ~outcome, c));
}

void emit_extended(Decoder& decoder, const Comparison& made, Slot row, Slot lower, bool is_signed) {
  const auto& [slots, form] = made;
  Run run = extend_comparison<U32, Relation::equal>;
  if (form.relation == Relation::less) {
    run =
        is_signed ? extend_comparison<S32, Relation::less> : extend_comparison<U32, Relation::less>;
  }
  const bool is_all = form.combine == Combine::none && form.output == Output::predicate;
  const Slot outcome = is_all ? slots[0] : decoder.frame().temporary_predicate();
  decoder.emit(run, {outcome, slots[1] + row, slots[2] + row, lower}, in_all_lanes(form.invert));
  if (!is_all) {
    decoder.emit(
        combine_outcome,
        {slots[0], outcome, slots[comparison::c_slot], slots[comparison::second_result_slot]},
        static_cast<U64>(form.combine));
  }
}

void emit_float_comparison(Decoder& decoder, Comparison made, Immediate type) {
  const auto read = [&] {
    if (type == Immediate::f16 || type == Immediate::bf16) {
      return half_source(decoder, type);
    }
    const unsigned rows = type == Immediate::f64 ? 2 : 1;
    const auto slot = signed_source(decoder, decoder.input(type, rows), type);
    return rows == 2 ? decoder.joined(slot) : slot;
  };
  const auto a = read();
  const auto b = read();
  take_test(decoder, made, take_float_test(decoder), a, b);
  made.form.ftz = type != Immediate::f64 && decoder.take("FTZ");
  decoder.emit(comparison::float_run(made.form.relation, made.form.format, made.form.ftz),
               made.slots, to_detail(made.form));
}

Immediate take_half_type(Decoder& decoder, comparison::Form& form) {
  const bool is_bf16 = decoder.take("BF16_V2");
  form.pair = true;
  form.format = is_bf16 ? bf16_format : f16_format;
  return is_bf16 ? Immediate::bf16 : Immediate::f16;
}

// Whether `a` is the one to choose. A NaN never is.
template <bool greatest>
bool is_extreme(Pair<double> a, Pair<double> b) {
  const auto chosen = floating::extreme<double, false, greatest, false>(a.value, b.value);
  return !std::isnan(a.value) && bits_of(chosen) == bits_of(a.value);
}

bool are_both_nans(Pair<double> a, Pair<double> b) {
  return std::isnan(a.value) && std::isnan(b.value);
}

// The steps of fmin and fmax: which operand to take, and whether it has to be made a quiet NaN.
void decode_double_extreme(Decoder& decoder, bool greatest) {
  const auto takes_first = decoder.predicate_result();
  const auto is_nan = decoder.predicate_result();
  const auto a = signed_source(decoder, decoder.input(Immediate::f64, 2), Immediate::f64);
  const auto b = signed_source(decoder, decoder.input(Immediate::f64, 2), Immediate::f64);
  if (decoder.predicate() != true_predicate || !decoder.take("AND")) {
    throw unknown_form();
  }
  decoder.emit(greatest ? lane_by_lane<is_extreme<true>> : lane_by_lane<is_extreme<false>>,
               {takes_first, a, b});
  decoder.emit(lane_by_lane<are_both_nans>, {is_nan, a, b});
}

}  // namespace

void decode_compare_integers(Decoder& decoder) {
  const auto type = decoder.take_one_of({"S32", "U32", "S64", "U64"}).value_or(0);
  const bool is_signed = type % 2 == 0;
  const unsigned rows = type < 2 ? 1 : 2;
  auto made = take_predicate_results(decoder);
  const auto a = decoder.source(rows);
  const auto b = decoder.source(rows);
  take_test(decoder, made, take_integer_test(decoder), a, b);
  const auto& [slots, form] = made;
  if (rows == 2) {
    const auto lower = decoder.frame().temporary_predicate();
    decoder.emit(comparison::integer_run(form.relation, 32, false), {lower, slots[1], slots[2]},
                 to_detail(comparison::Form{.invert = form.invert}));
    emit_extended(decoder, made, next_row, lower, is_signed);
  } else if (decoder.take("EX")) {
    emit_extended(decoder, made, 0, decoder.predicate(), is_signed);
  } else {
    decoder.emit(comparison::integer_run(form.relation, 32, is_signed), slots, to_detail(form));
  }
}

void decode_compare_singles(Decoder& decoder) {
  auto made = take_predicate_results(decoder);
  made.form.format = f32_format;
  emit_float_comparison(decoder, made, Immediate::f32);
}

void decode_set_single(Decoder& decoder) {
  const comparison::Form form{.output = decoder.take("BF") ? Output::f32 : Output::ones,
                              .format = f32_format};
  emit_float_comparison(decoder, {{decoder.result()}, form}, Immediate::f32);
}

void decode_compare_doubles(Decoder& decoder) {
  if (const auto extreme = decoder.take_one_of({"MIN", "MAX"})) {
    decode_double_extreme(decoder, *extreme == 1);
    return;
  }
  auto made = take_predicate_results(decoder);
  made.form.format = f64_format;
  emit_float_comparison(decoder, made, Immediate::f64);
}

void decode_compare_halves(Decoder& decoder) {
  auto made = take_predicate_results(decoder);
  const auto type = take_half_type(decoder, made.form);
  made.form.pair = made.form.output == Output::two_predicates;
  emit_float_comparison(decoder, made, type);
}

void decode_set_halves(Decoder& decoder) {
  Comparison made{{decoder.result()}, {.output = Output::ones}};
  const auto type = take_half_type(decoder, made.form);
  if (decoder.take("BF")) {
    made.form.output = type == Immediate::bf16 ? Output::bf16 : Output::f16;
  }
  emit_float_comparison(decoder, made, type);
}

}  // namespace twinptx::emulator::machine_code
