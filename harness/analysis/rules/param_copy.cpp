// param-copy: every thread copies a parameter of class type to its stack frame.
#include "analysis/rules/checks.h"
#include "analysis/stack_frame.h"
#include "model/findings/local_memory.h"

namespace twinptx::analysis {

Findings check_param_copy(const Build& build, const Subject& subject) {
  if (build.facts.depot_bytes.value_or(0) == 0) {
    return {};
  }
  const auto frame = explain_stack(build, *subject.sources);
  Findings found;
  for (const auto& slot : frame.slots) {
    if (slot.cause == StackCause::parameter_copy) {
      auto finding = slot_finding({&slot}, *subject.sources);
      finding.cause = slot.escapes ? Cause::escaping_address : Cause::runtime_index;
      finding.values = findings::ParameterCopy{slot.escapes};
      found.push_back(std::move(finding));
    }
  }
  return found;
}

}  // namespace twinptx::analysis
