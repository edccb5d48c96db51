#include "report/common/rule_help.h"

#include "report/common/embedded.h"
#include "support/text.h"

namespace twinptx::report {

std::string rule_help(std::string_view id) {
  const auto section = trim(before(after(rules_page, fmt::format("\n## {}\n", id)), "\n## "));
  const auto rule = parse_rule(id);
  if (section.empty() && rule) {
    return help_from_row(rule_info(*rule));
  }
  return std::string(section);
}

std::string help_from_row(const RuleInfo& rule) {
  if (rule.meaning.empty()) {
    return "";
  }
  return fmt::format("{}\n\nCost: {}.\n\nFix: {}.", rule.meaning, rule.cost, rule.hint);
}

}  // namespace twinptx::report
