#include <gmock/gmock.h>

#include "cost/causes.h"
#include "cost/profile.h"
#include "support/text.h"

namespace twinptx::cost {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Machine full_h200() { return {&card_for("sm_90a"), 64}; }

TEST(Estimate, IsBoundByTheBusiestResource) {
  const Counts streaming{.warp_instructions = 1000, .streamed_bytes = 1 << 20};
  auto with_more_instructions = streaming;
  with_more_instructions.warp_instructions *= 10;
  const auto before = estimate(streaming, full_h200());
  EXPECT_EQ(before.bound, Resource::dram);
  EXPECT_LT(estimate(with_more_instructions, full_h200()).cycles, 1.01 * before.cycles);
}

TEST(Estimate, FewerResidentWarpsHideLessLatency) {
  const Counts waiting{.memory_cycles = 1 << 20};
  EXPECT_NEAR(estimate(waiting, {&card_for("sm_90"), 16}).cycles,
              4 * estimate(waiting, full_h200()).cycles, 1);
}

TEST(Estimate, OnlyLargeFramesGoToDram) {
  Counts counts{.local_loaded_sectors = 1000, .local_bytes = 1024, .local_warps = 1};
  EXPECT_EQ(estimate(counts, full_h200()).of(Resource::dram), 0);
  counts.local_bytes *= 32;
  EXPECT_EQ(estimate(counts, full_h200()).bound, Resource::dram);
}

TEST(Estimate, SharesAddUpToTheWhole) {
  const Counts loads{.warp_instructions = 900, .fetched_sectors = 500, .streamed_bytes = 9000};
  const Counts arithmetic{.warp_instructions = 2000, .fp64_slots = 700};
  auto total = loads;
  total += arithmetic;
  const auto whole = estimate(total, full_h200());
  EXPECT_NEAR(
      share_of(loads, whole, full_h200()).cycles + share_of(arithmetic, whole, full_h200()).cycles,
      whole.cycles, 1e-6);
}

TEST(Cards, AnUnknownArchitectureTakesTheNearestOlderOne) {
  EXPECT_EQ(card_for("sm_87").capability, 86);
  EXPECT_EQ(card_for("sm_52").capability, 75);
  EXPECT_FALSE(card_for("sm_120").is_measured);
}

std::vector<std::string> causes_of(const Counts& shared_load, const Counts& rest,
                                   bool has_invented_data = false) {
  const auto profile = make_profile(
      "a", full_h200(), {{"LDS", {"k.cu", 1}, shared_load}, {"LDG.E", {"k.cu", 2}, rest}});
  std::vector<std::string> causes;
  for (const auto& finding : find_causes({profile}, has_invented_data)) {
    causes.push_back(fmt::format("{} {}", name_of(finding.rule), name_of(finding.severity)));
  }
  return causes;
}

TEST(Causes, ABankConflictCountsOnlyIfItTakesTime) {
  const Counts load{.warp_instructions = 100, .shared_wavefronts = 3200, .excess_wavefronts = 3100};
  EXPECT_THAT(causes_of(load, {.streamed_bytes = 1 << 10}), ElementsAre("bank-conflict warning"));
  EXPECT_THAT(causes_of(load, {.streamed_bytes = 1 << 20}), IsEmpty());
}

TEST(Causes, APatternOfInventedDataIsANote) {
  const Counts load{.warp_instructions = 100,
                    .shared_wavefronts = 3200,
                    .excess_wavefronts = 3100,
                    .data_dependent = 100};
  EXPECT_THAT(causes_of(load, {}, true), ElementsAre("bank-conflict note"));
  EXPECT_THAT(causes_of(load, {}, false), ElementsAre("bank-conflict warning"));
}

}  // namespace
}  // namespace twinptx::cost
