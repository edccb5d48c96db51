// Every row of rules.def and facts.def reaches the reports, and names that are in no table survive.

#include <gmock/gmock.h>

#include "report/ci/junit.h"
#include "report/ci/markdown.h"
#include "report/common/fact_columns.h"
#include "report/common/rule_help.h"
#include "report/html/html.h"
#include "report/json/json.h"
#include "report/terminal/terminal.h"
#include "support/files.h"
#include "support/text.h"

namespace twinptx::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Report report_with_every_figure() {
  KernelFacts facts;
  std::int64_t next = 7000;
#define TWINPTX_FIGURE(name, ...) facts.name = ++next;
#include "model/facts.def"
  return {.command = Subcommand::compare,
          .variants = {{.name = "nvcc"}},
          .kernels = {{"k", "k.cu", "sm_90", {{"nvcc", facts}}}}};
}

TEST(FactTable, EveryFigureIsStoredAndReadBack) {
  const auto report = report_with_every_figure();
  EXPECT_EQ(from_json(to_json(report)).kernels.at(0).variants.at(0).facts,
            report.kernels[0].variants[0].facts);
}

TEST(FactTable, EveryLabelledFactIsInEveryView) {
  const auto report = report_with_every_figure();
  for (const auto fact : facts_in_views()) {
    const auto value = fact_text(report.kernels[0].variants[0].facts, fact, "no value");
    const std::string label(fact_info(fact).label);
    EXPECT_THAT(to_text(report, {}), AllOf(HasSubstr(label), HasSubstr(value)));
    EXPECT_THAT(to_markdown(report), AllOf(HasSubstr(fact_title(fact)), HasSubstr(value)));
    // The page looks the fact up in the JSON, so it must be a figure.
    EXPECT_THAT(to_html(report), AllOf(HasSubstr(fmt::format(R"("key":"{}")", name_of(fact))),
                                       HasSubstr(fmt::format(R"("{}":7)", name_of(fact)))));
  }
}

TEST(RuleTable, EveryRuleHasASectionInTheManualOrHelpInItsRow) {
  for (const auto& id : rule_ids()) {
    EXPECT_THAT(rule_help(id), AllOf(HasSubstr("\nCost: "), HasSubstr("\nFix"))) << id;
  }
}

TEST(RuleTable, EverySectionOfTheManualIsARule) {
  const auto manual = read_file(TWINPTX_SOURCE_DIR "/docs/rules.md");
  for (const auto line : split_lines(manual)) {
    if (line.starts_with("## ")) {
      EXPECT_TRUE(parse_rule(line.substr(3))) << line;
    }
  }
}

TEST(RuleTable, ARowCanExplainItsRule) {
  EXPECT_EQ(help_from_row({.hint = "pad it", .meaning = "Lanes collide.", .cost = "they wait"}),
            "Lanes collide.\n\nCost: they wait.\n\nFix: pad it.");
}

TEST(SavedReport, NamesOfALaterVersionAreKept) {
  const auto report = from_json(R"({"schema": 1, "command": "new-command", "kernels": [],
      "variants": [{"name": "v", "compiler": "new-compiler"}],
      "findings": [{"rule": "new-rule", "cause": "new-cause", "severity": "error"}],
      "cases": [{"name": "c", "verdict": "new-verdict"}]})");
  EXPECT_THAT(to_json(report),
              AllOf(HasSubstr("new-command"), HasSubstr("new-compiler"), HasSubstr("new-rule"),
                    HasSubstr("new-cause"), HasSubstr("new-verdict")));
  EXPECT_THAT(to_text(report, {}), HasSubstr("[new-rule]"));
  EXPECT_THAT(to_junit(report), HasSubstr("not checked: new-verdict"));
}

}  // namespace
}  // namespace twinptx::report
