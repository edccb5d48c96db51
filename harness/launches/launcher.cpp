#include "launches/launcher.h"

#include <chrono>

#include "launches/fixed/fixing.h"
#include "launches/fixed/replaying.h"
#include "launches/gpu/gpu_comparer.h"
#include "launches/gpu/timing.h"
#include "launches/verdict/case_writer.h"
#include "launches/verdict/judge.h"
#include "launches/verdict/repetition.h"
#include "launches/work/counting.h"
#include "launches/work/workload.h"
#include "support/error.h"

namespace twinptx::launches {
namespace {

// About half a minute.
constexpr std::uint64_t usual_stated_steps = 1'000'000'000;

std::uint64_t stated_steps(const LaunchSettings& settings) {
  return settings.stated_steps != 0 ? settings.stated_steps : usual_stated_steps;
}

class KernelLauncher {
 public:
  // `gpu` is null on the emulator alone.
  KernelLauncher(const LaunchOrders& orders, Gpu* gpu, Subject& subject, KernelOutcome& outcome)
      : orders_(orders), gpu_(gpu), subject_(subject), outcome_(outcome), coverage_(subject) {}

  // With no statement, the launches are invented.
  void launch(const Statement* statement) {
    const auto start = std::chrono::steady_clock::now();
    SearchSpace space(subject_, statement);
    auto search = search_launches(subject_, space, stated_steps(orders_.settings));
    outcome_.search_seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (search.launches.empty()) {
      throw Error("{}", search.obstacle);
    }
    if (orders_.settings.goal == Goal::time_on_gpu) {
      time_kernel(*gpu_, subject_, space, search, orders_.settings, outcome_);
    } else if (orders_.settings.goal == Goal::count) {
      count(space, search);
      return;
    } else if (orders_.settings.goal == Goal::fix) {
      for (const auto& trial : search.launches) {
        outcome_.fixed_launches.push_back(fix_launch(subject_, *trial));
      }
    } else {
      compare(space, search);
    }
    if (!search.obstacle.empty()) {
      add_unique(outcome_.not_checked,
                 fmt::format("a part of {}: {}", subject_.name, search.obstacle));
    }
    for (const auto& trial : search.launches) {
      note_reach(*trial);
    }
  }

  void add_coverage() {
    const auto unreached = coverage_.unreached_lines();
    for (auto& launch : outcome_.launches) {
      launch.coverage = coverage_.share();
      launch.unreached = unreached;
    }
  }

  // Those that were compared, as the outcome lists them.
  [[nodiscard]] const std::vector<TrialPointer>& trials() const { return trials_; }

 private:
  void compare(const SearchSpace& space, SearchResult& search) {
    const auto& tolerance = orders_.settings.tolerance;
    const auto earlier = outcome_.launches.size();
    CompareOnGpu on_gpu;
    if (gpu_ != nullptr) {
      on_gpu = std::bind_front(&GpuComparer::compare,
                               GpuComparer(*gpu_, subject_, tolerance, outcome_.not_checked));
    }
    judge_launches(subject_, space, search, orders_.settings, on_gpu, outcome_);
    append(trials_, search.launches);
    for (std::size_t at = 0; orders_.settings.writes_cases && at < search.launches.size(); ++at) {
      write_case(space, *search.launches[at], earlier + at);
    }
  }

  // The search's own launches show only in the findings that they have.
  void count(const SearchSpace& space, SearchResult& search) {
    KernelOutcome judged{.findings = std::move(outcome_.findings)};
    judge_launches(subject_, space, search, orders_.settings, {}, judged);
    outcome_.findings = std::move(judged.findings);
    const auto workloads = choose_workloads(subject_, space, search);
    if (workloads.empty()) {
      throw Error("each of its launches has a race or a fault");
    }
    count_workloads(subject_, space, workloads, outcome_);
    for (const auto& trial : workloads) {
      note_reach(trial);
    }
  }

  void write_case(const SearchSpace& space, const Trial& trial, std::size_t index) {
    try {
      outcome_.case_text += "\n" + case_text(space, trial, outcome_.launches[index], index + 1);
    } catch (const Error& error) {
      add_unique(outcome_.not_checked,
                 fmt::format("a case for a launch of {}: {}", subject_.name, error.what()));
    }
  }

  void note_reach(const Trial& trial) {
    for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
      coverage_.add(side, trial.run(side));
    }
    for (std::size_t at = 0; at < trial.launch.regions.size(); ++at) {
      const auto& region = trial.launch.regions[at];
      const auto& use = trial.run(0).memory.uses[at];
      const bool has_known_end =
          region.bytes || !region.maps.empty() ||
          std::ranges::count(trial.launch.maps, static_cast<int>(at), &LaunchMap::region) > 0;
      outcome_.has_open_regions |=
          !has_known_end && !region.is_variable && (use.is_read || use.is_written);
    }
  }

  const LaunchOrders& orders_;
  Gpu* gpu_;
  Subject& subject_;
  KernelOutcome& outcome_;
  Coverage coverage_;
  std::vector<TrialPointer> trials_;
};

void launch_kernel(const KernelOrder& order, const LaunchOrders& orders,
                   std::deque<SideModules>& modules, Gpu* gpu, KernelOutcome& outcome) {
  const auto start = std::chrono::steady_clock::now();
  Subject subject(without_experiments(order, orders), orders, modules);
  outcome.search_seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  outcome.location = subject.lead().code().location;
  outcome.not_checked = subject.not_checked;
  if (const auto& settings = orders.settings; settings.goal == Goal::replay) {
    outcome.replayed = replay_fixed(order.replayed, subject, settings, stated_steps(settings));
    return;
  }
  KernelLauncher launcher(orders, gpu, subject, outcome);
  try {
    if (order.statements.empty()) {
      launcher.launch(nullptr);
    }
  } catch (const Error& error) {
    outcome.not_run = error.what();
  }
  for (const auto& statement : order.statements) {
    try {
      launcher.launch(&statement);
    } catch (const Error& error) {
      outcome.failures.push_back({statement.location, error.what(), error.hint()});
    }
  }
  launcher.add_coverage();
  if (order.repeats != Repeats::none) {
    repeat_launches(order, orders, modules, launcher.trials(), outcome);
  }
  count_kept_launches(subject, order, stated_steps(orders.settings),
                      orders.settings.holds_kept_clean, outcome);
}

}  // namespace

std::vector<KernelOutcome> carry_out(const LaunchOrders& orders) {
  const auto gpu = needs_gpu(orders.settings.goal) ? std::make_unique<Gpu>() : nullptr;
  RegionPool pool;
  std::deque<SideModules> modules;
  for (std::size_t side = 0; side < orders.sides.size(); ++side) {
    modules.emplace_back(orders, side, pool);
  }
  std::vector<KernelOutcome> outcomes;
  for (const auto& order : orders.kernels) {
    auto& outcome = outcomes.emplace_back(KernelOutcome{order.name});
    try {
      launch_kernel(order, orders, modules, gpu.get(), outcome);
    } catch (const Error& error) {
      outcome.not_run = error.what();
    }
  }
  return outcomes;
}

}  // namespace twinptx::launches
