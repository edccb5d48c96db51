#include "launches/launcher.h"

#include <chrono>

#include "launches/verdict/judge.h"
#include "support/error.h"

namespace twinptx::launches {
namespace {

// About half a minute.
constexpr std::uint64_t usual_stated_steps = 1'000'000'000;

class KernelLauncher {
 public:
  KernelLauncher(const LaunchOrders& orders, Subject& subject, KernelOutcome& outcome)
      : orders_(orders), subject_(subject), outcome_(outcome), coverage_(subject) {}

  // With no statement, the launches are invented.
  void launch(const Statement* statement) {
    const auto start = std::chrono::steady_clock::now();
    SearchSpace space(subject_, statement);
    auto search = search_launches(subject_, space, orders_.settings.stated_steps != 0 ? orders_.settings.stated_steps : usual_stated_steps);
    outcome_.search_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    judge_launches(subject_, space, search, orders_.settings.tolerance, {}, outcome_);
    if (search.launches.empty()) {
      throw Error("{}", search.obstacle);
    }
    if (!search.obstacle.empty()) {
      add_unique(outcome_.not_checked, fmt::format("a part of {}: {}", subject_.name, search.obstacle));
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

 private:
  void note_reach(const Trial& trial) {
    for (std::size_t side = 0; side < subject_.sides.size(); ++side) {
      coverage_.add(side, trial.run(side));
    }
    for (std::size_t at = 0; at < trial.launch.regions.size(); ++at) {
      const auto& region = trial.launch.regions[at];
      const auto& use = trial.run(0).memory.uses[at];
      outcome_.has_open_regions |= !region.bytes && !region.is_variable && (use.is_read || use.is_written);
    }
  }

  const LaunchOrders& orders_;
  Subject& subject_;
  KernelOutcome& outcome_;
  Coverage coverage_;
};

void launch_kernel(const KernelOrder& order, const LaunchOrders& orders,
                   std::deque<SideModules>& modules, KernelOutcome& outcome) {
  const auto start = std::chrono::steady_clock::now();
  Subject subject(order, orders, modules);
  outcome.search_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  outcome.location = subject.lead().code().location;
  outcome.not_checked = subject.not_checked;
  KernelLauncher launcher(orders, subject, outcome);
  if (order.statements.empty()) {
    launcher.launch(nullptr);
  }
  for (const auto& statement : order.statements) {
    try {
      launcher.launch(&statement);
    } catch (const Error& error) {
      outcome.failures.push_back({statement.location, error.what(), error.hint()});
    }
  }
  launcher.add_coverage();
}

}  // namespace

std::vector<KernelOutcome> carry_out(const LaunchOrders& orders) {
  RegionPool pool;
  std::deque<SideModules> modules;
  for (const auto& side : orders.sides) {
    modules.emplace_back(side, orders, pool);
  }
  std::vector<KernelOutcome> outcomes;
  for (const auto& order : orders.kernels) {
    auto& outcome = outcomes.emplace_back(KernelOutcome{order.name});
    try {
      launch_kernel(order, orders, modules, outcome);
    } catch (const Error& error) {
      outcome.not_run = error.what();
    }
  }
  return outcomes;
}

}  // namespace twinptx::launches
