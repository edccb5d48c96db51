// `twinptx explain` prints a section of docs/rules.md, which the build embeds.
#include <memory>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "model/finding.h"
#include "report/common/rule_help.h"
#include "support/error.h"
#include "support/suggest.h"

namespace twinptx::cli {
namespace {

std::string rule_section(std::string_view id) {
  const auto rule = parse_rule(id);
  if (!rule) {
    throw Error("there is no rule `{}`", id).hint(suggest_choice(id, rule_ids()));
  }
  return fmt::format("{} ({} by default)\n\n{}\n", id, name_of(rule_info(*rule).severity),
                     report::rule_help(id));
}

std::string rule_list() {
  std::string text;
  for (const auto& info : rule_table()) {
    text += fmt::format("{:20}{}\n", name_of(info.rule), name_of(info.severity));
  }
  return text;
}

}  // namespace

Action declare_explain(CLI::App& app, Invocation& /*invocation*/) {
  const auto id = std::make_shared<std::string>();
  app.add_option("RULE", *id, "With none, the rules are listed");
  return [id] {
    print(stdout, id->empty() ? rule_list() : rule_section(*id));
    return status_clean;
  };
}

}  // namespace twinptx::cli
