#include "unit/analysis/subject_from.h"

namespace twinptx::analysis {
namespace {

OperationFacts operations_of(const std::string& body) {
  return facts_of({body}).operations.value();
}

TEST(Operations, KernelHasEffectsOnlyIfItWritesBeyondItsBlockOrCalls) {
  EXPECT_EQ(operations_of("st.shared.u32 [%r1], 1; st.local.u32 [%SPL], 1;"), OperationFacts{});
  EXPECT_EQ(operations_of("ld.global.u32 %r1, [%in];"), OperationFacts{.reads_memory = 1});
  EXPECT_EQ(operations_of("st.u32 [%out], 1;"),
            (OperationFacts{.has_effects = 1, .writes_memory = 1}));
  EXPECT_EQ(operations_of("trap;"), OperationFacts{.has_effects = 1});
}

TEST(Operations, AsynchronousLoadHasTheWidthOfItsThirdOperand) {
  const auto facts = operations_of(R"(
    cp.async.ca.shared.global [%r1], [%in], 4, 2;
    cp.async.cg.shared.global [%r1], [%in], 16;)");
  EXPECT_EQ(facts, (OperationFacts{.reads_memory = 1,
                                   .narrowest_async_load_bits = 32,
                                   .widest_async_load_bits = 128}));
}

TEST(Operations, BulkCopyGoesTowardsItsFirstSpace) {
  const auto load = operations_of(
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r1], [%in], 64, [%r2];");
  EXPECT_EQ(load.has_bulk_loads, 1);
  EXPECT_EQ(load.widest_async_load_bits, 128);
  EXPECT_EQ(operations_of("cp.async.bulk.global.shared::cta.bulk_group [%out], [%r1], 64;"),
            (OperationFacts{.has_effects = 1, .writes_memory = 1, .has_bulk_stores = 1}));
  EXPECT_EQ(operations_of("cp.async.bulk.prefetch.L2.global [%in], 64;"), OperationFacts{});
}

TEST(Operations, EachBulkReductionCounts) {
  const std::string reduction =
      "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%out], [%r1], 64;";
  EXPECT_EQ(operations_of(reduction + reduction),
            (OperationFacts{
                .has_effects = 1, .writes_memory = 1, .has_bulk_stores = 1, .bulk_reductions = 2}));
}

TEST(Operations, WaitingForAllCopiesCommitsThem) {
  EXPECT_EQ(operations_of("cp.async.wait_all;"), (OperationFacts{.waits = 1, .commits = 1}));
  EXPECT_EQ(operations_of("cp.async.wait_group 0;"), OperationFacts{.waits = 1});
}

TEST(Operations, AsynchronousStoreThatReleasesIsAStore) {
  EXPECT_EQ(operations_of("st.async.release.gpu.global.u32 [%out], 1;"),
            operations_of("st.release.gpu.global.u32 [%out], 1;"));
}

TEST(Operations, MatrixMoveHasTheWidthOfItsRegisters) {
  const auto facts = operations_of(R"(
    ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r9];
    ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r1, %r2, %r3, %r4}, [%r9];
    stmatrix.sync.aligned.m8n8.x2.shared.b16 [%r9], {%r1, %r2};)");
  EXPECT_EQ(facts, (OperationFacts{.narrowest_ldmatrix_bits = 32,
                                   .widest_ldmatrix_bits = 128,
                                   .narrowest_stmatrix_bits = 64,
                                   .widest_stmatrix_bits = 64}));
}

TEST(Operations, WmmaCountsAsTheMmaThatItIsMadeOf) {
  const auto products = [](const std::string& mnemonic) {
    return operations_of(mnemonic + " {%r1}, {%r2}, {%r3}, {%r4};").largest_mma_products;
  };
  EXPECT_EQ(products("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16"), 1024);
  EXPECT_EQ(products("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16"), 2048);
  EXPECT_EQ(products("wmma.mma.sync.aligned.row.col.m16n16k16.f16.f16"), 2048);
  EXPECT_EQ(products("wgmma.mma_async.sync.aligned.m64n248k16.f16.f16.f16"), 64 * 248 * 16);
}

