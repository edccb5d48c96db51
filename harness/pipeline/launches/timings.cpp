#include "pipeline/launches/timings.h"

#include "bench/judge_timings.h"

namespace twinptx::pipeline {
namespace {

// As if each round had been a test binary with one case.
std::vector<TimedVariant> as_cases(const launches::KernelOutcome& kernel,
                                   const launches::TimedLaunch& timed) {
  std::vector<TimedVariant> variants;
  for (std::size_t side = 0; side < timed.variants.size(); ++side) {
    auto& variant = variants.emplace_back(TimedVariant{timed.variants[side]});
    for (const auto& samples : timed.samples_us[side]) {
      const CaseRecord record{
          .name = kernel.name,
          .location = {shown_path(kernel.location.file), kernel.location.line},
          .status = TestStatus::passed,
          .timings = {{.name = timed.launch, .kernels = {kernel.name}, .samples_us = samples}}};
      variant.rounds.push_back(
          {.backend = BackendKind::gpu, .status = TestStatus::passed, .cases = {record}});
    }
  }
  return variants;
}

}  // namespace

void judge_launch_timings(const std::vector<LaunchedKernel>& kernels, const std::string& device,
                          std::optional<double> max_slowdown, Report& report) {
  for (const auto& kernel : kernels) {
    for (const auto& timed : kernel.outcome.timings) {
      Report own{.command = report.command};
      judge_timings(as_cases(kernel.outcome, timed), device,
                    timed.variants.size() > 1 ? max_slowdown : std::nullopt, own);
      append(report.timings, own.timings);
      for (auto& finding : own.findings) {
        finding.rests_on_guess = !timed.is_stated;
        report.findings.push_back(std::move(finding));
      }
      if (timed.is_stated) {
        append(report.failures, own.failures);
      }
    }
  }
}

}  // namespace twinptx::pipeline
