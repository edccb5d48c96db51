#include "report/rule_help.h"

#include "report/embedded.h"
#include "support/text.h"

namespace twinptx::report {

std::string_view rule_help(std::string_view rule) {
  return trim(before(after(rules_page, fmt::format("\n## {}\n", rule)), "\n## "));
}

}  // namespace twinptx::report
