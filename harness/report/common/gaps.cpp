#include "report/common/gaps.h"

#include "report/common/outcome.h"
#include "report/common/plain_text.h"
#include "report/common/short_names.h"

namespace twinptx::report {
namespace {

void add_incomplete_kernels(const Report& report, Strings& limits) {
  const auto names = short_names(report);
  for (const auto& kernel : report.kernels) {
    for (const auto& [variant, facts] : kernel.variants) {
      if (!facts.incomplete.empty()) {
        limits.push_back(fmt::format("part of {} under {} for {}: {}", names.at(kernel.name),
                                     variant, kernel.arch, facts.incomplete));
      }
    }
  }
}

void add_undecided_cases(const Report& report, Strings& limits) {
  if (!report.failures.empty()) {
    return;  // a failure may well be the same gap, and is not counted twice
  }
  for (const auto& result : report.cases) {
    const auto tells_why = [&](const Limit& limit) { return limit.is_of_case(result.name); };
    if (is_undecided(result) && std::ranges::none_of(report.not_checked, tells_why)) {
      limits.push_back(fmt::format("case {}: {}", result.name, name_of(result.verdict)));
    }
  }
}

void add_noisy_timings(const Report& report, Strings& limits) {
  for (const auto& timing : report.timings) {
    for (const auto& own : timing.variants) {
      if (own.verdict == TimingVerdict::too_noisy) {
        limits.push_back(fmt::format("the time of {}: {} under {}, which was too noisy to tell",
                                     timing.case_name, timing.name, own.variant));
      }
    }
  }
}

}  // namespace

Strings limits_of(const Report& report) {
  Strings limits;
  for (const auto& limit : report.not_checked) {
    limits.push_back(limit.text());
  }
  add_incomplete_kernels(report, limits);
  add_undecided_cases(report, limits);
  add_noisy_timings(report, limits);
  return limits;
}

std::string failure_prefix(const Failure& failure) {
  if (failure.source.empty()) {
    return "";
  }
  return failure.source + prefixed(" under ", failure.variant) + ": ";
}

std::string failure_text(const Failure& failure) {
  return printable(failure_prefix(failure) + failure.message + prefixed("\nhint: ", failure.hint));
}

KernelGaps::KernelGaps(const Report& report) {
  for (const auto& limit : report.not_checked) {
    if (limit.kind() == Limit::Kind::facts_only) {
      why_no_rules_ = limit.text();
    }
  }
  for (const auto& failure : report.failures) {
    const auto summary = clipped(before(failure.message, "\n"), 200);
    if (failure.kind == FailureKind::no_goldens) {
      first_failures_.try_emplace({"", failure.variant}, summary);
    } else if (!failure.source.empty()) {
      first_failures_.try_emplace({failure.source, failure.variant}, summary);
    }
  }
}

std::string KernelGaps::reason(const KernelReport& kernel, const std::string& variant) const {
  const SourceAndVariant keys[] = {{kernel.source, variant}, {kernel.source, ""}, {"", variant}};
  for (const auto& key : keys) {
    if (const auto failure = first_failures_.find(key); failure != first_failures_.end()) {
      return failure->second;
    }
  }
  const auto own = std::ranges::find(kernel.variants, variant, &VariantFacts::variant);
  if (own == kernel.variants.end()) {
    return "";
  }
  if (!own->facts.incomplete.empty()) {
    return own->facts.incomplete;
  }
  return why_no_rules_;
}

}  // namespace twinptx::report
