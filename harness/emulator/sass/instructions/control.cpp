// Branches, calls, convergence barriers, and the end of a thread.

#include "emulator/core/access.h"
#include "emulator/core/convergence.h"
#include "emulator/core/faults.h"
#include "emulator/sass/instructions/families.h"
#include "emulator/semantics/device_runtime.h"
#include "emulator/semantics/system_calls.h"
#include "emulator/semantics/words.h"

namespace twinptx::emulator::machine_code {
namespace {

// A function has its arguments in pairs from R4 on, and gives its result there.
constexpr sass::Register first_argument{RegisterFile::general, 4};

void take_predicate_as_guard(Decoder& decoder) {
  if (decoder.next_is_predicate()) {
    decoder.narrow_guard(decoder.predicate());
  }
}

// Whether some lanes of the mask, which have not exited, are elsewhere. All lanes decide as one.
Slot divergence_test(Decoder& decoder, bool wants_divergence) {
  Input members{.slot = decoder.frame().zeros(), .inverted = true};
  if (decoder.peek().kind != OperandKind::target) {
    members = decoder.input();
  }
  const Mask inversion = in_all_lanes(std::exchange(members.inverted, false));
  if (!members.is_plain()) {
    throw unknown_form();
  }
  const auto jumps = decoder.frame().temporary_predicate();
  decoder.emit([=, slot = members.slot](Warp& warp, Word* frame, Mask mask) {
    const Mask wanted = (frame[slot + first_lane(mask)] ^ inversion) & warp.live;
    frame[jumps] = in_all_lanes((wanted != mask) == wants_divergence);
  });
  return jumps;
}

// Slots: the result, and the lanes that would jump. `detail` is 1 if any of them is enough.
void decide_as_one(const Operation& operation, Word* frame, Mask mask) {
  const Mask willing = mask & frame[operation.slots[1]];
  frame[operation.slots[0]] = in_all_lanes(operation.detail != 0 ? willing != 0 : willing == mask);
}

// What is added to the register of an indirect jump: a label, or else a number.
Address take_base(Decoder& decoder, bool is_relative) {
  if (decoder.operands_left() == 0) {
    return 0;
  }
  if (decoder.peek().kind == OperandKind::target) {
    return code_address(decoder.label());
  }
  const auto offset = static_cast<Address>(static_cast<S32>(decoder.number()));
  return is_relative ? code_address(decoder.index() + 1) + offset : offset;
}

// An index that is past the end stops the launch.
Word instruction_at(Address address) {
  const auto offset = address - code_base;
  return offset % instruction_bytes == 0 && offset >> 32 == 0
             ? static_cast<Word>(offset / instruction_bytes)
             : ~Word{0};
}

void emit_indirect_jump(Decoder& decoder, bool is_relative) {
  const auto pair = decoder.source(2);
  const auto base = take_base(decoder, is_relative);
  decoder.emit([pair, base, index = decoder.jump_index()](Warp&, Word* frame, Mask mask) {
    write_row<Word>(frame, index, mask, [&](unsigned lane) {
      return instruction_at(read_pair(frame, pair, lane) + base);
    });
  });
  decoder.emit_indexed_jump();
}

Site& system_call_site(Decoder& decoder) { return decoder.access_site(true, false, 1); }

void call_system(std::size_t number, Warp& warp, Word* frame, Slot arguments, unsigned lane) {
  SystemArguments values{};
  for (Slot at = 0; at < values.size(); ++at) {
    values[at] = read_pair(frame, arguments + 2 * at * next_row, lane);
  }
  write_pair(frame, arguments, lane, run_system_call(number, warp, *warp.pc->site, lane, values));
}

// Where the arguments of the device runtime's functions lie. ptxas 13.0 puts them in R4 to R15,
// with 64-bit values in even pairs, and what does not fit there at the stack pointer.
struct RuntimeCaller {
  static constexpr unsigned argument_registers = 12;

  explicit RuntimeCaller(Decoder& decoder)
      : sites(runtime_sites(decoder.new_site(), decoder.new_site())),
        arguments(decoder.frame().of(first_argument)),
        stack(decoder.frame().of({RegisterFile::general, 1})) {}

