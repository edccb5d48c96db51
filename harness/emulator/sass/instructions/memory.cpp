// Loads, stores and asynchronous copies.

#include "emulator/core/access.h"
#include "emulator/core/async_copies.h"
#include "emulator/core/bulk_copies.h"
#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/memory/addresses.h"
#include "emulator/semantics/memory/async_copy.h"
#include "emulator/semantics/memory/load_store.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

// All but its slots.
AccessRegisters take_width(Decoder& decoder) {
  constexpr AccessRegisters widths[] = {{.count = 1, .bytes = 4},
                                        {.count = 2, .bytes = 4},
                                        {.count = 4, .bytes = 4},
                                        {.count = 1, .bytes = 1},
                                        {.count = 1, .bytes = 2},
                                        {.count = 1, .bytes = 1, .is_signed = true},
                                        {.count = 1, .bytes = 2, .is_signed = true},
                                        {.count = 8, .bytes = 4}};
  return widths[decoder.take_one_of({"32", "64", "128", "U8", "U16", "S8", "S16", "256"})
                    .value_or(0)];
}

// Eight registers are named as two runs of four, the upper first.
template <class Take>
void take_registers(AccessRegisters& registers, const Take& take) {
  const unsigned run = std::min(registers.count, 4U);
  for (unsigned end = registers.count; end > 0; end -= run) {
    const Slot first = take(run);
    for (unsigned at = 0; at < run; ++at) {
      registers.slots[end - run + at] = first + at * next_row;
    }
  }
}

void ignore_cache_hints(Decoder& decoder) {
  decoder.ignore({"EF", "EL", "EU", "LU", "NA", "LTC64B", "LTC128B", "LTC256B", "ENL2", "EFL2",
                  "ELL2", "BYPASS"});
}

Site& memory_site(Decoder& decoder, bool reads, const AccessRegisters& registers, Address window,
                  Reach reach) {
  if (window == 0) {
    decoder.require_one_of({"E"});
  }
  ignore_cache_hints(decoder);
  auto& site = decoder.access_site(reads, !reads, registers.count * registers.bytes);
  site.reach = reach;
  site.is_non_coherent = decoder.take("CONSTANT");
  site.stays_in_block = window == shared_window;
  if (take_memory_order(decoder)) {
    site.scope = Scope::device;
    site.is_tested = reads;
  }
  return site;
}

// In code that was not linked, a pointer to a function is an offset in the kernel's table of them.
// One that PTX has stored is an address, of which the table is then given the lower word.
Action load_from_function_table(const Decoder& decoder, const AddressOperand& pointer, Slot result,
                                Action load) {
  return [functions = decoder.linked().functions, pointer, result, from_table = std::move(load)](
             Warp& warp, Word* frame, Mask mask) {
    for_each_lane(mask, [&](unsigned lane) {
      const auto* const function =
          warp.grid->program.function_at(function_window + frame[pointer.slot + lane]);
      if (function != nullptr && functions.contains(function->symbol())) {
        write_pair(frame, result, lane, functions.at(function->symbol()) * instruction_bytes);
        mask &= ~lane_bit(lane);
      }
    });
    if (mask != 0) {
      from_table(warp, frame, mask);
    }
  };
}

void emit_constant_part(Decoder& decoder, Slot result, const AccessRegisters& registers) {
  const auto offset = static_cast<U32>(decoder.peek().address.offset % 4);
  const auto word = decoder.constant_word_around();
  const auto run =
      registers.is_signed ? lane_by_lane<bitwise::bfe<S32>> : lane_by_lane<bitwise::bfe<U32>>;
  auto& frame = decoder.frame();
  decoder.emit(run, {result, word, frame.constant(U64{8} * offset),
                     frame.constant(U64{8} * registers.bytes)});
}

struct CopyWidth {
  U32 bytes = 0;
};

// With .ZFILL, the low bits of the source's address say how many of its last bytes to leave out.
U32 bytes_to_read(Pair<U64> address, const CopyWidth& width) {
  return width.bytes - static_cast<U32>(address.value % width.bytes);
}

Pair<U64> aligned_source(Pair<U64> address, const CopyWidth& width) {
  return {address.value - address.value % width.bytes};
}

void take_zero_fill(Decoder& decoder, CopyOperands& copy) {
  auto& frame = decoder.frame();
  const auto width = to_detail(CopyWidth{copy.store->bytes});
  const auto address = frame.temporary(2);
  decoder.emit(vectorised_words<words::add_pairs>(),
               {address, copy.from.slot, frame.constant(copy.from.offset, 2)});
  copy.size = decoder.compute(word_by_word<bytes_to_read>, {address}, width);
  decoder.emit(word_by_word<aligned_source>, {address, address}, width);
  copy.from.slot = address;
  copy.from.offset = 0;
}

}  // namespace

