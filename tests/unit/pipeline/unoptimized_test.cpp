#include "pipeline/unoptimized.h"

#include <gmock/gmock.h>

namespace twinptx::pipeline {
namespace {

TEST(Unoptimized, OneFindingStandsForThoseInAndAgainstThatBuild) {
  const UnoptimizedBuilds builds{{{"k.cu", "clang", "sm_90"}, findings::NoOptimization::no_level}};
  Report report{.findings = unoptimized_findings(builds)};
  const auto add = [&](Rule rule, Severity severity, const char* variant, const Strings& rivals) {
    report.findings.push_back({.rule = rule,
                               .severity = severity,
                               .source = "k.cu",
                               .arch = "sm_90",
                               .variant = variant,
                               .avoided_by = rivals});
  };
  add(Rule::local_memory, Severity::error, "clang", {"nvcc"});
  add(Rule::narrow_access, Severity::warning, "nvcc", {"clang"});
  add(Rule::fp64, Severity::warning, "nvcc", {"clang"});
  add(Rule::budget, Severity::warning, "clang", {});
  fold_unoptimized(builds, report);
  Strings left;
  for (const auto& finding : report.findings) {
    left.push_back(fmt::format("{} {}", name_of(finding.rule), name_of(finding.severity)));
  }
  EXPECT_THAT(left, testing::UnorderedElementsAre("unoptimized-build error", "fp64 warning",
                                                  "budget warning"));
}

}  // namespace
}  // namespace twinptx::pipeline
