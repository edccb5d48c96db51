#include "cost/estimate.h"

#include <cassert>
#include <cmath>

namespace twinptx::cost {
namespace {

// A kernel is as slow as its busiest resource, and a little slower where others are nearly as busy.
constexpr double norm_power = 3;

struct Term {
  Resource resource = Resource::none;
  std::int64_t Counts::* count = nullptr;
  double cycles = 0;  // for each
};

// The bare numbers are an H200's, from benchmarks/cost/rates.cu but for those that docs/cost.md
// lists as fitted. They stand in for those of the other cards.
auto terms_of(const Machine& machine) {
  const auto& card = *machine.card;
  const double dram_cycles = card.multiprocessors * card.megahertz / (1000 * card.dram_gb_per_s);
  const double overlap = 1.0 / static_cast<double>(machine.resident_warps);
  using enum Resource;
  return std::to_array<Term>({
      {issue, &Counts::warp_instructions, 0.25},
      {fp32, &Counts::fp32_slots, card.fp32_cycles},
      {logic, &Counts::logic_slots, 0.5},
      {multiplier, &Counts::multiplier_slots, 0.5},
      {fp64, &Counts::fp64_slots, card.fp64_cycles},
      {special, &Counts::special_slots, 2},
      {tensor, &Counts::tensor_slots, card.tensor_cycles},
      {l1, &Counts::shared_wavefronts, 1},
      {l1, &Counts::cache_wavefronts, 1},
      {l2_loads, &Counts::fetched_sectors, 0.75},
      {l2_loads, &Counts::fetched_lines, 0.8},
      {l2_stores, &Counts::stored_sectors, 2},
      {l2_stores, &Counts::stored_lines, 1.5},
      {dram, &Counts::streamed_bytes, dram_cycles},
      {atomics, &Counts::atomic_passes, 2.7},
      {contention, &Counts::contended_atomics, 1.6 * card.multiprocessors},
      {fences, &Counts::block_fences, 3.5},
      {fences, &Counts::device_fences, 10.5},
      {fences, &Counts::system_fences, 58},
      {block_starts, &Counts::blocks, 160},
      {latency, &Counts::running_cycles, overlap},
      {latency, &Counts::memory_cycles, overlap},
      {latency, &Counts::idle_cycles, overlap},
  });
}

Estimate resource_cycles(const Counts& counts, const Machine& machine) {
  assert(machine.card != nullptr && machine.resident_warps > 0);
  Estimate result;
  for (const auto& [resource, count, cycles] : terms_of(machine)) {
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
  auto result = resource_cycles(counts, machine);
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
  auto share = resource_cycles(part, machine);
  for (std::size_t at = 0; at < resource_count && whole.cycles > 0; ++at) {
    share.cycles_of[at] *= std::pow(whole.cycles_of[at] / whole.cycles, norm_power - 1);
    share.cycles += share.cycles_of[at];
  }
  share.bound = busiest(share);
  return share;
}

std::vector<const CountInfo*> counts_behind(Resource resource) {
  std::vector<const CountInfo*> counts;
  for (const auto& term : terms_of({&card_for(""), 1})) {
    if (term.resource == resource) {
      counts.push_back(std::ranges::find(count_table, term.count, &CountInfo::member));
    }
  }
  return counts;
}

}  // namespace twinptx::cost
