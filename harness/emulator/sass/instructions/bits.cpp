// Logic, shifts, permutations and the counting of bits.

#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/comparison.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

template <U32... tables>
Run logic_run(U32 table) {
  Run run = vectorised<words::any_logic>();
  ((run = table == tables ? vectorised<words::logic<tables>>() : run), ...);
  return run;
}

// An operand that may have a `~`.
Slot bits_source(Decoder& decoder) {
  auto input = decoder.input();
  if (std::exchange(input.inverted, false)) {
    input.slot = decoder.compute(vectorised<bitwise::bit_not<U32>>(), {input.slot});
  }
  if (!input.is_plain()) {
    throw unknown_form();
  }
  return input.slot;
}

struct Funnel {
  Slot result;
  Slot low;
  Slot count;
  Slot high;
  bool leftward;
  words::FunnelForm form;
};

// As words::shift_both, for a count that is known: the result starts in one word, and may reach
// into the next.
void emit_constant_shift(Decoder& decoder, const Funnel& funnel, U32 count) {
  const auto& form = funnel.form;
  const U32 start = words::start_of_result(count, funnel.leftward, form);
  const auto zeros = decoder.frame().zeros();
  const std::array<Slot, 7> row{zeros, zeros, funnel.low, funnel.high, zeros, zeros, zeros};
  const auto lower = row.at(start / 32);
  const auto upper = row.at(start / 32 + 1);
  const auto emit_shift = [&](Run run, Slot from, U32 by) {
    decoder.emit(run, {funnel.result, from, upper}, to_detail(words::Shift{by}));
  };
  if (form.is_signed && start >= 96) {
    emit_shift(vectorised<words::shift_right_signed>(), funnel.high, std::min(start - 96, 31U));
  } else if (upper == zeros || start % 32 == 0) {
    emit_shift(vectorised<movement::part_of<U32, U32>>(), lower, start % 32);
  } else if (lower == zeros) {
    emit_shift(vectorised<words::shift_left>(), upper, 32 - start % 32);
  } else {
    emit_shift(vectorised<words::funnel>(), lower, 32 - start % 32);
  }
}

}  // namespace

// The predicate says whether the result is not 0.
void decode_logic(Decoder& decoder) {
  decoder.ignore({"LUT"});
  const auto combine =
      decoder.take("PAND") ? comparison::Combine::bit_and : comparison::Combine::bit_or;
  const auto nonzero = decoder.next_is_predicate() ? decoder.predicate_result() : unused_predicate;
  const std::array<Slot, 6> slots{decoder.result(), decoder.source(), decoder.source(),
                                  decoder.source()};
  const words::TruthTable table{decoder.number()};
  const auto other = decoder.predicate();
  decoder.emit(logic_run<0xc0, 0xfc, 0x3c, 0x33, 0xf8, 0x96, 0xfe>(table.bits), slots,
               to_detail(table));
  if (nonzero == unused_predicate) {
    return;
  }
  comparison::Form form{.invert = true, .combine = combine};
  if (other == false_predicate && combine == comparison::Combine::bit_or) {
    form.combine = comparison::Combine::none;
  }
  decoder.emit(comparison::integer_run(comparison::Relation::equal, 32, false),
               {nonzero, slots[0], decoder.frame().zeros(), other}, to_detail(form));
}

void decode_shift(Decoder& decoder) {
  const auto type = decoder.require_one_of({"U32", "S32", "U64", "S64"});
  const Funnel funnel{.result = decoder.result(),
                      .low = decoder.source(),
                      .count = decoder.source(),
                      .high = decoder.source(),
                      .leftward = decoder.require_one_of({"L", "R"}) == 0,
                      .form = {.width = static_cast<U8>(type < 2 ? 32 : 64),
                               .wraps = decoder.take("W"),
                               .is_signed = type % 2 == 1,
                               .gives_upper = decoder.take("HI")}};
  if (const auto count = decoder.frame().value_of(funnel.count)) {
    emit_constant_shift(decoder, funnel, *count);
    return;
  }
  const Run run = funnel.leftward ? vectorised<words::shift_both<true>>()
                                  : vectorised<words::shift_both<false>>();
  decoder.emit(run, {funnel.result, funnel.low, funnel.count, funnel.high}, to_detail(funnel.form));
}

// The selector stands between the two words.
void decode_permute(Decoder& decoder) {
  Run run = vectorised<bitwise::prmt>();
  if (const auto mode = decoder.take_one_of({"F4E", "B4E", "RC8", "ECL", "ECR", "RC16"})) {
    using namespace bitwise;
    constexpr Run modes[] = {
        lane_by_lane<prmt_mode<forward_4>>,   lane_by_lane<prmt_mode<backward_4>>,
        lane_by_lane<prmt_mode<replicate_8>>, lane_by_lane<prmt_mode<clamp_left>>,
        lane_by_lane<prmt_mode<clamp_right>>, lane_by_lane<prmt_mode<replicate_16>>};
    run = modes[*mode];
  }
  std::array<Slot, 6> slots{decoder.result(), decoder.source(), decoder.source(), decoder.source()};
  std::swap(slots[2], slots[3]);
  decoder.emit(run, slots);
}

void decode_bit_mask(Decoder& decoder) {
  const Run run =
      decoder.take("W") ? lane_by_lane<bitwise::bmsk<false>> : lane_by_lane<bitwise::bmsk<true>>;
  decoder.emit(run, {decoder.result(), decoder.source(), decoder.source()});
}

void decode_extend(Decoder& decoder) {
  using bitwise::szext;
  constexpr Run runs[2][2] = {{lane_by_lane<szext<S32, true>>, lane_by_lane<szext<S32, false>>},
                              {lane_by_lane<szext<U32, true>>, lane_by_lane<szext<U32, false>>}};
  const bool is_unsigned = decoder.take("U32");
  const bool wraps = decoder.take("W");
  decoder.emit(runs[is_unsigned][wraps], {decoder.result(), decoder.source(), decoder.source()});
}

void decode_leading_one(Decoder& decoder) {
  using bitwise::bfind;
  constexpr Run runs[2][2] = {{lane_by_lane<bfind<S32, false>>, lane_by_lane<bfind<S32, true>>},
                              {lane_by_lane<bfind<U32, false>>, lane_by_lane<bfind<U32, true>>}};
  const bool is_unsigned = decoder.take("U32");
  const bool gives_shift = decoder.take("SH");
  decoder.emit(runs[is_unsigned][gives_shift], {decoder.result(), bits_source(decoder)});
}

void decode_population(Decoder& decoder) {
  decoder.emit(lane_by_lane<bitwise::popc<U32>>, {decoder.result(), bits_source(decoder)});
}

void decode_bit_reverse(Decoder& decoder) {
  decoder.emit(lane_by_lane<bitwise::brev<U32>>, {decoder.result(), decoder.source()});
}

}  // namespace twinptx::emulator::machine_code
