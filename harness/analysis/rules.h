// The table of rules. docs/rules.md has a section for each, which `twinptx explain` prints.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/subject.h"

namespace twinptx::analysis {

using Findings = std::vector<Finding>;

// What a rule wants for its second look at a kernel.
struct Evidence {
  bool sass = false;
  bool names = false;
};

struct Rule {
  std::string_view id;
  Severity severity = Severity::warning;
  // Findings about `build`. Null for rules that other modules raise. A check sets `library` or
  // `accepted` to make a finding a note, and leaves the rule, severity and variant to run_rules.
  Findings (*check)(const Build& build, const Subject& subject) = nullptr;
  Evidence wants;
  bool is_run_time = false;  // raised by running code, not by reading it
};

std::span<const Rule> all_rules();
Strings rule_ids();
const Rule* find_rule(std::string_view id);

// Gives a finding that another module raises the default severity of its rule.
Finding with_severity(Finding finding);

// The findings of every rule about every build, less their kernel, source and architecture.
Findings run_rules(const Subject& subject);

}  // namespace twinptx::analysis
