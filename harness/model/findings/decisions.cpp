#include "model/findings/decisions.h"

namespace twinptx::findings {

namespace {

constexpr const char* expectation_hint = "if that is as it should be, narrow or remove this entry";

}  // namespace

Sentences describe(const BrokenBudget& budget) {
  const auto* side = budget.value < budget.limit ? "under" : "over";
  return {.message = fmt::format("{} is {}, {} its budget of {}", name_of(budget.fact),
                                 budget.value, side, budget.limit),
          .hint = "change the kernel, or the budget"};
}

Sentences describe(const UnmatchedBudget& budget) {
  const auto part = budget.pattern.empty() ? "" : fmt::format("`{}` of ", budget.pattern);
  return {.message = fmt::format("no kernel matches {}this budget", part),
          .hint = "correct its `kernel` or `source`, or remove it"};
}

Sentences describe(const MissingExpectedFinding& expectation) {
  return {.message = fmt::format("the expected `{}` finding is gone", name_of(expectation.rule)),
          .hint = expectation_hint};
}

Sentences describe(const UnmatchedExpectation& expectation) {
  return {.message = fmt::format("no kernel matches {}, of which `{}` is expected",
                                 prose_list(expectation.kernel_globs), name_of(expectation.rule)),
          .hint = expectation_hint};
}

Sentences describe(const BrokenAssertion& assertion) {
  const auto value = assertion.value ? std::to_string(*assertion.value) : "unknown";
  return {.message = fmt::format("`{}` does not hold: {} is {}", assertion.claim,
                                 name_of(assertion.fact), value),
          .hint = "change the kernel, or the comment"};
}

Sentences describe(const UnmatchedAssertion& /*assertion*/) {
  return {.message = "this assertion is about no kernel that was built",
          .hint = "put it directly above the definition of a __global__ function"};
}

Sentences describe(const StaleWaiver& waiver) {
  return {.message = fmt::format("this waiver meets no `{}` finding", name_of(waiver.rule)),
          .hint = "remove it, or name the compilers that need it"};
}

}  // namespace twinptx::findings
