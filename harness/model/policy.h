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
  std::string rule;
  std::string reason;
};

struct Expectation {
  Selector selector;
  std::string rule;
  std::string reason;
  Strings against;  // compilers, one of which must be in the run for the finding to show
};

struct Budget {
  Selector selector;
  std::map<std::string, std::int64_t> limits;  // by the name of a fact
};

struct Policy {
  std::map<std::string, std::optional<Severity>> severities;  // nothing turns a rule off
  std::vector<Waiver> waivers;
  std::vector<Expectation> expectations;
  std::vector<Budget> budgets;
};

}  // namespace twinptx
