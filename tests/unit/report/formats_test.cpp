#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "report/ci/github.h"
#include "report/ci/junit.h"
#include "report/ci/markdown.h"
#include "report/ci/markdown_text.h"
#include "report/ci/sarif.h"
#include "report/html/html.h"
#include "report/json/json.h"
#include "support/error.h"
#include "support/files.h"

namespace twinptx::report {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using testing::ThrowsMessage;

// Written when the schema was published, and never to be changed.
std::string kept_text() {
  return read_file(TWINPTX_SOURCE_DIR "/tests/fixtures/report_schema_1.json");
}

Report kept_report() { return from_json(kept_text()); }

const std::string awkward = "</script>|`]]>\x1b[31m\n::error::x %0A \xff {0} [a](1) @octocat";

Report awkward_report() {
  return {.command = Subcommand::compare,
          .variants = {{.name = awkward}},
          .kernels = {{awkward, awkward, awkward, {{awkward, {.registers = 8}}}}},
          .findings = {{.rule = Rule::fp64,
                        .severity = Severity::error,
                        .kernel = awkward,
                        .source = awkward,
                        .arch = awkward,
                        .variant = awkward,
                        .location = {awkward, 3},
                        .source_line = awkward,
                        .variables = {awkward},
                        .message = awkward}},
          .failures = {{awkward, awkward, awkward, awkward}},
          .not_checked = {awkward}};
}

Report many_findings(int count) {
  Report report{.command = Subcommand::check};
  for (int at = 0; at < count; ++at) {
    report.findings.push_back({.rule = Rule::fp64,
                               .severity = at + 1 < count ? Severity::warning : Severity::error,
                               .kernel = fmt::format("kernel_{}", at),
                               .location = {"k.cu", at + 1},
                               .message = std::string(100, 'x')});
  }
  return report;
}

nlohmann::json sarif_run(const Report& report) {
  return nlohmann::json::parse(to_sarif(report)).at("runs").at(0);
}

TEST(SavedReport, KeptSampleLosesAndChangesNothing) {
  const auto again = nlohmann::json::parse(to_json(kept_report()));
  for (const auto& change : nlohmann::json::diff(nlohmann::json::parse(kept_text()), again)) {
    EXPECT_EQ(change["op"], "add") << change;
  }
}

TEST(SavedReport, KeysReachTheirOwnMembers) {
  const auto report = kept_report();
  const auto& [variant, facts] = report.kernels.at(1).variants.at(1);
  EXPECT_EQ(variant, "clang");
  EXPECT_EQ(facts.frame_bytes, 192);
  EXPECT_EQ(facts.stack_bytes, 200);
  EXPECT_EQ(facts.ptx_accesses, (AccessCounts{{{Space::local, true, 64}, 3}}));
  EXPECT_EQ(report.kernels[0].variants.at(0).facts.registers, std::nullopt);
  EXPECT_EQ(report.findings.at(0).slots.at(1).bytes, 48);
  EXPECT_EQ(report.findings.at(2).accepted, "waived: for debugging");
  EXPECT_EQ(report.timings.at(0).variants.at(1).time_ratio, 2);
}

TEST(SavedReport, EveryFormatIsAFunctionOfTheJson) {
  const auto report = awkward_report();
  for (const auto render : {to_json, to_markdown, to_sarif, to_junit, to_html, to_annotations}) {
    EXPECT_EQ(render(from_json(to_json(report))), render(report));
  }
}

TEST(SavedReport, OtherTextIsRefusedWithItsPlace) {
  const auto refused = [](const std::string& text, const std::string& why) {
    EXPECT_THAT([&] { from_json(text); }, ThrowsMessage<Error>(HasSubstr(why)));
  };
  const auto kept_but = [](auto from, auto to) { return replace_all(kept_text(), from, to); };
  refused("", "not JSON");
  refused(kept_text().substr(0, 900), "not JSON");
  refused("[]", "not an object");
  refused(R"({"schema": 1})", ".kernels is not there");
  refused(R"({"schema": 2})", "its schema is 2");
  refused(std::string(100'000, '['), "nests");
  refused(kept_but(R"("note")", R"("fatal")"), ".findings[2].severity is not a known name");
  refused(kept_but("192,", "1.5,"), ".kernels[1].variants.clang.frame_bytes");
  refused(kept_but(R"("line": 9)", R"("line": 99999999999)"), ".findings[1].line");
  refused(kept_but(R"("index": 1)", R"("index": 2)"), "no shard 2 of 1");
}

TEST(SavedReport, AccessesOfALaterKindAreUnknown) {
  const auto report = from_json(replace_all(kept_text(), R"("local")", R"("tensor")"));
  const auto& facts = report.kernels.at(1).variants.at(1).facts;
  EXPECT_EQ(facts.ptx_accesses, std::nullopt);
  EXPECT_EQ(facts.frame_bytes, 192);
}

TEST(Formats, NoneHoldsAControlCharacterOrBadUtf8) {
  for (const auto render : {to_json, to_markdown, to_sarif, to_junit, to_html, to_annotations}) {
    EXPECT_THAT(render(awkward_report()), AllOf(Not(HasSubstr("\x1b")), Not(HasSubstr("\xff"))));
  }
}

TEST(Markdown, UsersTextMakesNoMarkup) {
  EXPECT_EQ(markdown_code("a`b"), "`` a`b ``");
  EXPECT_EQ(markdown_prose("`x<1>` in <b> *a* _b_ c_d [e](f)"),
            R"(`x<1>` in &lt;b\> \*a\* \_b\_ c_d \[e\](f))");
  EXPECT_EQ(markdown_prose("ask @octocat, one ` tick\n- line"),
            R"(ask `@octocat`, one \` tick - line)");
  EXPECT_EQ(markdown_prose("use __launch_bounds__(1, 2) now"), "use `__launch_bounds__(1, 2)` now");
  EXPECT_EQ(markdown_prose("`a``b`"), "`a` `b`");
  EXPECT_EQ(markdown_block("```", "text"), "````text\n```\n````\n");
  EXPECT_EQ(markdown_row({"`a|b`", "c"}), "| `a\\|b` | c |\n");
}

TEST(Markdown, SpanOfCodeHoldsAWholeNameAndNoPunctuation) {
  EXPECT_EQ(markdown_prose("in ns::k<int, 2>, (see #12)."), "in `ns::k<int, 2>`, (see `#12`).");
  EXPECT_EQ(markdown_prose("(anonymous namespace)::k: a < b (__fdividef)"),
            "`(anonymous namespace)::k`: a &lt; b (`__fdividef`)");
  EXPECT_EQ(markdown_prose("k<A::b<...>>, a::b<2 and GH-1"), "`k<A::b<...>>`, `a::b<2` and `GH-1`");
}

TEST(Markdown, SpanOfCodeSurvivesAStrayBacktickAndACut) {
  EXPECT_EQ(markdown_prose("`a_*` and a ` tick"), R"(`a_*` and a \` tick)");
  EXPECT_THAT(markdown_prose(std::string(590, 'x') + " `*p = *q + 1;`"),
              testing::EndsWith(" `*p = ...`"));
}

TEST(Markdown, DetailKeepsItsSpansOfCode) {
  auto report = many_findings(1);
  report.variants = {{.name = "a`b"}};
  report.findings[0].details = {"the largest value is `acc`", "1. `a`", "[0]: *1*"};
  EXPECT_THAT(to_markdown(report),
              AllOf(HasSubstr("- the largest value is `acc`\n- 1\\. `a`\n- `[0]: *1*`\n"),
                    HasSubstr("Variants: `` a`b ``")));
}

TEST(Markdown, FindingHasItsPathSourceAndFix) {
  EXPECT_THAT(to_markdown(kept_report()),
              AllOf(StartsWith("## ⛔ twinptx compare: INCOMPLETE"), HasSubstr("`src/k.cu:3`"),
                    HasSubstr("3 | int a[32], b[12];"), HasSubstr("- Fix: make every subscript"),
                    HasSubstr("rdc.cu under clang: it does not compile"),
                    HasSubstr("**not checked**: not-compared")));
}

TEST(Markdown, FitsACommentWithTheWorstFirst) {
  auto report = many_findings(3000);
  report.failures.assign(500, {.message = std::string(100'000, 'y')});
  report.not_checked.assign(500, std::string(1000, '<'));
  const auto text = to_markdown(report);
  EXPECT_LE(text.size(), 65'536);
  EXPECT_LT(text.find("kernel_2999"), text.find("kernel_0"));
  EXPECT_THAT(text,
              AllOf(HasSubstr("more warnings left out"), HasSubstr("more failures left out")));
}

TEST(Markdown, PassWithLimitsIsNotGreen) {
  struct Run {
    std::string command;
    Limits not_checked;
  };
  const auto to_markdown = [](const Run& run) {
    return report::to_markdown(
        {.command = OpenEnum<Subcommand>::from_name(run.command), .not_checked = run.not_checked});
  };
  EXPECT_THAT(to_markdown({.command = "check"}), HasSubstr("✅"));
  EXPECT_THAT(to_markdown({.command = "check", .not_checked = {"SASS"}}),
              AllOf(Not(HasSubstr("✅")), HasSubstr("Not checked: SASS")));
}

TEST(Formats, WaivedCaseAndNoisyTimingAreNoCleanPass) {
  for (const auto& report :
       {Report{.cases = {{.name = "c", .verdict = CaseVerdict::needs_gpu}}},
        Report{.timings = {{.variants = {{.verdict = TimingVerdict::too_noisy}}}}}}) {
    EXPECT_THAT(to_markdown(report), Not(HasSubstr("✅")));
    EXPECT_EQ(sarif_run(report)["invocations"][0]["toolExecutionNotifications"].size(), 1);
    EXPECT_THAT(to_annotations(report), HasSubstr("Not checked"));
    EXPECT_THAT(to_html(report), HasSubstr(R"("limit 0)"));
  }
}

TEST(Formats, KernelThatMissedACheckIsNotClean) {
  const auto is_clean = [](Report report) {
    report.kernels = {{"k", "k.cu", "sm_90", {{"nvcc"}}}};
    report = from_json(to_json(report));  // which gets the kinds of the gaps from their words
    const bool passes = contains(to_junit(report), R"(name="k [nvcc sm_90]"></testcase>)");
    EXPECT_NE(contains(to_html(report), R"("gap 0 nvcc")"), passes);
    return passes;
  };
  EXPECT_FALSE(is_clean({.not_checked = {"the rules (--facts-only)"}}));
  EXPECT_FALSE(is_clean({.failures = {{"ptx-golden", "nvcc", "there is no golden of nvcc"}}}));
  EXPECT_FALSE(is_clean({.failures = {{"k.cu", "nvcc", "its budget was not checked"}}}));
  EXPECT_FALSE(is_clean({.failures = {{"k.cu", "", "nvdisasm crashed"}}}));
  EXPECT_TRUE(
      is_clean({.failures = {{"k.cu", "clang", "no good"}, {"other.cu", "nvcc", "no good"}}}));
}

TEST(Sarif, EveryResultIsInAFile) {
  const auto uri = [](const std::string& source) {
    const Report report{.kernels = {{"k", "first.cu"}},
                        .findings = {{.rule = Rule::portability, .source = source}}};
    return sarif_run(
        report)["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"];
  };
  EXPECT_EQ(uri(""), "first.cu");
  EXPECT_EQ(uri("k.cu#2"), "k.cu");
  EXPECT_EQ(uri("libk.a(k.o)#2"), "libk.a");
  EXPECT_EQ(uri("c#/k.cu"), "c%23/k.cu");
}

TEST(Sarif, ResultHasItsRuleAndItsPlaceInTheRepository) {
  const auto run = sarif_run(kept_report());
  const auto& result = run["results"][0];
  const auto& place = result["locations"][0]["physicalLocation"];
  EXPECT_EQ(place["artifactLocation"]["uri"], "src/k.cu");
  EXPECT_EQ(place["region"]["startLine"], 3);
  const auto& rule = run["tool"]["driver"]["rules"][result["ruleIndex"].get<std::size_t>()];
  EXPECT_EQ(rule["id"], "local-memory");
  EXPECT_THAT(rule["shortDescription"]["text"].get<std::string>(), HasSubstr("stack frame"));
}

TEST(Sarif, AcceptedFindingIsNoResult) {
  auto report = many_findings(5);
  accept(report.findings[0], AcceptedBy::waiver, "for debugging");
  accept(report.findings[1], AcceptedBy::golden);
  accept(report.findings[2], AcceptedBy::expectation);
  accept(report.findings[3], AcceptedBy::base_commit);
  report.findings[4].location.line = 0;
  const auto results = sarif_run(report)["results"];
  ASSERT_EQ(results.size(), 1);
  EXPECT_EQ(results[0]["level"], "error");
  EXPECT_FALSE(results[0]["locations"][0]["physicalLocation"].contains("region"));
}

TEST(Sarif, WhatWasNotCheckedIsANotification) {
  const auto invocation = sarif_run(kept_report())["invocations"][0];
  EXPECT_EQ(invocation["executionSuccessful"], false);
  EXPECT_EQ(invocation["toolExecutionNotifications"].size(), 3);
  EXPECT_EQ(sarif_run({})["invocations"][0]["executionSuccessful"], true);
}

TEST(Sarif, FingerprintsSurviveEditsAndTellFindingsApart) {
  const auto print = [](const Report& report, std::size_t at) {
    return sarif_run(report)["results"][at].at("partialFingerprints");
  };
  auto moved = kept_report();
  moved.findings[0].location.line += 7;
  moved.findings[0].message = "now 200 bytes";
  moved.findings[0].source_line.insert(0, "\t");
  EXPECT_EQ(print(moved, 0), print(kept_report(), 0));
  moved.findings[1] = moved.findings[0];
  moved.findings[1].location.line += 1;
  EXPECT_NE(print(moved, 0), print(moved, 1));
}

TEST(Sarif, UsersTextMakesNoPlaceholderLinkOrUri) {
  const auto result = sarif_run(awkward_report())["results"][0];
  EXPECT_THAT(result["message"]["text"].get<std::string>(), HasSubstr("{{0}} [a] (1)"));
  EXPECT_THAT(
      result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].get<std::string>(),
      StartsWith("%3C/script%3E%7C%60%5D%5D%3E%1B"));
}

TEST(Junit, ErrorsFailAndWhatWasNotCheckedDoesNotPass) {
  EXPECT_THAT(
      to_junit(kept_report()),
      AllOf(HasSubstr(R"(tests="10" failures="2" errors="1" skipped="3")"),
            HasSubstr("name=\"walk [clang sm_90]\">\n      <failure type=\"local-memory\""),
            HasSubstr("name=\"idle\">\n      <skipped message=\"not checked: not-compared")));
}

TEST(Junit, UsersTextMakesNoMarkup) {
  EXPECT_THAT(to_junit(awkward_report()), AllOf(HasSubstr("&lt;/script&gt;|`]]&gt;"),
                                                Not(HasSubstr("]]>")), Not(HasSubstr("</script"))));
}

TEST(Annotations, NameTheFileAndLineAndSkipNotes) {
  EXPECT_THAT(
      to_annotations(kept_report()),
      AllOf(HasSubstr("\n::error file=src/k.cu,line=3,title=twinptx%3A local-memory::`a`"),
            HasSubstr("::warning title=twinptx%3A not checked::"), Not(HasSubstr("printf"))));
}

TEST(Annotations, UsersTextMakesNoCommand) {
  const auto text = to_annotations(awkward_report());
  EXPECT_EQ(split_lines(text).size(), 3);
  EXPECT_THAT(text, HasSubstr("%0A%3A%3Aerror%3A%3Ax %250A"));
  EXPECT_EQ(without_workflow_commands("a::b\n  ::error::x\n\u00A0::x ##[error]\n"),
            "a::b\n  \\::error::x\n\u00A0\\::x ## [error]\n");
}

TEST(Annotations, ThoseThatGitHubWouldDropAreCounted) {
  const auto text = to_annotations(many_findings(31));
  EXPECT_EQ(split_lines(text).size(), 11);
  EXPECT_THAT(text, HasSubstr("21 more warnings"));
}

TEST(Html, KeepsTheWorstKernelsCodeWhenNotAllFits) {
  auto report = many_findings(2);
  for (const auto* name : {"kernel_0", "kernel_1"}) {
    report.kernels.push_back({.name = name, .variants = {{"nvcc"}}});
    report.listings.push_back(
        {.kernel = name, .ptx = CodeText{{std::string(most_listing_bytes, 'x')}}});
  }
  const auto page = to_html(report);
  EXPECT_TRUE(contains(page, R"(data-kernel="0">null<)"));
  EXPECT_TRUE(contains(page, R"(data-kernel="1">{)"));
}

}  // namespace
}  // namespace twinptx::report
