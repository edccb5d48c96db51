// Branches, calls, barriers, trap and nanosleep (PTX ISA 9.7.12 and 9.7.13).
#include "emulator/core/cluster_barrier.h"
#include "emulator/core/faults.h"
#include "emulator/ptx/decoder.h"
#include "emulator/semantics/device_runtime.h"
#include "emulator/semantics/failed_checks.h"
#include "emulator/semantics/system_calls.h"
#include "ptx/instruction.h"

namespace twinptx::emulator {
namespace {

std::vector<LocalVariable> call_variables(const Decoder& decoder, std::size_t index) {
  std::vector<LocalVariable> variables;
  const auto& operands = decoder.instruction().operands;
  if (index < operands.size() && operands[index].form == ptx::Operand::Form::list) {
    for (const auto& term : operands[index].terms) {
      variables.push_back(decoder.local_variable(term));
    }
  }
  return variables;
}

// The arguments and the result of a call that the emulator answers lie on the stack.
std::byte* call_frame(Warp& warp, unsigned lane) {
  return warp.stack(lane) + warp.activation->local_base;
}

semantics::SystemArguments system_arguments(const Call& call, const std::byte* variables) {
  semantics::SystemArguments arguments{};
  for (std::size_t at = 0; at < std::min(arguments.size(), call.arguments.size()); ++at) {
    const auto [offset, bytes] = call.arguments[at];
    std::memcpy(&arguments[at], variables + offset, std::min(bytes, 8U));
  }
  return arguments;
}

Action system_call_action(std::size_t number, const Call& call, Site& site) {
  site.bytes = 1;
  site.reads = true;
  return [number, call, &site](Warp& warp, Word*, Mask mask) {
    for_each_lane(mask, [&](unsigned lane) {
      auto* const variables = call_frame(warp, lane);
      const auto result =
          semantics::run_system_call(number, warp, site, lane, system_arguments(call, variables));
      for (const auto [offset, bytes] : call.results) {
        std::memcpy(variables + offset, &result, std::min(bytes, 8U));
      }
    });
  };
}

Action runtime_call_action(std::size_t number, const Call& call, Decoder& decoder) {
  const auto sites = semantics::runtime_sites(decoder.new_site(), decoder.new_site());
  return [number, call, sites](Warp& warp, Word*, Mask mask) {
    for_each_lane(mask, [&](unsigned lane) {
      auto* const variables = call_frame(warp, lane);
      std::vector<Word> words;
      for (const auto [offset, bytes] : call.arguments) {
        const auto count = bytes / sizeof(Word);
        words.resize(words.size() + count);
        std::memcpy(words.data() + words.size() - count, variables + offset, count * sizeof(Word));
      }
      const auto result = semantics::run_runtime_call(number, warp, sites, lane, words);
      for (const auto [offset, bytes] : call.results) {
        std::memcpy(variables + offset, &result, std::min(bytes, 8U));
      }
    });
  };
}

Action failed_check_action(std::size_t number, const Call& call, Site& site) {
  site.bytes = 1;
  site.reads = true;
  return [number, call, &site](Warp& warp, Word*, Mask mask) {
    const auto arguments = system_arguments(call, call_frame(warp, first_lane(mask)));
    semantics::run_check_handler(number, warp, site, mask, arguments);
  };
}

const ptx::Label& label_operand(const Decoder& decoder, std::size_t index) {
  const auto& term = decoder.term(index);
  if (term.kind != ptx::Term::Kind::label) {
    throw unknown_form();
  }
  return decoder.function().labels[term.index];
}

Collective::Kind barrier_kind(const Decoder& decoder) {
  const bool names_reduction = decoder.has(Modifier::popc) || decoder.has(Modifier::bit_and) ||
                               decoder.has(Modifier::bit_or);
  if (names_reduction != decoder.has(Modifier::red)) {
    throw Error("a barrier has .red with one of .popc, .and and .or, or none of these");
  }
  if (decoder.has(Modifier::popc)) {
    return Collective::Kind::barrier_count;
  }
  if (decoder.has(Modifier::bit_and)) {
    return Collective::Kind::barrier_and;
  }
  if (decoder.has(Modifier::bit_or)) {
    return Collective::Kind::barrier_or;
  }
  if (decoder.has(Modifier::arrive)) {
    return Collective::Kind::barrier_arrive;
  }
  return Collective::Kind::barrier;
}

void decode_cluster_barrier(Decoder& decoder) {
  if (decoder.has(Modifier::wait)) {
    decoder.emit([](Warp& warp, Word*, Mask mask) { wait_at_cluster_barrier(warp, mask); });
    return;
  }
  auto& site = decoder.new_site();
  site.releases = !decoder.has(Modifier::relaxed);
  decoder.emit(
      [&site](Warp& warp, Word*, Mask mask) { arrive_at_cluster_barrier(warp, mask, site); });
}

}  // namespace

void decode_branch(Decoder& decoder) {
  decoder.emit(Flow::branch, label_operand(decoder, 0).instruction);
}

void decode_indexed_branch(Decoder& decoder) {
  if (!decoder.has(Modifier::idx)) {
    throw unknown_form();
  }
  const auto& list = label_operand(decoder, 1);
  JumpTable table{decoder.source(0, Type::u32)};
  for (const auto label : list.branches) {
    table.targets.push_back(
        static_cast<std::uint32_t>(decoder.function().labels[label].instruction));
  }
  decoder.emit(Flow::branch_indexed, decoder.code().jump_tables.size());
  decoder.code().jump_tables.push_back(std::move(table));
}

void decode_return(Decoder& decoder) { decoder.emit(Flow::leave); }

void decode_exit(Decoder& decoder) { decoder.emit(Flow::exit); }

void decode_call(Decoder& decoder) {
  const std::size_t at = ptx::writes_first_operand(decoder.instruction()) ? 1 : 0;
  const auto& target = decoder.term(at);
  Call call{.arguments = call_variables(decoder, at + 1), .results = call_variables(decoder, 0)};
  if (target.kind == ptx::Term::Kind::reg) {
    call.target = decoder.source(target, Type::u64);
  } else {
    const auto* callee = decoder.module().find_function(target.text);
    call.callee = callee;
    if (const auto number = semantics::find_check_handler(target.text)) {
      decoder.emit(failed_check_action(*number, call, decoder.new_site()));
      return;
    }
    // The prototype of a system call may stand inside the function.
    if (callee == nullptr || callee->declaration->body.empty()) {
      if (const auto number = semantics::find_system_call(target.text)) {
        decoder.emit(system_call_action(*number, call, decoder.new_site()));
        return;
      }
      if (const auto number = semantics::find_runtime_call(target.text)) {
        decoder.emit(runtime_call_action(*number, call, decoder));
        return;
      }
    }
    if (callee == nullptr) {
      throw Error("{} is not declared at file scope", target.text);
    }
  }
  decoder.emit(Flow::call, decoder.code().calls.size());
  decoder.code().calls.push_back(std::move(call));
}

void decode_trap(Decoder& decoder) {
  decoder.emit([](Warp& warp, Word*, Mask mask) { stop_at_trap(warp, first_lane(mask)); });
}

void decode_sleep(Decoder& decoder) {
  decoder.emit([time = decoder.source(0, Type::u32)](Warp& warp, Word* frame, Mask mask) {
    warp.worker->nanoseconds += read_lane<Word>(frame, time, first_lane(mask));
    note_poll(warp);
  });
}

void decode_barrier(Decoder& decoder) {
  if (decoder.has(Modifier::cluster)) {
    decode_cluster_barrier(decoder);
    return;
  }
  if (decoder.has(Modifier::warp)) {
    decoder.emit({.kind = Collective::Kind::warp_barrier, .members = decoder.source(0, Type::b32)});
    return;
  }
  const bool reduces = decoder.has(Modifier::red);
  // A reduction has its result before the barrier's number, and its predicate last.
  const std::size_t number = reduces ? 1 : 0;
  const auto operands = decoder.instruction().operands.size();
  Collective collective{.kind = barrier_kind(decoder),
                        .members = decoder.source(number, Type::u32)};
  const bool has_thread_count = operands > 2 * number + 1;
  if (has_thread_count) {
    collective.b = decoder.source(number + 1, Type::u32);
  } else {
    collective.b = decoder.constant(0, Type::u32);
  }
  // Only bar.sync and the .aligned forms ask that a warp's lanes run the same instruction.
  collective.aligned =
      decoder.instruction().opcode == Opcode::bar || decoder.has(Modifier::aligned);
  if (reduces) {
    collective.a = decoder.source(operands - 1, Type::pred);
    collective.value = decoder.destination(0, decoder.has(Modifier::popc) ? Type::u32 : Type::pred);
  }
  decoder.emit(collective);
}

}  // namespace twinptx::emulator