TEST(Operations, FencesAndAtomicsAreCountedByScope) {
  const auto facts = operations_of(R"(
    membar.cta; membar.gl; fence.acq_rel.gpu; fence.sc.sys; fence.proxy.async;
    atom.shared.add.u32 %r1, [%r2], 1; red.cta.global.add.u32 [%out], 1;
    atom.acquire.sys.global.cas.b32 %r1, [%out], 0, 1;)");
  EXPECT_EQ(facts, (OperationFacts{.has_effects = 1,
                                   .reads_memory = 1,
                                   .writes_memory = 1,
                                   .block_fences = 1,
                                   .device_fences = 2,
                                   .system_fences = 1,
                                   .proxy_fences = 1,
                                   .shared_atomics = 1,
                                   .block_atomics = 1,
                                   .system_atomics = 1,
                                   .compare_and_swaps = 1,
                                   .acquires = 2,
                                   .releases = 1}));
}

TEST(Operations, WarpBarrierAndWaitAreNoBarrier) {
  EXPECT_EQ(operations_of("bar.warp.sync -1; cp.async.wait_group 0; griddepcontrol.wait;"),
            (OperationFacts{.warp_barriers = 1, .waits = 2}));
}

TEST(Operations, WeakerFormsOfOneInstructionDiffer) {
  const std::pair<std::string, std::string> pairs[] = {
      {"barrier.cluster.arrive;", "barrier.cluster.arrive.relaxed;"},
      {"mbarrier.arrive.shared.b64 _, [%r1];", "mbarrier.arrive.relaxed.cta.shared.b64 _, [%r1];"},
      {"st.release.sys.u32 [%out], 1;", "st.release.cta.u32 [%out], 1;"},
      {"fence.acq_rel.gpu;", "fence.acquire.gpu;"},
      {"bar.sync 1, 64;", "bar.arrive 1, 64;"},
      {"multimem.red.relaxed.sys.add.u32 [%out], 1;", "st.u32 [%out], 1;"},
      {"mbarrier.init.shared.b64 [%r1], 1;", ""}};
  for (const auto& [strong, weak] : pairs) {
    EXPECT_NE(operations_of(strong), operations_of(weak)) << strong;
  }
}

TEST(Operations, InstructionsCountWhereInlinedCodeHasNoCallSite) {
  const std::string call = "\n.loc 2 9 1\nbar.sync 0;\n.loc 1 6 3\nst.shared.u32 [%r1], 1;";
  EXPECT_EQ(
      facts_of({.body = call + call, .before = ".file 2 \"/src/helper.h\"\n"}).operations->barriers,
      2);
}

TEST(Operations, CalleeCountsOnceForEachCall) {
  const std::string helper = ".func f() { bar.sync 0; ret; }\n";
  EXPECT_EQ(facts_of({.body = "call f; call f;", .before = helper}).operations->barriers, 2);
}

TEST(Operations, CopiesOfOnePlaceCountOnce) {
  const std::string first = "\n.loc 1 5 3\nbar.sync 0;\n.loc 1 6 3\nst.shared.u32 [%r1], 1;";
  const std::string second = "\n.loc 1 7 3\nbar.sync 0;";
  EXPECT_EQ(operations_of(first + first + first).barriers, 1);
  EXPECT_EQ(operations_of(first + second + first + second).barriers, 2);
}

TEST(Operations, EachCallOfAnInlinedHelperIsAPlace) {
  EXPECT_EQ(operations_of(R"(
    .loc 1 5 3
    .loc 1 20 3, function_name f, inlined_at 1 5 3
    bar.sync 0;
    .loc 1 6 3
    .loc 1 20 3, function_name f, inlined_at 1 6 3
    bar.sync 0;)")
                .barriers,
            2);
}

TEST(Operations, EachOfAMacroCounts) {
  EXPECT_EQ(operations_of("bar.sync 0; bar.sync 0;").barriers, 2);
  EXPECT_EQ(operations_of("red.add.u32 [%out], 1; red.add.u32 [%out+4], 1;").device_atomics, 2);
  EXPECT_EQ(operations_of("bar.sync 0; st.shared.u32 [%r1], 1; bar.sync 0;").barriers, 2);
}

}  // namespace
}  // namespace twinptx::analysis
