#include "launches/search/scaling.h"

#include <cmath>

namespace twinptx::launches {
namespace {

// A GPU takes some 30 microseconds for the first, and the emulator about a second.
constexpr std::uint64_t wanted_steps = 30'000'000;
constexpr std::uint64_t most_scaled_steps = 400'000'000;
constexpr std::uint64_t waves = 4;
constexpr std::uint32_t probe_factor = 8;

// What grows with the grid.
struct Scaling {
  std::size_t axis = 0;
  std::vector<std::size_t> sizes;  // fields
  bool keeps_strides = true;
};

Draft scaled(const SearchSpace& space, const Trial& small, const Scaling& scaling,
             std::uint64_t factor) {
  auto draft = small.draft;
  for (std::size_t field = 0; field < space.roles.size() && scaling.keeps_strides; ++field) {
    if (space.roles[field].kind == RoleKind::stride && small.launch.arguments[field].integer != 0) {
      draft.integers[field] = small.launch.arguments[field].integer;
    }
  }
  const std::uint64_t largest = scaling.axis == 0 ? 0x7fff'ffff : 0xffff;
  factor = std::min(factor, largest / draft.grid[scaling.axis]);
  draft.grid[scaling.axis] *= static_cast<std::uint32_t>(factor);
  for (const auto field : scaling.sizes) {
    draft.integers[field] *= static_cast<std::int64_t>(factor);
  }
  return draft;
}

std::vector<Scaling> possible_scalings(const SearchSpace& space, const Trial& small) {
  constexpr std::size_t most_paired_sizes = 6;
  std::vector<std::size_t> sizes;
  for (std::size_t field = 0; field < space.roles.size(); ++field) {
    const auto kind = space.roles[field].kind;
    const bool is_size = kind == RoleKind::size || kind == RoleKind::end_pointer;
    if (is_size && !space.constraints.fields[field].range &&
        small.draft.integers[field] < 1 << 20) {
      sizes.push_back(field);
    }
  }
  std::vector<std::vector<std::size_t>> choices{{}};
  for (const auto size : sizes) {
    choices.push_back({size});
  }
  for (std::size_t later = 1; later < std::min(sizes.size(), most_paired_sizes); ++later) {
    for (std::size_t earlier = 0; earlier < later; ++earlier) {
      choices.push_back({sizes[earlier], sizes[later]});
    }
  }
  std::vector<Scaling> scalings;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    for (const bool keeps_strides : {true, false}) {
      for (const auto& choice :
           space.shapes.has_fixed_grid_axis[axis] ? decltype(choices){} : choices) {
        scalings.push_back({axis, choice, keeps_strides});
      }
    }
  }
  return scalings;
}

// Threads that only find that they have nothing to do touch no memory.
double work_of(const Run& run) {
  double granules = 0;
  for (const auto& use : run.memory.uses) {
    granules += static_cast<double>(use.granules.size());
  }
  return granules;
}

Trial run_scaled(Subject& subject, const SearchSpace& space, const Draft& draft,
                 std::size_t sides) {
  Trial trial{draft, make_launch(space, draft)};
  for (std::size_t side = 0; side < sides && (side == 0 || trial.run(side - 1).is_sound());
       ++side) {
    trial.runs.emplace_back(subject.sides[side].run(
        trial.launch,
        {.most_steps = most_scaled_steps, .stops_at_error = true, .keeps_writes = false}));
  }
  trial.runs.resize(sides);
  return trial;
}

// Those under which the work grows as the grid does, the nearest first.
std::vector<Scaling> good_scalings(Subject& subject, const SearchSpace& space, const Trial& small) {
  constexpr double near_enough = 0.2;
  constexpr double farthest = 1.5;
  std::multimap<double, Scaling> by_error;
  for (const auto& scaling : possible_scalings(space, small)) {
    const auto probe = run_scaled(subject, space, scaled(space, small, scaling, probe_factor), 1);
    const auto error =
        std::fabs(std::log(work_of(probe.run(0)) / work_of(small.run(0)) / probe_factor));
    if (probe.run(0).is_sound() && error < farthest) {
      by_error.emplace(std::max(error, near_enough), scaling);
    }
    if (by_error.count(near_enough) == 2) {
      break;
    }
  }
  std::vector<Scaling> scalings;
  for (const auto& [error, scaling] : by_error) {
    scalings.push_back(scaling);
  }
  scalings.resize(std::min<std::size_t>(scalings.size(), 3));
  return scalings;
}

}  // namespace

Trial scale_up(Subject& subject, const SearchSpace& space, const Trial& small,
               std::uint64_t resident_threads, bool (*is_good)(const Trial&)) {
  // All the blocks of a cooperative launch must be on the card at once.
  if (subject.lead().code().is_cooperative || work_of(small.run(0)) == 0) {
    return small;
  }
  const auto threads = volume(small.launch.grid) * volume(small.launch.block);
  const auto steps = small.run(0).steps + 1;
  const auto scalings = good_scalings(subject, space, small);
  auto factor = std::min(std::max(waves * resident_threads / threads, wanted_steps / steps),
                         most_scaled_steps / 2 / steps);
  for (; factor >= 2; factor /= 4) {
    for (const auto& scaling : scalings) {
      if (auto trial = run_scaled(subject, space, scaled(space, small, scaling, factor),
                                  subject.sides.size());
          is_good(trial)) {
        return trial;
      }
    }
  }
  return small;
}

}  // namespace twinptx::launches
