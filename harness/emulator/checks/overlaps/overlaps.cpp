#include "emulator/checks/overlaps/overlaps.h"

#include <algorithm>

namespace twinptx::emulator {
namespace {

// No GPU holds more grids at once (CUDA's programming guide, on compute capabilities).
constexpr std::size_t most_resident_launches = 128;

RunningLaunches with_launch(RunningLaunches launches, RunningLaunch next) {
  if (launches.size() >= most_resident_launches) {
    launches.erase(launches.begin());
  }
  launches.push_back(std::move(next));
  return launches;
}

RunningLaunches none_awaited(RunningLaunches launches) {
  for (auto& launch : launches) {
    launch.is_awaited = false;
  }
  return launches;
}

RunningLaunches without_awaited(RunningLaunches launches) {
  std::erase_if(launches, [](const RunningLaunch& launch) { return launch.is_awaited; });
  return launches;
}

bool lists(const RunningLaunches& launches, const RunningLaunch& launch) {
  return std::ranges::find(launches, launch.accesses, &RunningLaunch::accesses) != launches.end();
}

// A launch has ended if either clock covers it, and does not list it as running.
void join_running(RunningLaunches& ours, const std::function<bool(const Work&)>& our_clock_covers,
                  const Event& event) {
  const auto theirs = event.running ? *event.running : RunningLaunches{};
  for (auto& launch : ours) {
    const auto same = std::ranges::find(theirs, launch.accesses, &RunningLaunch::accesses);
    if (same != theirs.end()) {
      launch.has_triggered |= same->has_triggered;
      launch.is_awaited |= same->is_awaited;
    } else if (covers(event, launch.accesses->work)) {
      launch.accesses = nullptr;
    }
  }
  std::erase_if(ours, [](const RunningLaunch& launch) { return launch.accesses == nullptr; });
  for (const auto& launch : theirs) {
    if (!our_clock_covers(launch.accesses->work) && !lists(ours, launch)) {
      ours.push_back(launch);
    }
  }
}

}  // namespace

RunningLaunches Overlaps::unfinished(RunningLaunches launches) const {
  std::erase_if(launches, [&](const RunningLaunch& launch) {
    return streams_.finished(launch.accesses->work) && !lists(beside_host_, launch);
  });
  return launches;
}

void Overlaps::follow_host(Stream stream) {
  if (!beside_host_.empty()) {
    wait(stream, {.running = std::make_shared<const RunningLaunches>(beside_host_)});
  }
}

void Overlaps::begin_launch(const Launch& launch) {
  follow_host(launch.stream);
  if (check_) {
    worker_.listeners.remove(*check_);
    check_ = nullptr;
  }
  beside_launch_.clear();
  if (const auto state = states_.find(launch.stream); state != states_.end()) {
    const auto& [at_end, at_trigger, at_start] = state->second;
    beside_launch_ = unfinished(launch.is_dependent ? at_trigger : at_end);
  }
  if (!beside_launch_.empty()) {
    check_ = std::make_unique<EarlyAccessCheck>(beside_launch_, worker_.findings, false);
    worker_.listeners.add(*check_);
  }
}

std::unique_ptr<Listener> Overlaps::check_of_sass(Findings& findings) const {
  if (!check_ || check_->has_found_race()) {
    return nullptr;
  }
  return std::make_unique<EarlyAccessCheck>(beside_launch_, findings, true);
}

void Overlaps::end_launch(Stream stream) {
  const auto accesses = recorder_.take();
  if (!accesses) {
    return;
  }
  auto& state = states_[stream];
  state.at_end = without_awaited(beside_launch_);
  const bool has_waited = check_ && check_->waits_before_trigger();
  state.at_trigger = with_launch(has_waited ? state.at_end : beside_launch_,
                                 {.accesses = accesses, .has_triggered = true, .is_awaited = true});
  state.at_start = with_launch(beside_launch_, {.accesses = accesses, .is_awaited = true});
}

void Overlaps::begin_transfer(Stream stream, const Transfer& transfer) {
  follow_host(stream);
  const auto entry = states_.find(stream);
  if (entry == states_.end()) {
    return;
  }
  const auto running = unfinished(entry->second.at_end);
  check_early_transfer(transfer, running, worker_.findings);
  if (transfer.kind != TransferKind::free) {
    end_overlap(stream);
  }
}

void Overlaps::end_overlap(Stream stream) {
  if (const auto entry = states_.find(stream); entry != states_.end()) {
    entry->second = {.at_end = entry->second.at_end, .at_trigger = entry->second.at_end};
  }
}

std::shared_ptr<const RunningLaunches> Overlaps::running_at(Stream stream,
                                                            LaunchPoint point) const {
  const auto entry = states_.find(stream);
  if (entry == states_.end()) {
    return nullptr;
  }
  const auto& state = entry->second;
  auto running = state.at_start;
  if (point == LaunchPoint::end) {
    running = state.at_end;
  } else if (point == LaunchPoint::trigger) {
    running = state.at_trigger;
  }
  if (point == LaunchPoint::launch_completion) {
    running = none_awaited(std::move(running));
  }
  return running.empty() ? nullptr : std::make_shared<const RunningLaunches>(std::move(running));
}

void Overlaps::wait(Stream stream, const Event& event) {
  if (!event.running && !states_.contains(stream)) {
    return;
  }
  auto& state = states_[stream];
  const auto clock = streams_.record(stream);
  const auto is_covered = [&](const Work& work) { return covers(clock, work); };
  join_running(state.at_end, is_covered, event);
  join_running(state.at_trigger, is_covered, event);
}

void Overlaps::synchronize(const Event& event) {
  join_running(beside_host_, [&](const Work& work) { return streams_.finished(work); }, event);
  beside_host_ = none_awaited(std::move(beside_host_));
}

void Overlaps::forget_all() {
  states_.clear();
  beside_host_.clear();
}

}  // namespace twinptx::emulator
