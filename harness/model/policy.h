// What a project has decided about its findings, in twinptx.toml.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/finding.h"
#include "model/selector.h"

namespace twinptx {

struct Waiver {
  Selector selector;
  Rule rule = Rule::none;
  std::string reason;
};

struct Expectation {
  Selector selector;
  Rule rule = Rule::none;
  std::string reason;
  Strings against;  // compilers, one of which must be in the run for the finding to show
};

struct Budget {
  Selector selector;
  std::vector<std::pair<Fact, std::int64_t>> limits;  // sorted by the facts' names
};

struct Policy {
  std::map<Rule, std::optional<Severity>> severities;  // nothing turns a rule off
  std::vector<Waiver> waivers;
  std::vector<Expectation> expectations;
  std::vector<Budget> budgets;
};

}  // namespace twinptx