bool take_memory_order(Decoder& decoder) {
  decoder.ignore({"CTA", "SM", "GPU", "SYS", "CONSTANT", "PRIVATE"});
  return decoder.take_one_of({"STRONG", "MMIO"}).has_value();
}

// .U says that the lanes have one address.
void decode_load(Decoder& decoder, Address window, Reach reach) {
  decoder.ignore({"U"});
  auto registers = take_width(decoder);
  take_registers(registers, [&](unsigned rows) { return decoder.result(rows); });
  const auto pointer = decoder.pointer(window);
  decoder.emit(
      load_action(pointer, registers, memory_site(decoder, true, registers, window, reach)));
}

void decode_store(Decoder& decoder, Address window, Reach reach) {
  auto registers = take_width(decoder);
  const auto pointer = decoder.pointer(window);
  take_registers(registers, [&](unsigned rows) { return decoder.source(rows); });
  decoder.emit(
      store_action(pointer, registers, memory_site(decoder, false, registers, window, reach)));
}

void decode_load_constant(Decoder& decoder) {
  auto registers = take_width(decoder);
  take_registers(registers, [&](unsigned rows) { return decoder.result(rows); });
  const auto result = registers.slots[0];
  const auto pointer = decoder.indexed_constant();
  if (!pointer && registers.bytes < 4) {
    emit_constant_part(decoder, result, registers);
    return;
  }
  if (!pointer) {
    decoder.emit_copy(result, decoder.source(registers.count), registers.count);
    return;
  }
  auto load = load_action(*pointer, registers,
                          decoder.access_site(true, false, registers.count * registers.bytes));
  if (pointer->window == bank_address(kernel_bank) && registers.count == 2) {
    load = load_from_function_table(decoder, *pointer, result, std::move(load));
  }
  decoder.emit(std::move(load));
}

// .D is the shared memory of the cluster.
void decode_query_space(Decoder& decoder) {
  constexpr Address windows[] = {0, shared_window, shared_window, local_window};
  decoder.require_one_of({"E"});
  const auto space = decoder.require_one_of({"G", "S", "D", "L"});
  const auto is_inside = decoder.predicate_result();
  if (decoder.next().text != "RZ") {
    throw unknown_form();
  }
  const auto pointer = decoder.pointer(0);
  const auto address = decoder.joined(pointer.slot);
  const auto move = move_address(address, address, pointer.offset);
  decoder.emit(move.run, move.slots, move.detail);
  if (space == 1) {
    decoder.emit(test_own_shared_address(is_inside, address));
    return;
  }
  const auto test = test_address(is_inside, address, windows[space]);
  decoder.emit(test.run, test.slots, test.detail);
}

// Where the predicate is false, it writes zeros.
void decode_async_copy(Decoder& decoder) {
  const auto width = take_width(decoder);
  const unsigned bytes = width.count * width.bytes;
  if (bytes < 4 || bytes > AsyncCopy::most_bytes) {
    throw unknown_form();
  }
  auto& store = memory_site(decoder, false, width, 0, Reach::shared);
  store.is_async_copy = true;
  CopyOperands copy{.to = decoder.pointer(shared_window),
                    .from = decoder.pointer(0),
                    .store = &store,
                    .load = &decoder.access_site(true, false, bytes),
                    .load_byte = &decoder.access_site(true, false, 1),
                    .size = decoder.frame().constant(bytes),
                    .ignore = false_predicate};
  if (decoder.take("ZFILL")) {
    take_zero_fill(decoder, copy);
  }
  if (decoder.next_is_predicate()) {
    copy.ignore = decoder.frame().temporary_predicate();
    decoder.emit(bitwise::run_on_predicates<bitwise::bit_not<Mask>>,
                 {copy.ignore, decoder.predicate()});
  }
  decoder.emit(copy_action(copy));
}

void decode_commit_copies(Decoder& decoder) {
  decoder.emit([](Warp& warp, Word*, Mask mask) { commit_async_copies(warp, mask); });
}

// It also waits for plain loads, which have all arrived here. Those stand in braces. Both kinds of
// groups count on one scoreboard.
void decode_wait_for_copies(Decoder& decoder) {
  if (decoder.take("LE")) {
    if (!decoder.next().text.starts_with("SB")) {
      throw unknown_form();
    }
    decoder.emit([pending = decoder.number()](Warp& warp, Word*, Mask mask) {
      wait_for_async_copies(warp, mask, pending);
      if (!warp.block->cluster->copies.empty()) {
        wait_for_bulk_copies(warp, all_lanes, pending, false);
      }
    });
  }
  while (decoder.operands_left() > 0 && decoder.instruction().operands.back().text.ends_with('}')) {
    decoder.next();
  }
}

}  // namespace twinptx::emulator::machine_code
