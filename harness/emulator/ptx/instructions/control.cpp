// Branches, calls, barriers, trap and nanosleep (PTX ISA 9.7.12 and 9.7.13).
#include "emulator/core/faults.h"
#include "emulator/ptx/decoder.h"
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

Collective::Kind barrier_kind(const Decoder& decoder) {
  if (decoder.has(".popc")) {
    return Collective::Kind::barrier_count;
  }
  if (decoder.has(".red")) {
    return decoder.has(".and") ? Collective::Kind::barrier_and : Collective::Kind::barrier_or;
  }
  return decoder.has(".arrive") ? Collective::Kind::barrier_arrive : Collective::Kind::barrier;
}

}  // namespace

void decode_branch(Decoder& decoder) {
  const auto& labels = decoder.function().labels;
  const bool indexed = decoder.has(".idx");
  const auto& target = decoder.term(indexed ? 1 : 0);
  if (target.kind != ptx::Term::Kind::label) {
    throw unknown_form();
  }
  if (!indexed) {
    decoder.emit(Flow::branch, labels[target.index].instruction);
    return;
  }
  JumpTable table{decoder.source(0, ".u32")};
  for (const auto label : labels[target.index].branches) {
    table.targets.push_back(static_cast<std::uint32_t>(labels[label].instruction));
  }
  decoder.emit(Flow::branch_indexed, decoder.code().jump_tables.size());
  decoder.code().jump_tables.push_back(std::move(table));
}

void decode_call(Decoder& decoder) {
  const std::size_t at = ptx::writes_first_operand(decoder.instruction()) ? 1 : 0;
  const auto& target = decoder.term(at);
  Call call{.arguments = call_variables(decoder, at + 1), .results = call_variables(decoder, 0)};
  if (target.kind == ptx::Term::Kind::reg) {
    call.target = decoder.source(target, ".u64");
  } else {
    const auto* callee = decoder.module().find_function(target.text);
    if (callee == nullptr) {
      throw Error("{} is not declared", target.text);
    }
    call.callee = callee;
    if (callee->declaration->body.empty()) {
      if (auto action = system_call(target.text, call, decoder.new_site())) {
        decoder.emit(std::move(action));
        return;
      }
    }
  }
  decoder.emit(Flow::call, decoder.code().calls.size());
  decoder.code().calls.push_back(std::move(call));
}

void decode_trap(Decoder& decoder) {
  decoder.emit([](Warp& warp, Word*, Mask mask) {
    stop_launch(warp, Fault::trap,
                {.rule = Rule::kernel_abort,
                 .cause = Cause::trap,
                 .values = findings::KernelTrap{thread_of(warp, first_lane(mask))}});
  });
}

void decode_sleep(Decoder& decoder) {
  decoder.emit([time = decoder.source(0, ".u32")](Warp& warp, Word* frame, Mask mask) {
    warp.worker->nanoseconds += read_lane<Word>(frame, time, first_lane(mask));
    note_poll(warp);
  });
}

void decode_barrier(Decoder& decoder) {
  if (decoder.has(".cluster")) {
    throw Error("clusters are not emulated");
  }
  if (decoder.has(".warp")) {
    decoder.emit({.kind = Collective::Kind::warp_barrier, .members = decoder.source(0, ".b32")});
    return;
  }
  const bool reduces = decoder.has(".red");
  const std::size_t number = reduces ? 1 : 0;
  const auto operands = decoder.instruction().operands.size();
  const bool counted = operands > (reduces ? 3U : 1U);
  Collective collective{
      .kind = barrier_kind(decoder),
      .members = decoder.source(number, ".u32"),
      .b = counted ? decoder.source(number + 1, ".u32") : decoder.constant(0, ".u32")};
  // Only bar.sync and the .aligned forms ask that a warp's lanes run the same instruction.
  collective.aligned = decoder.instruction().opcode == ptx::Opcode::bar || decoder.has(".aligned");
  if (reduces) {
    collective.a = decoder.source(operands - 1, ".pred");
    collective.value = decoder.destination(0, decoder.has(".popc") ? ".u32" : ".pred");
  }
  decoder.emit(collective);
}

}  // namespace twinptx::emulator
