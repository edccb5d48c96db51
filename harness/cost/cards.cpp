// The H200's row is from benchmarks/cost/rates.cu. The others are from NVIDIA's data sheets and the
// CUDA programming guide's table of arithmetic throughput, and were held to no card.
#include "cost/cards.h"

#include "support/text.h"

namespace twinptx::cost {
namespace {

// Of the published bandwidth, as on an H200.
constexpr double reached = 0.88;

// In ascending order.
constexpr Card cards[] = {
    {75, "T4", false, 40, 1590, 320 * reached, 0.5, 16, 1},
    {80, "A100", false, 108, 1410, 2039 * reached, 0.5, 1, 0.5},
    {86, "A10", false, 72, 1695, 600 * reached, 0.25, 16, 1},
    {89, "L40S", false, 142, 2520, 864 * reached, 0.25, 16, 1},
    {90, "H200", true, 132, 1980, 4220, 0.25, 0.5, 0.43},
    {100, "B200", false, 148, 1965, 8000 * reached, 0.25, 0.5, 0.43},
    {120, "RTX 5090", false, 170, 2407, 1792 * reached, 0.25, 16, 1},
};

}  // namespace

const Card& card_for(std::string_view arch) {
  const int capability = leading_integer<int>(after(arch, "_")).value_or(0);
  const auto* const later = std::ranges::upper_bound(cards, capability, {}, &Card::capability);
  return later == std::begin(cards) ? *later : *std::prev(later);
}

}  // namespace twinptx::cost
