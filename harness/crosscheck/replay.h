// Running a program again, to learn more about what its first run showed.
#pragma once

#include <functional>

#include "crosscheck/program_run.h"
#include "crosscheck/traces/trace_compare.h"

namespace twinptx {

// A quiet, traced run with no race check, which ends as Orders::last_launch says.
class Replay {
 public:
  Replay(const Program& program, LaunchOptions options, const ThreadOrdinal& last_launch);
  [[nodiscard]] const fs::path& folder() const { return folder_.path(); }

 private:
  TempFolder folder_;
};

// Replays the program under other seeds, and calls `body` for each launch whose result changes
// though its inputs do not, until `body` returns false. `trace` is that of the usual seed.
void try_other_schedules(
    const Program& program, const LaunchOptions& options, const fs::path& trace,
    const ThreadOrdinal& last_launch,
    const std::function<bool(std::uint64_t seed, const LaunchDifference&)>& body);

// Tells each race in the journal the seed under which its kernel gives another result, if any does.
void add_replay_seeds(const Program& program, const LaunchOptions& options, Journal& journal);

}  // namespace twinptx
