#include "model/findings/local_memory.h"

#include <cassert>

#include "model/finding.h"
#include "support/text.h"

namespace twinptx::findings {
namespace {

struct StackCauseText {
  Cause cause;
  std::string_view reason;
  std::string_view hint;
};

constexpr StackCauseText stack_cause_texts[] = {
    {Cause::aggregate_copy, "copied as a whole, which the compiler did through memory",
     "copy member by member (such as make_uint4(v.x, v.y, v.z, v.w)) or use a scalar type such as "
     "__int128; do not choose between two structs with ?:"},
    {Cause::rolled_loop, "indexed in a loop that was not unrolled",
     "put #pragma unroll on that loop, so that every subscript is a constant"},
    {Cause::runtime_index, "indexed by a value that is only known at run time",
     "make every subscript a constant (unroll to a fixed bound, or select with ?:), or move the "
     "array to shared memory; declare a constant table static const"},
    {Cause::escaping_address, "its address escapes",
     "mark the function that gets the address __forceinline__, or pass and return by value"},
};

// "`a` (64 bytes)", "12 variables (192 bytes)" or "an unnamed object (16 bytes)".
std::string frame_slots_text(const Finding& finding) {
  const auto size = count_of(finding.bytes, "byte");
  if (finding.slots.size() > 1) {
    const bool all_named = std::ranges::none_of(
        finding.slots, [](const FrameSlot& slot) { return slot.variables.empty(); });
    return fmt::format("{} {} ({})", finding.slots.size(), all_named ? "variables" : "objects",
                       size);
  }
  if (finding.variables.empty()) {
    return fmt::format("an unnamed object ({})", size);
  }
  return fmt::format("`{}` ({})", finding.variables[0], size);
}

}  // namespace

Sentences describe(const StackVariables& variables, const Finding& finding) {
  const Cause cause = finding.cause;
  const auto* text = std::ranges::find(stack_cause_texts, cause, &StackCauseText::cause);
  assert(text != std::end(stack_cause_texts));
  auto message = fmt::format("{} in local memory: {}", frame_slots_text(finding), text->reason);
  if (!variables.callee.empty()) {
    message += fmt::format(" to `{}`", variables.callee);
  }
  if (variables.line != 0) {
    message += fmt::format(" on line {}", variables.line);
  }
  return {.message = message, .hint = std::string(text->hint)};
}

Sentences describe(const ParameterCopy& copy, const Finding& finding) {
  std::string hint =
      "declare the kernel parameter const __grid_constant__ and do not write to it; ";
  if (copy.address_escapes) {
    hint += "inline the function that gets its address";
  } else {
    hint += "pass and capture it by const reference, not by value";
  }
  return {.message =
              fmt::format("{} is a copy of a parameter, which every thread writes to local memory",
                          frame_slots_text(finding)),
          .hint = hint};
}

Sentences describe(const LibraryStack& stack) {
  return {.message = fmt::format("{} of local memory belong to {}", count_of(stack.bytes, "byte"),
                                 stack.library)};
}

Sentences describe(const RecursiveFunction& recursive) {
  const auto size = recursive.frame_bytes ? count_of(*recursive.frame_bytes, "byte") : "a frame";
  return {.message = fmt::format("`{}` is recursive, so each level takes {} of local memory that "
                                 "the kernel's frame does not show",
                                 recursive.function, size),
          .hint = "write it as a loop, or bound the depth with a template parameter"};
}

Sentences describe(const DynamicStack& /*stack*/) {
  return {.message = "alloca takes local memory, of a size that is known only at run time",
          .hint = "use shared memory, or an array of a constant size with constant indices"};
}

Sentences describe(const UnexplainedStack& stack) {
  const auto memory = count_of(stack.bytes, "byte") + " of local memory";
  if (!stack.likely_library.empty()) {
    return {.message = fmt::format("{} are not explained, and probably belong to {}", memory,
                                   stack.likely_library)};
  }
  if (stack.has_ptx) {
    return {.message = memory + " belong to no variable in this file's PTX",
            .hint =
                "they may hold a callee's frame, or registers saved around a call; inline the "
                "callee"};
  }
  return {.message = memory + " are not explained, since there is no PTX",
          .hint = "give twinptx the source to see which variables they hold"};
}

Sentences describe(const RemovedDepot& depot) {
  return {.message = fmt::format("the PTX has {} of local memory", count_of(depot.bytes, "byte"))};
}

}  // namespace twinptx::findings
