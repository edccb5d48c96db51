// What a rule means, what it costs and how to fix it, in Markdown.
#pragma once

#include <string>
#include <string_view>

#include "model/rule.h"

namespace twinptx::report {

// The rule's section of docs/rules.md, which the build embeds, or else what its row of rules.def
// says. Empty for an unknown rule.
std::string rule_help(std::string_view id);

// Empty unless the row has a `meaning`.
std::string help_from_row(const RuleInfo& rule);

}  // namespace twinptx::report
