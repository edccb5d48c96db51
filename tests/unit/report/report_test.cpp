#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "report/common/short_names.h"
#include "report/json/json.h"
#include "report/terminal/page.h"
#include "report/terminal/terminal.h"

namespace twinptx::report {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

KernelReport kernel_with(const std::string& name, std::int64_t clang_registers) {
  return {name,
          "k.cu",
          "sm_90",
          {{"nvcc", {.registers = 32}}, {"clang", {.registers = clang_registers}}}};
}

Finding finding_in(const std::string& kernel, Severity severity, int line = 3) {
  return {.rule = Rule::fp64,
          .severity = severity,
          .kernel = kernel,
          .source = "k.cu",
          .arch = "sm_90",
          .variant = "clang",
          .location = {"k.cu", line},
          .message = "it is slow"};
}

Report comparison() {
  return {
      .command = Subcommand::compare,
      .variants = {{.name = "nvcc"}, {.name = "clang"}},
      .kernels = {kernel_with("same", 32), kernel_with("differs", 40), kernel_with("faulty", 32)},
      .findings = {finding_in("faulty", Severity::error)}};
}

TEST(Terminal, ShowsOnlyWhatDiffersWorstFirstAndATotal) {
  EXPECT_THAT(
      to_text(comparison(), {}),
      AllOf(ContainsRegex("faulty.*k.cu:3: error: it is slow.*differs"), Not(HasSubstr("same")),
            testing::EndsWith(
                "FAILED: 3 kernels, 1 with differences; 1 error, 0 warnings, 0 notes\n")));
  EXPECT_THAT(to_text(comparison(), {.all = true}), HasSubstr("same"));
}

TEST(Terminal, UnknownIsNotZero) {
  EXPECT_THAT(to_text(comparison(), {}), ContainsRegex("nvcc +32 +\\? +\\?"));
}

TEST(Terminal, SameFindingOnManyLinesIsWrittenOnce) {
  auto report = comparison();
  for (const int line : {4, 5, 9}) {
    report.findings.push_back(finding_in("faulty", Severity::error, line));
  }
  EXPECT_THAT(to_text(report, {}),
              AllOf(HasSubstr("also on lines 4-5, 9"), Not(HasSubstr("k.cu:4"))));
}

TEST(Terminal, SameFindingInAnotherKernelTakesOneLine) {
  auto report = comparison();
  report.findings.push_back(finding_in("same", Severity::error));
  EXPECT_THAT(after(to_text(report, {}), "it is slow"),
              AllOf(HasSubstr("k.cu:3: error [fp64], as above"), Not(HasSubstr("it is slow"))));
}

TEST(Terminal, FailureIsNeverAPass) {
  const Report report{.command = Subcommand::compare,
                      .failures = {{.message = "it did not build"}}};
  EXPECT_THAT(to_text(report, {}), AllOf(HasSubstr("INCOMPLETE"), Not(HasSubstr("PASSED"))));
}

TEST(Terminal, GateSaysWhichFiguresAreIncomplete) {
  Report report{.command = Subcommand::check};
  report.kernels.assign(9, {"k", "k.cu", "sm_90", {{"nvcc", {.incomplete = "f is not linked"}}}});
  EXPECT_THAT(to_text(report, {}),
              AllOf(HasSubstr("not checked: part of k under nvcc for sm_90: f is"),
                    HasSubstr("not checked: 5 more parts")));
}

TEST(Terminal, UsersTextCannotMoveTheCursor) {
  auto report = comparison();
  report.findings[0].source_line = "x = 1; // \x1b[2J\r\xc2\x9b";
  EXPECT_THAT(to_text(report, {}), AllOf(HasSubstr("x = 1;"), Not(HasSubstr("\x1b")),
                                         Not(HasSubstr("\r")), Not(HasSubstr("\xc2\x9b"))));
  EXPECT_THAT(to_text(comparison(), {.colour = true}), HasSubstr("\x1b["));
}

TEST(ShortNames, AreShortAndStayUnique) {
  const auto long_name = [](const std::string& inner) {
    return "sort<A<B<C<" + std::string(200, 'x') + inner + ">>>>";
  };
  const auto names = short_names({.kernels = {{long_name("1")}, {long_name("2")}, {"k<int>"}}});
  EXPECT_EQ(names.at("k<int>"), "k<int>");
  EXPECT_NE(names.at(long_name("1")), names.at(long_name("2")));
  EXPECT_THAT(names.at(long_name("1")),
              AllOf(testing::StartsWith("sort<A<B<"), testing::SizeIs(testing::Lt(90))));
}

TEST(Json, HasTheKeysOfTheInterfaceAndNullForUnknowns) {
  auto report = comparison();
  report.findings[0].related = {{{"k.cu", 20}}};
  report.findings[0].source_line = "caf\xe9";
  report.diffs = {{.kernel = "faulty", .verdict = Verdict::changed, .added = 1, .removed = 2}};
  const auto json = nlohmann::json::parse(to_json(report)).flatten();
  const auto promised = nlohmann::json::parse(R"({"schema": 1,
    "kernels": [{"name": "same", "source": "k.cu", "arch": "sm_90",
                 "variants": {"clang": {"registers": 32, "frame_bytes": null, "spill_store_bytes": null}}}],
    "findings": [{"rule": "fp64", "severity": "error", "kernel": "faulty", "variant": "clang", "file": "k.cu",
                  "line": 3, "variables": [], "related": [{"file": "k.cu", "line": 20}],
                  "message": "it is slow", "hint": ""}],
    "diffs": [{"kernel": "faulty", "level": "ptx", "verdict": "changed", "added": 1, "removed": 2}]})")
                            .flatten();
  for (const auto& [key, value] : promised.items()) {
    EXPECT_EQ(json.at(key), value) << key;
  }
}

}  // namespace
}  // namespace twinptx::report
