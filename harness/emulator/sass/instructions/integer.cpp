// Minima, maxima, absolute values, dot products and the sums of packed elements.

#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/video.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

using words::PackedForm;

PackedForm take_packed_form(Decoder& decoder) {
  constexpr std::pair<U8, bool> types[] = {{32, true},  {32, false}, {16, true}, {16, false},
                                           {16, false}, {8, true},   {8, false}};
  const auto [bits, is_signed] =
      types[decoder.take_one_of({"S32", "U32", "S16x2", "U16x2", "16x2", "S8x4", "U8x4"})
                .value_or(0)];
  return {.bits = bits,
          .is_signed = is_signed,
          .saturates = decoder.take("ISAT"),
          .relu = decoder.take("RELU")};
}

template <class T>
Run whole_word_run(PackedForm::Kind kind) {
  switch (kind) {
    case PackedForm::Kind::add:
      return vectorised<integer::add<U32>>();
    case PackedForm::Kind::sub:
      return vectorised<integer::sub<U32>>();
    case PackedForm::Kind::min:
      return vectorised<integer::min<T>>();
    default:
      return vectorised<integer::max<T>>();
  }
}

void emit_packed(Decoder& decoder, Slot result, Slot a, Slot b, const PackedForm& form) {
  if (form.bits < 32 || form.saturates || form.relu) {
    decoder.emit(lane_by_lane<words::packed>, {result, a, b}, to_detail(form));
  } else if (form.is_signed) {
    decoder.emit(whole_word_run<S32>(form.kind), {result, a, b});
  } else {
    decoder.emit(whole_word_run<U32>(form.kind), {result, a, b});
  }
}

// A sign applies to each element.
void emit_packed_sum(Decoder& decoder, Slot result, PackedForm form) {
  auto a = decoder.input();
  auto b = decoder.input();
  if (a.negated) {
    std::swap(a, b);
  }
  form.kind = std::exchange(b.negated, false) ? PackedForm::Kind::sub : PackedForm::Kind::add;
  if (!a.is_plain() || !b.is_plain()) {
    throw unknown_form();
  }
  emit_packed(decoder, result, a.slot, b.slot, form);
}

// The minimum where the predicate holds, and else the maximum.
void emit_extreme(Decoder& decoder, Slot result, Slot a, Slot b, Slot least, PackedForm form) {
  const auto emit_kind = [&](Slot to, PackedForm::Kind kind) {
    form.kind = kind;
    emit_packed(decoder, to, a, b, form);
    return to;
  };
  if (least == true_predicate) {
    emit_kind(result, PackedForm::Kind::min);
  } else if (least == false_predicate) {
    emit_kind(result, PackedForm::Kind::max);
  } else {
    const auto minimum = emit_kind(decoder.frame().temporary(), PackedForm::Kind::min);
    const auto maximum = emit_kind(decoder.frame().temporary(), PackedForm::Kind::max);
    decoder.emit(vectorised<movement::select<U32>>(), {result, minimum, maximum, least});
  }
}

// From sm_100 on, these can also say which operand they chose.
void take_unused_predicates(Decoder& decoder) {
  while (decoder.next_is_predicate()) {
    if (decoder.predicate_result() != unused_predicate) {
      throw unknown_form();
    }
  }
}

template <class T>
Pair<T> extreme_of_pairs(Pair<T> a, Pair<T> b, bool least) {
  return (a.value < b.value) == least ? a : b;
}

template <unsigned count, unsigned first>
Run dot_product_run(bool a_signed, bool b_signed) {
  using integer::dot_product;
  const Run runs[2][2] = {{vectorised<dot_product<U32, U32, count, first>>(),
                           vectorised<dot_product<U32, S32, count, first>>()},
                          {vectorised<dot_product<S32, U32, count, first>>(),
                           vectorised<dot_product<S32, S32, count, first>>()}};
  return runs[a_signed][b_signed];
}

}  // namespace

void decode_packed_add(Decoder& decoder) {
  const auto result = decoder.result();
  emit_packed_sum(decoder, result, take_packed_form(decoder));
}

void decode_extreme(Decoder& decoder) {
  const auto wide_type = decoder.take_one_of({"U64", "S64"});
  const unsigned rows = wide_type ? 2 : 1;
  take_unused_predicates(decoder);
  const auto result = decoder.result(rows);
  take_unused_predicates(decoder);
  const auto a = decoder.source(rows);
  const auto b = decoder.source(rows);
  const auto least = decoder.predicate();
  if (decoder.next_is_predicate() && decoder.predicate() != false_predicate) {
    throw unknown_form();
  }
  if (!wide_type) {
    emit_extreme(decoder, result, a, b, least, take_packed_form(decoder));
  } else if (*wide_type == 0) {
    decoder.emit(word_by_word<extreme_of_pairs<U64>>, {result, a, b, least});
  } else {
    decoder.emit(word_by_word<extreme_of_pairs<S64>>, {result, a, b, least});
  }
}

void decode_extreme_of_three(Decoder& decoder) {
  const auto form = take_packed_form(decoder);
  const auto result = decoder.result();
  const std::array sources{decoder.source(), decoder.source(), decoder.source()};
  const auto least = decoder.predicate();
  const auto part = decoder.frame().temporary();
  emit_extreme(decoder, part, sources[0], sources[1], least, form);
  emit_extreme(decoder, result, part, sources[2], least, form);
}

void decode_add_extreme(Decoder& decoder) {
  const auto form = take_packed_form(decoder);
  const auto result = decoder.result();
  const auto sum = decoder.frame().temporary();
  emit_packed_sum(decoder, sum, {.bits = form.bits});
  const auto other = decoder.source();
  emit_extreme(decoder, result, sum, other, decoder.predicate(), form);
}

void decode_absolute(Decoder& decoder) {
  decoder.emit(vectorised<integer::abs<S32>>(), {decoder.result(), decoder.source()});
}

void decode_absolute_difference(Decoder& decoder) {
  const Run run =
      decoder.take("U32") ? lane_by_lane<integer::sad<U32>> : lane_by_lane<integer::sad<S32>>;
  decoder.emit(run, {decoder.result(), decoder.source(), decoder.source(), decoder.source()});
}

void decode_absolute_differences(Decoder& decoder) {
  const bool is_signed = !decoder.take("U8");
  const video::Form form{
      .a_selector = 0x3210,
      .b_selector = 0x7654,
      .d_selector = 0xf,
      .kind = video::Kind::absdiff,
      .secondary = decoder.take("ACC") ? video::Secondary::add : video::Secondary::none,
      .a_signed = is_signed,
      .b_signed = is_signed};
  decoder.emit(lane_by_lane<video::on_bytes>,
               {decoder.result(), decoder.source(), decoder.source(), decoder.source()},
               to_detail(form));
}

void decode_dot_product(Decoder& decoder) {
  const bool has_four = decoder.require_one_of({"2A", "4A"}) == 1;
  const bool a_signed = decoder.require_one_of({"U8", "S8", "U16", "S16"}) % 2 == 1;
  const bool b_signed = decoder.require_one_of({"U8", "S8"}) == 1;
  Run run = nullptr;
  if (has_four) {
    run = dot_product_run<4, 0>(a_signed, b_signed);
  } else if (decoder.require_one_of({"LO", "HI"}) == 0) {
    run = dot_product_run<2, 0>(a_signed, b_signed);
  } else {
    run = dot_product_run<2, 2>(a_signed, b_signed);
  }
  decoder.emit(run, {decoder.result(), decoder.source(), decoder.source(), decoder.source()});
}

}  // namespace twinptx::emulator::machine_code
