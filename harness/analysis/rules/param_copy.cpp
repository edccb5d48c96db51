// param-copy: every thread copies a parameter of class type to its stack frame.
#include "analysis/rules/checks.h"
#include "analysis/stack_frame.h"

namespace twinptx::analysis {

Findings check_param_copy(const Build& build, const Subject& subject) {
  Findings findings;
  if (build.facts.depot_bytes.value_or(0) == 0) {
    return findings;
  }
  const auto frame = explain_stack(build, *subject.sources);
  for (const auto& slot : frame.slots) {
    if (slot.cause == StackCause::parameter_copy) {
      auto finding = slot_finding({&slot}, *subject.sources);
      finding.cause = slot.escapes ? "escaping-address" : "runtime-index";
      finding.message =
          fmt::format("{} is a copy of a parameter, which every thread writes to local memory",
                      describe_slots(finding));
      finding.hint = fmt::format(
          "declare the kernel parameter const __grid_constant__ and do not write to it; {}",
          slot.escapes ? "inline the function that gets its address"
                       : "pass and capture it by const reference, not by value");
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace twinptx::analysis
