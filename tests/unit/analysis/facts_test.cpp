#include "unit/analysis/subject_from.h"

namespace twinptx::analysis {
namespace {

TEST(Facts, ComeFromTheCubinTheLogAndThePtx) {
  const auto facts = facts_of({.body = ".local .b8 depot[24];", .spill_bytes = 8});
  EXPECT_EQ(facts.registers, 32);
  EXPECT_EQ(facts.spill_load_bytes, 8);
  EXPECT_EQ(facts.depot_bytes, 24);
  EXPECT_EQ(facts.register_cap, std::nullopt);
}

TEST(Facts, StackIsUnknownUnderRecursionAndAlloca) {
  const KernelFacts of_cubin{.registers = 32, .frame_bytes = 0, .stack_bytes = 0};
  EXPECT_EQ(facts_of({"", of_cubin}).stack_bytes, 0);
  EXPECT_EQ(facts_of({"call f;", of_cubin, ".func f() { call f; ret; }"}).stack_bytes,
            std::nullopt);
  const Sample allocating{"alloca.u64 %rd1, %rd2;", of_cubin};
  EXPECT_EQ(facts_of(allocating).stack_bytes, std::nullopt);
  EXPECT_THAT(alarms({allocating}), testing::ElementsAre("a local-memory"));
}

TEST(Facts, TraitsNeedTheirInstruction) {
  EXPECT_EQ(facts_of({"cvt.f64.f32 %fd1, %f1; div.u64 %rd1, %in, 3;"}).traits, Traits{});
  EXPECT_EQ(facts_of({"add.f64 %fd1, %fd1, %fd2; ld.global.nc.u32 %r1, [%in];"}).traits,
            (Traits{.fp64 = true, .readonly_loads = true}));
}

TEST(Facts, OccupancyCountsWholeWarpsOfTheBoundOrOfAnAssumedBlock) {
  EXPECT_EQ(facts_of({}).block_threads, 256);
  const auto facts =
      facts_of({.facts = {.registers = 32, .shared_bytes = 0, .launch_bound_threads = 20}});
  EXPECT_EQ(facts.blocks_per_sm, 32);
  EXPECT_EQ(facts.occupancy_percent, 50);
}

Figure blocks_with_barriers(const std::string& arch, std::int64_t barriers) {
  const KernelFacts facts{
      .registers = 16, .shared_bytes = 0, .launch_bound_threads = 32, .named_barriers = barriers};
  return facts_of({.facts = facts, .arch = arch}).blocks_per_sm;
}

TEST(Facts, NamedBarriersLimitOccupancyFromSm90On) {
  EXPECT_EQ(blocks_with_barriers("sm_80", 16), 32);
  EXPECT_EQ(blocks_with_barriers("sm_90", 2), 32);
  EXPECT_EQ(blocks_with_barriers("sm_90", 16), 4);
  EXPECT_EQ(blocks_with_barriers("sm_120", 1), 24);
  EXPECT_EQ(blocks_with_barriers("sm_120", 6), 4);
}

TEST(Facts, OccupancyIsUnknownForFiguresThatNoKernelCanHave) {
  const auto facts = facts_of({.facts = {.registers = 300, .shared_bytes = 0}});
  EXPECT_EQ(facts.block_threads, std::nullopt);
  EXPECT_EQ(facts.occupancy_percent, std::nullopt);
}

}  // namespace
}  // namespace twinptx::analysis
