#include "model/rule.h"

namespace twinptx {
namespace {

// Indexed by Rule.
constexpr RuleInfo rule_rows[] = {
    {},
#define TWINPTX_RULE(name, id, its_severity, its_origin, ...) \
  {.rule = Rule::name,                                        \
   .severity = Severity::its_severity,                        \
   .origin = RuleOrigin::its_origin,                          \
   __VA_ARGS__},
#include "model/rules.def"
};

}  // namespace

std::span<const RuleInfo> rule_table() { return std::span(rule_rows).subspan(1); }

const RuleInfo& rule_info(Rule rule) {
  const auto index = static_cast<std::size_t>(rule);
  assert(index < std::size(rule_rows));
  return rule_rows[index];
}

bool covers(Rule named, Rule found) {
  assert(named != Rule::none);
  return found == named || rule_info(found).part_of == named;
}

std::optional<Rule> parse_rule(std::string_view id) {
  if (id.empty()) {
    return std::nullopt;
  }
  return parse_name<Rule>(id);
}

std::vector<std::string> rule_ids() {
  std::vector<std::string> ids;
  for (const auto& info : rule_table()) {
    ids.emplace_back(name_of(info.rule));
  }
  return ids;
}

}  // namespace twinptx
