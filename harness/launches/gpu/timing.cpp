#include "launches/gpu/timing.h"

#include "launches/gpu/staged_launch.h"
#include "launches/search/scaling.h"
#include "launches/verdict/launch_words.h"
#include "launches/work/workload.h"

namespace twinptx::launches {
namespace {

// In the order A B, B A, A B, so that a card that warms up or slows down favours no variant.
TimedLaunch take_turns(std::deque<StagedLaunch>& launches, const Subject& subject,
                       const LaunchSettings& settings) {
  constexpr int warm_up_launches = 3;
  TimedLaunch timed;
  timed.samples_us.resize(launches.size(), std::vector<std::vector<double>>(settings.rounds));
  for (const auto& side : subject.sides) {
    timed.variants.push_back(side.order().variant);
  }
  for (int round = 0; round < settings.rounds; ++round) {
    for (std::size_t turn = 0; turn < launches.size(); ++turn) {
      const auto side = round % 2 == 0 ? turn : launches.size() - 1 - turn;
      for (int sample = -warm_up_launches; sample < settings.samples; ++sample) {
        const auto microseconds = launches[side].microseconds();
        if (sample >= 0) {
          timed.samples_us[side][round].push_back(microseconds);
        }
      }
    }
  }
  return timed;
}

}  // namespace

void time_kernel(Gpu& gpu, Subject& subject, const SearchSpace& space, const SearchResult& search,
                 const LaunchSettings& settings, KernelOutcome& outcome) {
  auto candidates = choose_workloads(subject, space, search);
  for (const auto& small : search.launches) {
    candidates.push_back(*small);
  }
  const auto safe = std::ranges::find_if(candidates, is_safe_for_gpu);
  if (safe == candidates.end()) {
    throw Error("each launch has a race or a fault on the emulator, so none goes to the GPU");
  }
  const auto trial = scale_up(subject, space, *safe, gpu.resident_threads(), is_safe_for_gpu);
  if (volume(trial.launch.grid) * volume(trial.launch.block) < gpu.resident_threads() / 2 &&
      !space.constraints.stated.grid) {
    outcome.not_checked.push_back(fmt::format(
        "{} on a full card, as no larger launch was found that it can run", subject.name));
  }
  std::deque<StagedLaunch> launches;
  for (std::size_t side = 0; side < subject.sides.size(); ++side) {
    launches.emplace_back(gpu, subject, trial, side);
  }
  auto& timed = outcome.timings.emplace_back(take_turns(launches, subject, settings));
  auto report = describe_launch(space, trial);
  report.backend = "gpu";
  report.verdict = LaunchVerdict::not_compared;
  timed.launch = launch_text(report);
  timed.is_stated = space.constraints.is_stated;
  outcome.launches.push_back(std::move(report));
}

}  // namespace twinptx::launches
