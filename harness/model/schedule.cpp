#include "model/schedule.h"

namespace twinptx {

std::vector<Schedule> schedules_after(std::uint64_t seed, OrderChosenBy chosen_by, int count) {
  if (chosen_by == OrderChosenBy::nothing) {
    return {};
  }
  std::vector<Schedule> schedules{{.order = RunOrder::opposite}};
  if (chosen_by == OrderChosenBy::locks) {
    schedules.push_back({.order = RunOrder::other_branch});
  }
  while (std::ssize(schedules) < count) {
    schedules.push_back({.seed = ++seed});
  }
  schedules.resize(count);
  return schedules;
}

}  // namespace twinptx
