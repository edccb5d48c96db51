// Findings about a project's own decisions, in its config and in its comments: budgets,
// expectations, assertions and waivers.
#pragma once

#include "model/facts.h"
#include "model/finding.h"
#include "support/text.h"

namespace twinptx::findings {

struct BrokenBudget {
  Fact fact = {};
  std::int64_t value = 0;
  std::int64_t limit = 0;
};
Sentences describe(const BrokenBudget& budget);

struct UnmatchedBudget {
  std::string pattern;  // one of several; empty for the whole budget
};
Sentences describe(const UnmatchedBudget& budget);

struct MissingExpectedFinding {
  Rule rule = Rule::none;
};
Sentences describe(const MissingExpectedFinding& expectation);

struct UnmatchedExpectation {
  Rule rule = Rule::none;
  Strings kernel_globs;
};
Sentences describe(const UnmatchedExpectation& expectation);

struct BrokenAssertion {
  std::string claim;  // as written
  Fact fact = {};
  Figure value;
};
Sentences describe(const BrokenAssertion& assertion);

struct UnmatchedAssertion {};
Sentences describe(const UnmatchedAssertion& assertion);

struct StaleWaiver {
  Rule rule = Rule::none;
};
Sentences describe(const StaleWaiver& waiver);

}  // namespace twinptx::findings
