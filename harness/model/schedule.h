// The order in which the emulator runs the threads of a launch.
#pragma once

#include <cstdint>
#include <vector>

namespace twinptx {

enum class RunOrder : std::uint8_t {
  usual,
  opposite,      // the last block, warp and lane go first
  other_branch,  // where a branch parts a warp, the lanes that jump go first
};

struct Schedule {
  std::uint64_t seed = 0;
  RunOrder order = RunOrder::usual;
};

// What in a launch has let the schedule choose which thread came first.
enum class OrderChosenBy : std::uint8_t { nothing, flags, locks };

inline constexpr int usual_flag_schedules = 4;

// The `count` schedules that such a launch is tried under, after that of `seed`. The likeliest to
// show a race comes first.
std::vector<Schedule> schedules_after(std::uint64_t seed, OrderChosenBy chosen_by, int count);

}  // namespace twinptx
