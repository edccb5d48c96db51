// IADD, IADD3, IMAD and LEA: all that adds words, and passes carries in predicates.

#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

// An instruction adds up to three terms, and so has up to two carries in and two out. The code that
// takes two carries always adds both, so it does not matter which is which.
struct Sum {
  Slot result = 0;
  std::vector<Input> terms;
  std::vector<Slot> carries_in;
  std::vector<Slot> carries_out;
};

void take_carries_out(Decoder& decoder, Sum& sum) {
  while (decoder.next_is_predicate()) {
    if (const auto carry = decoder.predicate_result(); carry != unused_predicate) {
      sum.carries_out.push_back(carry);
    }
  }
}

void take_carries_in(Decoder& decoder, Sum& sum) {
  const bool has_carries = decoder.take("X");
  while (has_carries && decoder.next_is_predicate()) {
    if (const auto carry = decoder.predicate(); carry != false_predicate) {
      sum.carries_in.push_back(carry);
    }
  }
}

Input take_term(Decoder& decoder, unsigned rows = 1) {
  const auto term = decoder.input(Immediate::integer, rows);
  if (term.absolute || !term.suffix.empty()) {
    throw unknown_form();
  }
  return term;
}

U32 inversion_of(const Input& term) { return term.negated || term.inverted ? ~U32{0} : 0; }

U64 inversions_of(const Input& a, const Input& b) {
  return to_detail(words::Inversions{inversion_of(a), inversion_of(b)});
}

// -a is ~a + 1, so it brings a carry of its own, even where a is 0.
void prepare(Sum& sum, Slot zeros) {
  std::erase_if(sum.terms,
                [&](const Input& term) { return term.slot == zeros && term.is_plain(); });
  for (const auto& term : sum.terms) {
    if (term.negated) {
      sum.carries_in.push_back(true_predicate);
    }
  }
  if (sum.carries_in.size() > 2 || sum.carries_out.size() > 2) {
    throw unknown_form();
  }
  const std::size_t needed = std::max({sum.carries_in.size(), sum.carries_out.size(), 1UL}) + 1;
  sum.terms.resize(std::max(sum.terms.size(), needed), {zeros});
  sum.carries_in.resize(2, false_predicate);
}

void emit_step(Decoder& decoder, Slot result, const Input& a, const Input& b, Slot carry_in,
               std::optional<Slot> carry_out) {
  const bool is_plain = a.is_plain() && b.is_plain() && carry_in == false_predicate;
  if (is_plain && carry_out) {
    decoder.emit(vectorised_words<words::add_giving_carry>(),
                 {result, a.slot, b.slot, 0, 0, *carry_out});
  } else if (carry_out) {
    decoder.emit(vectorised_words<words::add_passing_carry>(),
                 {result, a.slot, b.slot, carry_in, 0, *carry_out}, inversions_of(a, b));
  } else if (!is_plain) {
    decoder.emit(vectorised<words::add_with_carry>(), {result, a.slot, b.slot, carry_in},
                 inversions_of(a, b));
  } else if (b.slot == decoder.frame().zeros()) {
    decoder.emit_copy(result, a.slot);
  } else {
    decoder.emit(vectorised<integer::add<U32>>(), {result, a.slot, b.slot});
  }
}

// The first carry out may be the second carry in, so both go to temporaries.
void emit_two_steps(Decoder& decoder, const Sum& sum) {
  const auto& terms = sum.terms;
  const Input part{decoder.frame().temporary()};
  std::array<std::optional<Slot>, 2> carries;
  if (!sum.carries_out.empty()) {
    carries = {decoder.frame().temporary_predicate(), decoder.frame().temporary_predicate()};
  }
  emit_step(decoder, part.slot, terms[0], terms[1], sum.carries_in[0], carries[0]);
  emit_step(decoder, sum.result, part, terms[2], sum.carries_in[1], carries[1]);
  if (!carries[0] || !carries[1]) {
    return;
  }
  decoder.emit(bitwise::run_on_predicates<bitwise::bit_or<Mask>>,
               {sum.carries_out[0], *carries[0], *carries[1]});
  if (sum.carries_out.size() > 1) {
    decoder.emit(bitwise::run_on_predicates<bitwise::bit_and<Mask>>,
                 {sum.carries_out[1], *carries[0], *carries[1]});
  }
}

