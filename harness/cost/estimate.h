// From counts to the time of a launch that fills the card. docs/cost.md explains the model.
#pragma once

#include <array>

#include "cost/cards.h"
#include "model/cost.h"

namespace twinptx::cost {

// Where the counted work runs.
struct Machine {
  const Card* card = nullptr;
  std::int64_t resident_warps = 0;  // on one multiprocessor
};

// All times are in cycles of one multiprocessor, as if it did all the counted work.
struct Estimate {
  std::array<double, resource_count> cycles_of{};  // if that resource alone held the kernel up
  double cycles = 0;
  Resource bound = Resource::none;
  double local_miss_rate = 0;

  [[nodiscard]] double of(Resource resource) const {
    return cycles_of[static_cast<std::size_t>(resource)];
  }
};

Estimate estimate(const Counts& counts, const Machine& machine);

// What `part` adds to the cycles of `whole`, by resource. The parts of a whole add up to it.
Estimate share_of(const Counts& part, const Estimate& whole, const Machine& machine);

// The counts that take time from the resource.
std::vector<const CountInfo*> counts_behind(Resource resource);

}  // namespace twinptx::cost
