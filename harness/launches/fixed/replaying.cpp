#include "launches/fixed/replaying.h"

#include "launches/verdict/causes.h"
#include "launches/verdict/launch_words.h"
#include "results/scalars.h"
#include "support/error.h"

namespace twinptx::launches {
namespace {

KernelLaunch as_kernel_launch(const FixedLaunch& fixed) {
  KernelLaunch launch{.grid = fixed.grid,
                      .block = fixed.block,
                      .listed = &fixed.arguments,
                      .cluster = fixed.cluster};
  for (const auto& buffer : fixed.buffers) {
    auto& region = launch.regions.emplace_back(Region{.name = buffer.name,
                                                      .is_variable = buffer.is_variable,
                                                      .padding = buffer.padding,
                                                      .listed = &buffer.contents});
    if (!buffer.is_variable) {
      region.bytes = std::min<std::uint64_t>(buffer.contents.size, region_bytes_after);
    }
  }
  return launch;
}

void require_same_parameters(const FixedLaunch& fixed, const Side& side) {
  if (!std::ranges::equal(fixed.arguments, side.code().entry().parameters, {}, &FixedBytes::size,
                          [](const auto& parameter) { return std::uint64_t(parameter.bytes); })) {
    throw Error("it takes other parameters under {}", side.order().variant);
  }
}

// The first that is more than a rounding error, if any is.
FixedDifference fixed_difference(const std::vector<ValueDifference>& values) {
  const auto far = std::ranges::find(values, false, &ValueDifference::is_close);
  const auto& value = far != values.end() ? *far : values.front();
  return {.buffer = value.region,
          .offset = static_cast<std::uint64_t>(value.offset),
          .bytes = value.bytes[0].size(),
          .expected_bits = scalar_bits(value.bytes[0]),
          .bits = scalar_bits(value.bytes[1]),
          .expected_text = scalar_text(value.type, value.bytes[0]),
          .text = scalar_text(value.type, value.bytes[1])};
}

ReplayedSide replayed_side(const Run& run) {
  ReplayedSide side{
      .has_finished = run.ending == Ending::finished,
      .has_open_result = run.zero_division_line || is_in("%clock", run.approximations),
      .findings = run.findings};
  std::erase_if(side.findings, [](const Finding& each) { return each.severity == Severity::note; });
  return side;
}

}  // namespace

Replayed replay_fixed(const FixedLaunch& fixed, Subject& subject, const LaunchSettings& settings,
                      std::uint64_t most_steps) {
  Trial trial{.launch = as_kernel_launch(fixed)};
  Replayed replayed{.is_cooperative = subject.lead().code().is_cooperative};
  for (auto& side : subject.sides) {
    require_same_parameters(fixed, side);
    const bool checks_sass = settings.code != ExecutedCode::ptx && &side == &subject.sides.back();
    auto run = side.run(trial.launch, {.most_steps = most_steps, .checks_sass = checks_sass});
    replayed.sides.push_back(replayed_side(run));
    replayed.steps = std::max(replayed.steps, run.steps);
    trial.runs.emplace_back(std::move(run));
  }
  for (std::size_t at = 1; at < replayed.sides.size(); ++at) {
    auto& side = replayed.sides[at];
    if (!side.has_finished || !replayed.sides[0].has_finished) {
      continue;
    }
    const auto comparison = compare_sides(subject, trial, {0, at}, settings.tolerance, most_steps);
    side.verdict = comparison.verdict;
    side.cause = comparison.cause;
    if (!comparison.differences.values.empty()) {
      side.difference = fixed_difference(comparison.differences.values);
    }
  }
  for (const auto& use : uses_of_all_sides(trial)) {
    replayed.used_bytes.push_back(use.end);
  }
  replayed.shared_bytes = shared_bytes_of(trial);
  return replayed;
}

}  // namespace twinptx::launches