void emit_sum(Decoder& decoder, Sum sum) {
  prepare(sum, decoder.frame().zeros());
  const auto& terms = sum.terms;
  const bool has_carries = !sum.carries_out.empty() || sum.carries_in[0] != false_predicate;
  if (terms.size() == 2) {
    std::optional<Slot> carry_out;
    if (!sum.carries_out.empty()) {
      carry_out = sum.carries_out[0];
    }
    emit_step(decoder, sum.result, terms[0], terms[1], sum.carries_in[0], carry_out);
  } else if (!has_carries && std::ranges::all_of(terms, &Input::is_plain)) {
    decoder.emit(vectorised<words::add_three>(),
                 {sum.result, terms[0].slot, terms[1].slot, terms[2].slot});
  } else {
    emit_two_steps(decoder, sum);
  }
}

// The terms are pairs. Their lower words are added first, and pass their carries on.
void emit_wide_sum(Decoder& decoder, Sum sum) {
  auto& frame = decoder.frame();
  std::erase_if(sum.terms,
                [&](const Input& term) { return term.slot == frame.zeros() && term.is_plain(); });
  if (sum.terms.size() == 2 && sum.carries_in.empty() && sum.carries_out.empty() &&
      std::ranges::all_of(sum.terms, &Input::is_plain)) {
    decoder.emit(vectorised_words<words::add_pairs>(),
                 {sum.result, sum.terms[0].slot, sum.terms[1].slot});
    return;
  }
  const std::vector<Slot> between{frame.temporary_predicate(), frame.temporary_predicate()};
  emit_sum(decoder, {sum.result, sum.terms, sum.carries_in, between});
  for (auto& term : sum.terms) {
    term = {.slot = term.slot + next_row, .inverted = term.negated || term.inverted};
  }
  emit_sum(decoder, {sum.result + next_row, sum.terms, between, sum.carries_out});
}

void decode_terms(Decoder& decoder, int count) {
  const unsigned rows = decoder.take("64") ? 2 : 1;
  Sum sum{.result = decoder.result(rows)};
  take_carries_out(decoder, sum);
  for (int at = 0; at < count; ++at) {
    sum.terms.push_back(take_term(decoder, rows));
  }
  take_carries_in(decoder, sum);
  if (rows == 2) {
    emit_wide_sum(decoder, std::move(sum));
  } else {
    emit_sum(decoder, std::move(sum));
  }
}

struct Factors {
  Slot a = 0;
  Slot b = 0;
  bool negated = false;
};

Factors take_factors(Decoder& decoder) {
  const auto a = take_term(decoder);
  const auto b = take_term(decoder);
  if (a.inverted || b.inverted) {
    throw unknown_form();
  }
  return {a.slot, b.slot, a.negated != b.negated};
}

// `sum` has the addend as its one term.
void emit_low_product(Decoder& decoder, const Factors& factors, Sum sum) {
  const auto [a, b, negated] = factors;
  const auto zeros = decoder.frame().zeros();
  const auto addend = sum.terms.at(0);
  const bool is_plain =
      !negated && addend.is_plain() && sum.carries_in.empty() && sum.carries_out.empty();
  if (a == zeros || b == zeros) {
    sum.terms.push_back({.slot = zeros, .negated = negated});
  } else if (decoder.frame().value_of(b) == 1) {
    sum.terms.push_back({.slot = a, .negated = negated});
  } else if (is_plain) {
    decoder.emit(vectorised<integer::mad<integer::mul_lo<U32>, U32>>(),
                 {sum.result, a, b, addend.slot});
    return;
  } else {
    const auto product = decoder.compute(vectorised<integer::mul_lo<U32>>(), {a, b});
    sum.terms.push_back({.slot = product, .negated = negated});
  }
  emit_sum(decoder, std::move(sum));
}

// Both forms add a pair, and IMAD.HI keeps only the upper word.
template <class T>
void emit_whole_product(Decoder& decoder, const Factors& factors, const Sum& sum, bool is_wide) {
  const auto [a, b, negated] = factors;
  const auto addend = sum.terms.at(0);
  if (!negated && addend.is_plain() && sum.carries_in.empty() && sum.carries_out.empty()) {
    const Run run = is_wide ? vectorised_words<words::multiply_add_wide<T>>()
                            : vectorised_words<words::multiply_add_high<T>>();
    decoder.emit(run, {sum.result, a, b, addend.slot});
    return;
  }
  const int carries = static_cast<int>(sum.carries_in.size()) + int{negated} + int{addend.negated};
  if (carries > 1 || sum.carries_out.size() > 1) {
    throw unknown_form();
  }
  Slot carry_in = carries == 0 ? false_predicate : true_predicate;
  if (!sum.carries_in.empty()) {
    carry_in = sum.carries_in[0];
  }
  const Slot carry_out = sum.carries_out.empty() ? unused_predicate : sum.carries_out[0];
  const Slot pair = is_wide ? sum.result : decoder.frame().temporary(2);
  decoder.emit(vectorised_words<words::multiply_add_passing_carry<T>>(),
               {pair, a, b, addend.slot, carry_in, carry_out},
               inversions_of({.negated = negated}, addend));
  if (!is_wide) {
    decoder.emit_copy(sum.result, pair + next_row);
  }
}

