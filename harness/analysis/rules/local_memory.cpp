// local-memory: a variable lives in the thread's stack frame instead of in registers.
#include "analysis/rules/checks.h"
#include "analysis/stack_frame.h"
#include "model/symbol_name.h"

namespace twinptx::analysis {
namespace {

struct CauseText {
  std::string_view id;
  std::string_view reason;
  std::string_view hint;
};

// In the order of StackCause.
constexpr std::array<CauseText, 4> cause_texts{{
    {"aggregate-copy", "copied as a whole, which the compiler did through memory",
     "copy member by member (such as make_uint4(v.x, v.y, v.z, v.w)) or use a scalar type such as "
     "__int128; do not choose between two structs with ?:"},
    {"rolled-loop", "indexed in a loop that was not unrolled",
     "put #pragma unroll on that loop, so that every subscript is a constant"},
    {"runtime-index", "indexed by a value that is only known at run time",
     "make every subscript a constant (unroll to a fixed bound, or select with ?:), or move the "
     "array to shared memory; declare a constant table static const"},
    {"escaping-address", "its address escapes",
     "mark the function that gets the address __forceinline__, or pass and return by value"},
}};

// Of the accesses that gave the cause, the first on a line that names the variable.
int culprit_line(const StackSlot& slot, const SourceFiles& sources) {
  for (const auto& site : slot.culprits) {
    const auto location = touch_location(site, slot, sources);
    if (!slot.variables.empty() && location != slot.variables[0].location &&
        is_in(slot.variables[0].name, names_at(sources, location).all)) {
      return location.line;
    }
  }
  return touch_location(slot.culprits.front(), slot, sources).line;
}

Finding variable_finding(const std::vector<const StackSlot*>& slots, const SourceFiles& sources) {
  const auto& first = *slots.front();
  const auto& text = cause_texts.at(static_cast<std::size_t>(first.cause));
  auto finding = slot_finding(slots, sources);
  const auto callee =
      first.callee.empty() ? "" : fmt::format(" to `{}`", canonical_name(first.callee).name);
  const int line = culprit_line(first, sources);
  const auto place = first.cause == StackCause::aggregate_copy || line == 0
                         ? ""
                         : fmt::format(" on line {}", line);
  finding.cause = text.id;
  finding.message = fmt::format("{} in local memory: {}{}{}", describe_slots(finding), text.reason,
                                callee, place);
  finding.hint = text.hint;
  return finding;
}

Finding library_stack_note(const std::vector<const StackSlot*>& slots, const SourceFiles& sources) {
  auto finding = slot_finding(slots, sources);
  finding.cause = "library";
  finding.library = slots.front()->callee;
  finding.message = fmt::format("{} of local memory belong to {}", count_of(finding.bytes, "byte"),
                                finding.library);
  return finding;
}

Finding recursion_finding(const ptx::Body& function, const Build& build) {
  const auto symbol = function.function.declaration->name;
  const auto name = canonical_name(symbol).name;
  const auto* usage = build.log ? build.log->find(build.binary->symbol, symbol) : nullptr;
  Finding finding{.location = function_location(function),
                  .variables = {unqualified_name(name)},
                  .cause = "recursion"};
  finding.bytes = usage ? usage->frame_bytes : 0;
  finding.message = fmt::format(
      "`{}` is recursive, so each level takes {} of local memory that the kernel's frame does not "
      "show",
      name, usage ? count_of(usage->frame_bytes, "byte") : "a frame");
  finding.hint = "write it as a loop, or bound the depth with a template parameter";
  return finding;
}

// The library function that may own a frame that nothing else explains.
std::string possible_library(const Build& build) {
  if (build.facts.traits && build.facts.traits->calls) {
    return "";
  }
  const auto& calls = build.ptx ? build.ptx->external_calls : build.binary->external_calls;
  if (const auto call = std::ranges::find_if(calls, ptx::is_system_call); call != calls.end()) {
    return library_name(*call);
  }
  if (build.ptx) {
    return build.ptx->bodies.size() > 1
               ? library_name(build.ptx->bodies[1].function.declaration->name)
               : "";
  }
  // Without PTX only the size tells: the scratch of sinf and of sin is at most 48 bytes.
  return build.cubin->has_trigonometry && build.facts.frame_bytes <= 48
             ? library_name("__internal_trig")
             : "";
}

Finding unexplained_finding(const StackFrame& frame, const Build& build) {
  Finding finding{
      .slots = {{.bytes = frame.other_bytes}}, .cause = "unexplained", .bytes = frame.other_bytes};
  finding.library = possible_library(build);
  const auto size = count_of(frame.other_bytes, "byte");
  if (!finding.library.empty()) {
    finding.message = fmt::format("{} of local memory are not explained, and probably belong to {}",
                                  size, finding.library);
  } else if (build.ptx) {
    finding.message =
        fmt::format("{} of local memory belong to no variable in this file's PTX", size);
    finding.hint =
        "they may hold a callee's frame, or registers saved around a call; inline the callee";
  } else {
    finding.message =
        fmt::format("{} of local memory are not explained, since there is no PTX", size);
    finding.hint = "give twinptx the source to see which variables they hold";
  }
  return finding;
}

Findings slot_findings(const StackFrame& frame, const SourceFiles& sources) {
  // Copies come by the dozen, and one change fixes them all.
  std::map<std::pair<StackCause, std::string>, std::vector<const StackSlot*>> groups;
  for (const auto& slot : frame.slots) {
    const bool alone = slot.cause != StackCause::aggregate_copy && !slot.variables.empty();
    const auto key =
        alone ? fmt::format("{} {}", slot.variables[0].location.line, slot.variables[0].name)
              : slot.callee;
    groups[{slot.cause, key}].push_back(&slot);
  }
  Findings findings;
  for (const auto& [key, slots] : groups) {
    if (key.first != StackCause::parameter_copy) {
      findings.push_back(key.first == StackCause::library ? library_stack_note(slots, sources)
                                                          : variable_finding(slots, sources));
    }
  }
  return findings;
}

}  // namespace

Findings check_local_memory(const Build& build, const Subject& subject) {
  const auto frame = explain_stack(build, *subject.sources);
  auto findings = slot_findings(frame, *subject.sources);
  const auto recursive =
      build.ptx ? recursive_functions(*build.ptx) : std::vector<const ptx::Body*>{};
  for (const auto* function : recursive) {
    findings.push_back(recursion_finding(*function, build));
  }
  constexpr std::int64_t most_padding = 15;
  if (!frame.spills && recursive.empty() &&
      frame.other_bytes > (frame.slots.empty() ? 0 : most_padding)) {
    findings.push_back(unexplained_finding(frame, build));
  }
  if (frame.removed_bytes > 0 && recursive.empty()) {
    findings.push_back({.cause = "removed-depot",
                        .message = fmt::format("the PTX has {} of local memory",
                                               count_of(frame.removed_bytes, "byte")),
                        .accepted = "ptxas moved them to registers"});
  }
  return findings;
}

}  // namespace twinptx::analysis
