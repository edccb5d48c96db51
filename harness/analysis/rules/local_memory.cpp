// local-memory: a variable lives in the thread's stack frame instead of in registers.
#include "model/findings/local_memory.h"

#include <cassert>

#include "analysis/instruction_kinds.h"
#include "analysis/rules/checks.h"
#include "analysis/stack_frame.h"
#include "model/symbol_name.h"

namespace twinptx::analysis {
namespace {

Cause reported_cause(StackCause cause) {
  switch (cause) {
    case StackCause::aggregate_copy:
      return Cause::aggregate_copy;
    case StackCause::rolled_loop:
      return Cause::rolled_loop;
    case StackCause::runtime_index:
      return Cause::runtime_index;
    case StackCause::escaping_address:
      return Cause::escaping_address;
    case StackCause::library:
      return Cause::library;
    case StackCause::parameter_copy:
      break;
  }
  assert(false && "a copy of a parameter belongs to param-copy");
  return Cause::none;
}

// Of the accesses that gave the cause, the first on a line that names the variable.
int culprit_line(const StackSlot& slot, const SourceFiles& sources) {
  for (const auto& site : slot.culprits) {
    const auto location = use_location(site, slot, sources);
    if (!slot.variables.empty() && location != slot.variables[0].location &&
        is_in(slot.variables[0].name, names_at(sources, location).all)) {
      return location.line;
    }
  }
  return use_location(slot.culprits.front(), slot, sources).line;
}

// That of the branch which takes the innermost loop around the site round again. 0 unless the
// source has a loop there, as it has none for `= {}`.
int loop_line(const Site& site, const SourceFiles& sources) {
  const auto is_loop_word = [](const std::string& word) {
    return is_one_of(word, {"for", "while"});
  };
  const auto& flow = site.flow->body->flow;
  const auto header = flow.block_at(site.index).loop;
  for (const auto& block : flow.blocks) {
    const Site branch{site.flow, block.last - 1};
    if (block.loop == header && is_in(static_cast<std::size_t>(header), block.successors) &&
        std::ranges::any_of(names_at(sources, branch.location()).all, is_loop_word)) {
      return branch.location().line;
    }
  }
  return 0;
}

Finding group_finding(const std::vector<const StackSlot*>& slots, const SourceFiles& sources) {
  const auto& first = *slots.front();
  auto finding = slot_finding(slots, sources);
  finding.cause = reported_cause(first.cause);
  if (first.cause == StackCause::library) {
    finding.library = first.callee;
    finding.values = findings::LibraryStack{first.callee, finding.bytes};
    return finding;
  }
  findings::StackVariables values;
  if (!first.callee.empty()) {
    values.callee = canonical_name(first.callee).name;
  }
  for (const auto& site : first.culprits) {
    if (first.cause == StackCause::rolled_loop && values.line == 0) {
      values.line = loop_line(site, sources);
    }
  }
  // In a copy, no access is more to blame than the others.
  if (first.cause != StackCause::aggregate_copy && values.line == 0) {
    values.line = culprit_line(first, sources);
  }
  finding.values = values;
  return finding;
}

// Slots of one cause with the same key make one finding. Copies come by the dozen and one change
// fixes them all, so only the other causes are told apart by variable.
std::string group_key(const StackSlot& slot) {
  if (slot.cause == StackCause::aggregate_copy || slot.variables.empty()) {
    return slot.callee;
  }
  return fmt::format("{} {}", slot.variables[0].location.line, slot.variables[0].name);
}

Findings slot_findings(const StackFrame& frame, const SourceFiles& sources) {
  std::map<std::pair<StackCause, std::string>, std::vector<const StackSlot*>> groups;
  for (const auto& slot : frame.slots) {
    if (slot.cause != StackCause::parameter_copy) {
      groups[{slot.cause, group_key(slot)}].push_back(&slot);
    }
  }
  Findings found;
  for (const auto& [key, slots] : groups) {
    found.push_back(group_finding(slots, sources));
  }
  return found;
}

Finding recursion_finding(const ptx::Body& function, const Build& build) {
  const auto symbol = function.function.declaration->name;
  findings::RecursiveFunction values{canonical_name(symbol).name};
  if (build.log != nullptr) {
    if (const auto* usage = build.log->find(build.binary->symbol, symbol)) {
      values.frame_bytes = usage->frame_bytes;
    }
  }
  return {.location = function_location(function),
          .variables = {unqualified_name(values.function)},
          .cause = Cause::recursion,
          .values = values,
          .bytes = values.frame_bytes.value_or(0)};
}

// The library function that may own a frame that nothing else explains.
std::string possible_library(std::int64_t bytes, const Build& build) {
  if (build.facts.traits && build.facts.traits->calls) {
    return "";
  }
  const auto& calls = build.ptx ? build.ptx->external_calls : build.binary->external_calls;
  // printf has at most 32 arguments of 8 bytes, and the others pass theirs in registers.
  const auto could_need_it = [&](std::string_view call) {
    return ptx::is_system_call(call) && bytes <= (call == "vprintf" ? 256 : 48);
  };
  if (const auto call = std::ranges::find_if(calls, could_need_it); call != calls.end()) {
    return library_name(*call);
  }
  if (build.ptx && build.ptx->bodies.size() > 1) {
    return library_name(build.ptx->bodies[1].function.declaration->name);
  }
  // Without PTX only the size tells: the scratch of sinf and of sin is at most 48 bytes.
  if (!build.ptx && build.cubin->has_trigonometry && build.facts.frame_bytes <= 48) {
    return std::string(trigonometry_library);
  }
  return "";
}

bool has_unexplained_bytes(const StackFrame& frame) {
  const auto padding_bytes = frame.slots.empty() ? 0 : most_padding_bytes;
  return !frame.spills && frame.other_bytes > padding_bytes;
}

Finding unexplained_finding(std::int64_t bytes, const Build& build) {
  const auto library = possible_library(bytes, build);
  return {.slots = {{.bytes = bytes}},
          .cause = Cause::unexplained,
          .values = findings::UnexplainedStack{bytes, library, build.ptx != nullptr},
          .library = library,
          .bytes = bytes};
}

}  // namespace

Findings check_local_memory(const Build& build, const Subject& subject) {
  const auto frame = explain_stack(build, *subject.sources);
  auto found = slot_findings(frame, *subject.sources);
  const auto allocates = [](const Site& site) { return is_alloca(site.instruction()); };
  for (const auto& [location, sites] : find_sites(build, allocates)) {
    found.push_back(finding_at(location, sites));
    found.back().values = findings::DynamicStack{};
  }
  const auto recursive = recursive_functions(build);
  for (const auto* function : recursive) {
    found.push_back(recursion_finding(*function, build));
  }
  // Under recursion the cubin does not say how large the stack is, so no bytes can be accounted
  // for.
  if (!recursive.empty()) {
    return found;
  }
  if (has_unexplained_bytes(frame)) {
    found.push_back(unexplained_finding(frame.other_bytes, build));
  }
  if (frame.removed_bytes > 0) {
    found.push_back({.cause = Cause::removed_depot,
                     .values = findings::RemovedDepot{frame.removed_bytes},
                     .accepted = "ptxas moved them to registers"});
  }
  return found;
}

}  // namespace twinptx::analysis