// What LEA shifts: a word, or with `high` the upper word of a pair.
struct Shifted {
  Input low;
  std::optional<Slot> high;
  words::Shift shift;
};

// True if one micro-op does it all, as it does for the two halves of an address.
bool emit_plain_shift_add(Decoder& decoder, const Shifted& shifted, const Sum& sum) {
  const auto& [low, high, shift] = shifted;
  const auto addend = sum.terms.at(0);
  if (!low.is_plain() || !addend.is_plain() || shift.bits == 0 || sum.carries_out.size() > 1) {
    return false;
  }
  if (high && sum.carries_out.empty() && sum.carries_in.size() <= 1) {
    const Slot carry = sum.carries_in.empty() ? false_predicate : sum.carries_in[0];
    decoder.emit(vectorised<words::funnel_add>(), {sum.result, low.slot, *high, addend.slot, carry},
                 to_detail(shift));
    return true;
  }
  if (high || !sum.carries_in.empty()) {
    return false;
  }
  if (sum.carries_out.empty()) {
    decoder.emit(vectorised<words::shift_add>(), {sum.result, low.slot, addend.slot},
                 to_detail(shift));
  } else {
    decoder.emit(vectorised_words<words::shift_add_giving_carry>(),
                 {sum.result, low.slot, addend.slot, 0, 0, sum.carries_out[0]}, to_detail(shift));
  }
  return true;
}

Slot shifted_word(Decoder& decoder, const Shifted& shifted) {
  const auto& [low, high, shift] = shifted;
  if (shift.bits == 0) {
    return high.value_or(low.slot);
  }
  if (high) {
    return decoder.compute(vectorised<words::funnel>(), {low.slot, *high}, to_detail(shift));
  }
  return decoder.compute(vectorised<words::shift_left>(), {low.slot}, to_detail(shift));
}

}  // namespace

void decode_add(Decoder& decoder) { decode_terms(decoder, 2); }

void decode_add_three(Decoder& decoder) { decode_terms(decoder, 3); }

// .MOV, .IADD and .SHL only say what the operands amount to.
void decode_multiply_add(Decoder& decoder) {
  decoder.ignore({"MOV", "IADD", "SHL"});
  const bool is_unsigned = decoder.take("U32");
  const bool is_wide = decoder.take("WIDE");
  const bool adds_pair = is_wide || decoder.take("HI");
  Sum sum{.result = decoder.result(is_wide ? 2 : 1)};
  take_carries_out(decoder, sum);
  const auto factors = take_factors(decoder);
  sum.terms = {take_term(decoder, adds_pair ? 2 : 1)};
  take_carries_in(decoder, sum);
  if (!adds_pair) {
    emit_low_product(decoder, factors, std::move(sum));
  } else if (is_unsigned) {
    emit_whole_product<U32>(decoder, factors, sum, is_wide);
  } else {
    emit_whole_product<S32>(decoder, factors, sum, is_wide);
  }
}

// A sign before the first operand applies to the shifted value.
void decode_shift_add(Decoder& decoder) {
  Sum sum{.result = decoder.result()};
  take_carries_out(decoder, sum);
  Shifted shifted{take_term(decoder)};
  sum.terms = {take_term(decoder)};
  const bool is_high = decoder.take("HI");
  if (is_high && decoder.take("SX32")) {
    shifted.high = decoder.compute(vectorised<words::shift_right_signed>(), {shifted.low.slot},
                                   to_detail(words::Shift{31}));
  } else if (is_high) {
    shifted.high = decoder.source();
  }
  shifted.shift.bits = decoder.number();
  take_carries_in(decoder, sum);
  if (shifted.shift.bits >= 32) {
    throw unknown_form();
  }
  if (!emit_plain_shift_add(decoder, shifted, sum)) {
    sum.terms.push_back(shifted.low);
    sum.terms.back().slot = shifted_word(decoder, shifted);
    emit_sum(decoder, std::move(sum));
  }
}

}  // namespace twinptx::emulator::machine_code
