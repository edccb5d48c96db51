// The config's decisions, from its text to the findings of a report.
#include "pipeline/scope.h"

#include <gmock/gmock.h>

namespace twinptx::pipeline {
namespace {

using testing::ElementsAre;

// `copy<int>` has 192 bytes of local memory under clang, and none under nvcc.
// Returns "rule severity variant" for each finding.
Strings judged(const std::string& config) {
  const TempFolder folder;
  write_file(folder / "twinptx.toml", config);
  const auto workspace = workspace::open_workspace({.config = folder / "twinptx.toml"});
  const std::string source = folder / "src/k.cu";
  Report report{.variants = {{"nvcc", CompilerFamily::nvcc, "13.0.88"},
                             {"clang", CompilerFamily::clang, "22.1.8"}},
                .kernels = {{"ns::copy<int>",
                             source,
                             "sm_90",
                             {{"nvcc", {.frame_bytes = 0}}, {"clang", {.frame_bytes = 192}}}}},
                .findings = {{Rule::local_memory, Severity::error, "ns::copy<int>", source, "sm_90",
                              "clang"}}};
  policy::apply_policy(scope_of(workspace, {}), report);
  Strings lines;
  for (const auto& finding : report.findings) {
    lines.emplace_back(trim(fmt::format("{} {} {}", name_of(finding.rule),
                                        name_of(finding.severity), finding.variant)));
  }
  lines.resize(lines.size() + report.failures.size(), "failure");
  return lines;
}

const std::string kept = "local-memory error clang";
const std::string accepted = "local-memory note clang";

TEST(Policy, WaiverAppliesOnlyWhereEverySelectorMatches) {
  const std::string waiver = "[[waiver]]\nrule = 'local-memory'\nreason = 'known'\n";
  for (const auto* selector : {"kernel = 'copy'", "source = 'src'", "source = '*/k.cu'",
                               "compiler = 'clang-22'", "arch = 'sm_9*'"}) {
    EXPECT_THAT(judged(waiver + selector), ElementsAre(accepted)) << selector;
  }
  for (const auto* selector : {"kernel = 'cop'", "source = 'k.cu'", "variant = 'nvcc'"}) {
    EXPECT_THAT(judged(waiver + selector), ElementsAre(kept, "stale-waiver warning")) << selector;
  }
  EXPECT_THAT(judged(waiver + "compiler = 'clang-2'"), ElementsAre(kept));
}

TEST(Policy, SeverityCanBeChangedOrTurnedOff) {
  EXPECT_THAT(judged("rules.local-memory = 'warning'"), ElementsAre("local-memory warning clang"));
  EXPECT_THAT(judged("rules.local-memory = 'off'"), testing::IsEmpty());
}

TEST(Policy, ExpectationFailsWhereItsFindingIsMissing) {
  const std::string expect = "[[expect]]\nrule = 'local-memory'\n";
  EXPECT_THAT(judged(expect + "kernel = 'copy'\ncompiler = 'clang'"), ElementsAre(accepted));
  EXPECT_THAT(judged(expect + "kernel = 'copy'"), ElementsAre("expectation error nvcc", accepted));
  EXPECT_THAT(judged(expect + "kernel = 'copy'\nagainst = 'clang-19'"), ElementsAre(accepted));
  EXPECT_THAT(judged(expect + "kernel = 'gone'"),
              testing::UnorderedElementsAre("expectation error", kept));
}

TEST(Policy, BudgetExcusesWithinFailsBeyondAndCannotJudgeTheUnknown) {
  EXPECT_THAT(judged("[[budget]]\nframe_bytes = 192"), ElementsAre(accepted));
  EXPECT_THAT(judged("[[budget]]\nframe_bytes = 191"),
              testing::UnorderedElementsAre(kept, "budget error clang"));
  EXPECT_THAT(judged("[[budget]]\nregisters = 64\nvariant = 'nvcc'"), ElementsAre(kept, "failure"));
}

TEST(Policy, BudgetThatMeetsNoKernelFailsUnlessItIsForAnotherBuild) {
  const std::string budget = "[[budget]]\nframe_bytes = 0\nkernel = 'renamed'\n";
  EXPECT_THAT(judged(budget), testing::UnorderedElementsAre(kept, "budget error"));
  EXPECT_THAT(judged(budget + "arch = 'sm_100'"), ElementsAre(kept));
}

}  // namespace
}  // namespace twinptx::pipeline
