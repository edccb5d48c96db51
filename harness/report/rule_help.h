// The sections of docs/rules.md, which the build embeds.
#pragma once

#include <string_view>

namespace twinptx::report {

// What a rule means, what it costs and how to fix it, in Markdown. Empty for an unknown rule.
std::string_view rule_help(std::string_view rule);

}  // namespace twinptx::report
