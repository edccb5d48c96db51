// Moves and selections, and all that passes between registers, uniform registers and predicates.

#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/comparison.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

// Slots: the result and three predicates. `detail` is the truth table.
void run_predicate_logic(const Operation& operation, Word* frame, Mask mask) {
  const auto& slots = operation.slots;
  const auto table = static_cast<U32>(operation.detail);
  write_predicate(frame, slots[0], mask,
                  bitwise::lop3(frame[slots[1]], frame[slots[2]], frame[slots[3]], table));
}

// A predicate, or the sign of a register.
Slot truth_source(Decoder& decoder) {
  if (decoder.next_is_predicate()) {
    return decoder.predicate();
  }
  auto input = decoder.input();
  if (std::exchange(input.suffix, "") != "SIGN" || !input.is_plain()) {
    throw unknown_form();
  }
  const auto sign = decoder.frame().temporary_predicate();
  decoder.emit(comparison::integer_run(comparison::Relation::less, 32, true),
               {sign, input.slot, decoder.frame().zeros()}, to_detail(comparison::Form{}));
  return sign;
}

// The slot of P0 or UP0, which the others follow.
Slot take_all_predicates(Decoder& decoder) {
  const auto name = decoder.next().text;
  if (!is_one_of(name, {"PR", "UPR"})) {
    throw unknown_form();
  }
  return decoder.frame().of(
      {name == "PR" ? RegisterFile::predicate : RegisterFile::uniform_predicate, 0});
}

// Slots: the result, the first predicate, the word that gives the other bits, and the mask.
// `detail` is the number of the lowest bit.
void gather_predicates(const Operation& operation, Word* frame, Mask mask) {
  const auto& slots = operation.slots;
  write_row<Word>(frame, slots[0], mask, [&](unsigned lane) {
    Word bits = 0;
    for (unsigned at = 0; at < predicate_count; ++at) {
      bits |= (frame[slots[1] + at] >> lane & 1) << at;
    }
    const Word chosen = (frame[slots[3] + lane] & 0xff) << operation.detail;
    return (frame[slots[2] + lane] & ~chosen) | (bits << operation.detail & chosen);
  });
}

// Slots: the first predicate, the bits, and the mask.
void scatter_predicates(const Operation& operation, Word* frame, Mask mask) {
  const auto& slots = operation.slots;
  for (unsigned at = 0; at < predicate_count; ++at) {
    Mask chosen = 0;
    Mask values = 0;
    for (unsigned lane = 0; lane < warp_size; ++lane) {
      values |= (frame[slots[1] + lane] >> at & 1) << lane;
      chosen |= (frame[slots[2] + lane] >> at & 1) << lane;
    }
    write_predicate(frame, slots[0] + at, mask & chosen, values);
  }
}

// Slots: the uniform register, the register, and the predicate of the lanes that hold another
// value. `detail` has all ones if that predicate also keeps what it had.
void take_first_lane(const Operation& operation, Word* frame, Mask mask) {
  const auto& slots = operation.slots;
  const Word value = frame[slots[1] + first_lane(mask)];
  const Mask kept = frame[slots[2]] & static_cast<Mask>(operation.detail);
  write_predicate(frame, slots[2], mask, kept | ~lanes_holding(frame, slots[1], mask, value));
  fill_row(frame, slots[0], mask, value, false);
}

}  // namespace

void decode_move(Decoder& decoder) {
  decoder.ignore({"SPILL"});  // of a uniform register, which R2UR.FILL brings back
  const unsigned rows = decoder.take("64") ? 2 : 1;
  const auto result = decoder.result(rows);
  decoder.emit_copy(result, decoder.source(rows), rows);
}

void decode_select(Decoder& decoder) {
  const unsigned rows = decoder.take("64") ? 2 : 1;
  const auto result = decoder.result(rows);
  const auto a = decoder.source(rows);
  const auto b = decoder.source(rows);
  const auto condition = decoder.predicate();
  for (Slot row = 0; row < rows * next_row; row += next_row) {
    decoder.emit(vectorised<movement::select<U32>>(), {result + row, a + row, b + row, condition});
  }
}

// The second result has a table of its own, which nvdisasm prints in another way from sm_100 on.
void decode_predicate_logic(Decoder& decoder) {
  decoder.ignore({"LUT"});
  const auto first = decoder.predicate_result();
  const auto second = decoder.predicate_result();
  const std::array sources{truth_source(decoder), truth_source(decoder), truth_source(decoder)};
  const auto first_table = decoder.number();
  const auto second_table = decoder.number();
  if (second == unused_predicate) {
    decoder.emit(run_predicate_logic, {first, sources[0], sources[1], sources[2]}, first_table);
    return;
  }
  const auto later = decoder.frame().temporary_predicate();
  decoder.emit(run_predicate_logic, {later, sources[0], sources[1], sources[2]}, second_table);
  decoder.emit(run_predicate_logic, {first, sources[0], sources[1], sources[2]}, first_table);
  decoder.emit(bitwise::run_on_predicates<bitwise::identity>, {second, later});
}

void decode_predicates_to_register(Decoder& decoder) {
  const auto byte = decoder.take_one_of({"B0", "B1", "B2", "B3"}).value_or(0);
  decoder.emit(gather_predicates,
               {decoder.result(), take_all_predicates(decoder), decoder.source(), decoder.source()},
               8 * byte);
}

void decode_register_to_predicates(Decoder& decoder) {
  const auto predicates = take_all_predicates(decoder);
  const auto bits = selected_part(decoder, decoder.input());
  if (!bits.is_plain()) {
    throw unknown_form();
  }
  const auto mask = decoder.operands_left() > 0 ? decoder.source() : decoder.frame().constant(0xff);
  decoder.emit(scatter_predicates, {predicates, bits.slot, mask});
}

void decode_register_to_uniform(Decoder& decoder) {
  decoder.ignore({"BROADCAST", "FILL"});
  const auto differs = decoder.next_is_predicate() ? decoder.predicate_result() : unused_predicate;
  const auto result = decoder.result();
  decoder.emit(take_first_lane, {result, decoder.source(), differs},
               in_all_lanes(decoder.take("OR")));
  decoder.emit_broadcast(result);
}

// ptxas keeps values in the two halves of the return address when it is short of registers.
void decode_spare_register(Decoder& decoder) {
  decoder.require_one_of({"32"});
  const auto spare = [&]() -> std::optional<Slot> {
    if (!is_one_of(decoder.peek().text, {"Rpc.LO", "Rpc.HI"})) {
      return std::nullopt;
    }
    return decoder.frame().hidden(decoder.next().text);
  };
  const auto to = spare();
  const auto result = to ? *to : decoder.result();
  const auto from = spare();
  decoder.emit_copy(result, from ? *from : decoder.source());
}

}  // namespace twinptx::emulator::machine_code
