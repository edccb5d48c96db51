#include "cost/estimate.h"

#include <cassert>
#include <cmath>

namespace twinptx::cost {
namespace {

// A kernel is as slow as its busiest resource, and a little slower where others are nearly as busy.
constexpr double norm_power = 3.5;

constexpr double sector_bytes = 32;
// What a warp has touched stays in the caches until it comes back, unless the card is this full.
constexpr double warps_of_full_multiprocessor = 64;
// Of L1, and of L2 for each multiprocessor.
constexpr double cached_local_bytes = 200 * 1024;

struct Term {
  Resource resource = Resource::none;
  std::int64_t Counts::* count = nullptr;
  double cycles = 0;  // for each
};

// The share of local accesses that go to DRAM, as the frames of all warps do not fit the caches.
double local_miss_rate(const Counts& counts, const Machine& machine) {
  if (counts.local_bytes <= 0 || counts.local_warps <= 0) {
    return 0;
  }
  const auto frames_bytes = static_cast<double>(counts.local_bytes * machine.resident_warps) /
                            static_cast<double>(counts.local_warps);
  return std::max(1 - (cached_local_bytes / frames_bytes), 0.0);
}

// The bare numbers are an H200's, and stand in for those of the other cards. docs/cost.md says
// which are straight from benchmarks/cost/rates.cu, and which were then fitted to timed kernels.
auto terms_of(const Machine& machine, double local_misses) {
  const auto& card = *machine.card;
  const double dram_cycles = card.multiprocessors * card.megahertz / (1000 * card.dram_gb_per_s);
  const double local_dram_cycles = dram_cycles * sector_bytes * local_misses;
  const double overlap = 1.0 / static_cast<double>(machine.resident_warps);
  const double fullness = 1 / (overlap * warps_of_full_multiprocessor);
  using enum Resource;
  return std::to_array<Term>({
      {issue, &Counts::warp_instructions, 0.25},
      {issue, &Counts::calls, 2.5},
      {fp32, &Counts::fp32_slots, card.fp32_cycles},
      {logic, &Counts::logic_slots, 0.5},
      {multiplier, &Counts::multiplier_slots, 0.5},
      {fp64, &Counts::fp64_slots, card.fp64_cycles},
      {special, &Counts::special_slots, 2},
      {tensor, &Counts::tensor_slots, card.tensor_cycles},
      {l1, &Counts::shared_wavefronts, 1},
      {l1, &Counts::cache_wavefronts, 1},
      {constants, &Counts::constant_passes, 2},
      {constants, &Counts::constant_misses, 16},
      {l2_loads, &Counts::fetched_sectors, 0.7},
      {l2_loads, &Counts::fetched_lines, 0.55},
      {l2_loads, &Counts::revisited_sectors, 0.6 * fullness},
      {l2_stores, &Counts::stored_sectors, 1.8},
      {l2_stores, &Counts::stored_lines, 1.65},
      {l2_stores, &Counts::merged_sectors, 0.4},
      {l2_stores, &Counts::local_stored_sectors, 2.1},
      {dram, &Counts::streamed_bytes, dram_cycles},
      {dram, &Counts::returned_bytes, 1.5 * dram_cycles * fullness},
      {dram, &Counts::local_loaded_sectors, 1.8 * local_dram_cycles},
      {dram, &Counts::local_stored_sectors, 0.6 * local_dram_cycles},
      {atomics, &Counts::atomic_passes, 3.7},
      {contention, &Counts::contended_atomics, 1.8 * card.multiprocessors},
      {fences, &Counts::block_fences, 3.5},
      {fences, &Counts::device_fences, 15},
      {fences, &Counts::system_fences, 58},
      {block_starts, &Counts::blocks, 160},
      {latency, &Counts::warps, 250 * overlap},
      {latency, &Counts::local_sectors, 25 * local_misses * overlap},
      {latency, &Counts::running_cycles, 1.5 * overlap},
      {latency, &Counts::memory_cycles, 1.3 * overlap},
      {latency, &Counts::idle_cycles, overlap},
  });
}

Estimate resource_cycles(const Counts& counts, const Machine& machine, double local_misses) {
  assert(machine.card != nullptr && machine.resident_warps > 0);
  Estimate result{.local_miss_rate = local_misses};
  for (const auto& [resource, count, cycles] : terms_of(machine, local_misses)) {
    result.cycles_of[static_cast<std::size_t>(resource)] +=
        static_cast<double>(counts.*count) * cycles;
  }
  return result;
}

Resource busiest(const Estimate& estimate) {
  const auto& cycles = estimate.cycles_of;
  return static_cast<Resource>(std::ranges::max_element(cycles) - cycles.begin());
}

}  // namespace

Estimate estimate(const Counts& counts, const Machine& machine) {
  auto result = resource_cycles(counts, machine, local_miss_rate(counts, machine));
  double sum = 0;
  for (const double cycles : result.cycles_of) {
    sum += std::pow(cycles, norm_power);
  }
  result.cycles = std::pow(sum, 1 / norm_power);
  result.bound = busiest(result);
  return result;
}

// Each resource's cycles are weighed by the slope of the norm.
Estimate share_of(const Counts& part, const Estimate& whole, const Machine& machine) {
  auto share = resource_cycles(part, machine, whole.local_miss_rate);
  for (std::size_t at = 0; at < resource_count && whole.cycles > 0; ++at) {
    share.cycles_of[at] *= std::pow(whole.cycles_of[at] / whole.cycles, norm_power - 1);
    share.cycles += share.cycles_of[at];
  }
  share.bound = busiest(share);
  return share;
}

std::vector<const CountInfo*> counts_behind(Resource resource) {
  std::vector<const CountInfo*> counts;
  for (const auto& term : terms_of({&card_for(""), 1}, 0)) {
    if (term.resource == resource) {
      counts.push_back(std::ranges::find(count_table, term.count, &CountInfo::member));
    }
  }
  return counts;
}

}  // namespace twinptx::cost