  Word argument_word(Warp& warp, const Word* frame, unsigned lane, unsigned index) const {
    if (index < argument_registers) {
      return frame[arguments + index * next_row + lane];
    }
    const auto start =
        local_window + frame[stack + lane] + (index - argument_registers) * sizeof(Word);
    Word word = 0;
    for (unsigned at = 0; at < sizeof word; ++at) {
      word |= std::to_integer<Word>(read_byte(warp, *sites.reading, lane, start + at)) << 8 * at;
    }
    return word;
  }

  void call(std::size_t number, Warp& warp, Word* frame, unsigned lane) const {
    std::vector<Word> words;
    unsigned index = 0;
    for (const char kind : runtime_signature(number)) {
      if (kind == 'l') {
        index += index % 2;
        words.push_back(argument_word(warp, frame, lane, index++));
      }
      words.push_back(argument_word(warp, frame, lane, index++));
    }
    write_pair(frame, arguments, lane, run_runtime_call(number, warp, sites, lane, words));
  }

  RuntimeSites sites;
  Slot arguments;
  Slot stack;
};

// A pointer leads to a function of the cubin, or to one of the driver, which returns at once.
void emit_call_through_pointer(Decoder& decoder) {
  const auto pair = decoder.source(2);
  const RuntimeCaller runtime(decoder);
  system_call_site(decoder);
  decoder.emit([pair, runtime, functions = decoder.linked().functions, index = decoder.jump_index(),
                arguments = decoder.frame().of(first_argument),
                next = decoder.index() + 1](Warp& warp, Word* frame, Mask mask) {
    for_each_lane(mask, [&](unsigned lane) {
      const auto address = read_pair(frame, pair, lane);
      const auto number = (address - system_call_address(0)) / instruction_bytes;
      const auto* const function = warp.grid->program.function_at(address);
      if (number < system_call_count) {
        call_system(number, warp, frame, arguments, lane);
        frame[index + lane] = static_cast<Word>(next);
      } else if (number - system_call_count < runtime_call_count) {
        runtime.call(number - system_call_count, warp, frame, lane);
        frame[index + lane] = static_cast<Word>(next);
      } else if (function != nullptr && functions.contains(function->symbol())) {
        frame[index + lane] = static_cast<Word>(functions.at(function->symbol()));
      } else if (address == 0) {
        throw Error("it calls a null pointer, or a function that the emulator does not have");
      } else {
        stop_launch(warp, Fault::illegal_instruction,
                    {.rule = Rule::out_of_bounds,
                     .cause = Cause::bad_call,
                     .values = findings::InvalidCallTarget{thread_of(warp, lane), address}});
      }
    });
  });
  decoder.emit_indexed_jump();
}

// From sm_100 on, these say what ptxas relies on, which always holds here.
void ignore_convergence_kind(Decoder& decoder) { decoder.ignore({"RECONVERGENT", "RELIABLE"}); }

}  // namespace

// With .U, the lanes jump together or not at all.
void decode_branch(Decoder& decoder) {
  take_predicate_as_guard(decoder);
  if (const auto test = decoder.take_one_of({"CONV", "DIV"})) {
    decoder.narrow_guard(divergence_test(decoder, *test == 1));
  } else if (decoder.take("U")) {
    const auto jumps = decoder.frame().temporary_predicate();
    decoder.emit(decide_as_one, {jumps, decoder.take_guard()}, U64{decoder.take("ANY")});
    decoder.narrow_guard(jumps);
  }
  decoder.emit_jump(decoder.label());
}

void decode_indexed_branch(Decoder& decoder) {
  take_predicate_as_guard(decoder);
  emit_indirect_jump(decoder, true);
}

// The caller has put the return address in a register, so this only jumps.
void decode_call(Decoder& decoder) {
  decoder.require_one_of({"NOINC"});
  const bool is_relative = decoder.require_one_of({"ABS", "REL"}) == 1;
  take_predicate_as_guard(decoder);
  const auto& target = decoder.peek();
  if (target.kind != OperandKind::target && is_relative) {
    emit_indirect_jump(decoder, true);
  } else if (target.kind != OperandKind::target) {
    emit_call_through_pointer(decoder);
  } else if (const auto name = target.mentions.at(0).target;
             const auto number = decoder.linked().functions.contains(name)
                                     ? std::nullopt
                                     : find_system_call(name)) {
    decoder.next();
    system_call_site(decoder);
    decoder.emit([call = *number, arguments = decoder.frame().of(first_argument)](
                     Warp& warp, Word* frame, Mask mask) {
      for_each_lane(mask, [&](unsigned lane) { call_system(call, warp, frame, arguments, lane); });
    });
  } else if (const auto known = find_runtime_call(name)) {
    decoder.next();
    decoder.emit(
        [call = *known, runtime = RuntimeCaller(decoder)](Warp& warp, Word* frame, Mask mask) {
          for_each_lane(mask, [&](unsigned lane) { runtime.call(call, warp, frame, lane); });
        });
  } else if (is_of_device_runtime(name)) {
    throw Error("it calls {}, of NVIDIA's closed device runtime", name);
  } else if (decode_gradient_call(decoder, name)) {
    decoder.next();
  } else {
    decoder.emit_jump(decoder.label());
  }
}

void decode_return(Decoder& decoder) {
  decoder.require_one_of({"NODEC"});
  take_predicate_as_guard(decoder);
  emit_indirect_jump(decoder, decoder.require_one_of({"ABS", "REL"}) == 1);
}

void decode_program_counter(Decoder& decoder) {
  const auto result = decoder.result(2);
  const auto instruction = decoder.operands_left() > 0 ? decoder.label() : decoder.index();
  decoder.emit_copy(result, decoder.frame().constant(code_address(instruction), 2), 2);
}

void decode_exit(Decoder& decoder) {
  take_predicate_as_guard(decoder);
  decoder.emit(Flow::exit);
}

void decode_trap(Decoder& decoder) {
  decoder.require_one_of({"TRAP", "INT"});
  if (decoder.operands_left() > 0) {
    decoder.number();
  }
  decoder.emit([](Warp& warp, Word*, Mask mask) { stop_at_trap(warp, first_lane(mask)); });
}

// The label is where the region ends.
void decode_enter_region(Decoder& decoder) {
  ignore_convergence_kind(decoder);
  take_predicate_as_guard(decoder);
  const auto barrier = decoder.barrier();
  decoder.label();
  decoder.emit(+[](const Operation& operation, Word* frame,
                   Mask mask) { fill_row(frame, operation.slots[0], mask, mask, false); },
               {barrier});
}

void decode_converge(Decoder& decoder) {
  ignore_convergence_kind(decoder);
  take_predicate_as_guard(decoder);
  decoder.emit({.kind = Collective::Kind::convergence, .members = decoder.barrier()});
}

void decode_break(Decoder& decoder) {
  ignore_convergence_kind(decoder);
  take_predicate_as_guard(decoder);
  decoder.emit([barrier = decoder.barrier()](Warp& warp, Word* frame, Mask mask) {
    leave_convergence_barrier(warp, frame, barrier, mask);
  });
}

// A function saves the barriers that it uses.
void decode_move_barrier(Decoder& decoder) {
  decoder.require_one_of({"32"});
  if (decoder.peek().reg && decoder.peek().reg->file == RegisterFile::barrier) {
    const auto barrier = decoder.barrier();
    decoder.emit_copy(barrier, decoder.source());
    return;
  }
  const auto result = decoder.result();
  const auto barrier = decoder.barrier();
  decoder.emit_copy(result, barrier);
  if (decoder.take("CLEAR")) {
    decoder.emit_copy(barrier, decoder.frame().zeros());
  }
}

void decode_yield(Decoder& decoder) {
  take_predicate_as_guard(decoder);
  decoder.emit([](Warp& warp, Word*, Mask mask) { yield_to_waiting_lanes(warp, mask); });
}

void decode_sleep(Decoder& decoder) {
  decoder.ignore({"WARP", "SYNCS"});
  take_predicate_as_guard(decoder);
  decoder.emit([time = decoder.source()](Warp& warp, const Word* frame, Mask mask) {
    warp.worker->nanoseconds += frame[time + first_lane(mask)];
    yield_to_waiting_lanes(warp, mask);
  });
}

}  // namespace twinptx::emulator::machine_code
