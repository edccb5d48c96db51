// The hazards of bulk copies and of clusters, each beside its correct form. The programs
// bulk_copies.cu and clusters.cu hold their results to a GPU's.
#include "emulator/tensor_map.h"
#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

// Thread 0 has %p0 and thread 32 has %p1. %r1 is `tile`, %r2 the thread's word of it, and %r3 and
// %r4 are the mbarriers `full` and `empty`, which expect 1 and 64 arrivals. %r5 and %r6 are `tile`
// and `full` in the other block of a pair.
KernelRun run_copies(std::string body, std::uint32_t blocks = 1, Settings settings = {}) {
  const std::pair<const char*, const char*> words[] = {
      {"EXPECT", "mbarrier.arrive.expect_tx.shared.b64 _, [%r3],"},
      {"LOAD", "cp.async.bulk.shared::cluster.globalSIGNAL [%r1], [%data+2048], 256, [%r3];"},
      {"MULTICAST",
       "cp.async.bulk.shared::cluster.globalSIGNAL.multicast::cluster [%r1], [%data+2048], 256, "
       "[%r3], 3;"},
      {"SIGNAL", ".mbarrier::complete_tx::bytes"},
      {"STORE",
       "cp.async.bulk.global.shared::cta.bulk_group [%data], [%r1], 256; "
       "cp.async.bulk.commit_group;"},
      {"FINISH", "cp.async.bulk.wait_group"},
      {"FULL0", "{ L: mbarrier.try_wait.parity.shared.b64 %p2, [%r3], 0; @!%p2 bra L; }"},
      {"FULL1", "{ L: mbarrier.try_wait.parity.shared.b64 %p2, [%r3], 1; @!%p2 bra L; }"},
      {"RELEASE", "mbarrier.arrive.shared.b64 _, [%r4];"},
      {"EMPTY", "{ L: mbarrier.try_wait.parity.shared.b64 %p2, [%r4], 0; @!%p2 bra L; }"},
      {"READ", "ld.shared.u32 %out, [%r2];"},
      {"WRITE", "st.shared.u32 [%r2], %t;"},
      {"PROXY", "fence.proxy.async;"},
      {"SYNC", "bar.sync 0;"},
      {"CLUSTER", "barrier.cluster.arrive; barrier.cluster.wait;"},
      {"PRODUCT",
       "bfe.u32 %r7, %r1, 4, 14; mov.b64 %rd1, {%r7, 0}; wgmma.fence.sync.aligned; "
       "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r8, %r9, %r10, %r11}, %rd1, %rd1, 0, "
       "1, 1, 0, 0; wgmma.commit_group.sync.aligned;"},
      {"AWAIT", "wgmma.wait_group.sync.aligned 0;"}};
  const bool has_products = contains(body, "PRODUCT");
  body =
      "setp.eq.u32 %p0, %t, 0; setp.eq.u32 %p1, %t, 32; mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 4, "
      "%r1; "
      "mov.u32 %r3, full; mov.u32 %r4, empty; xor.b32 %r7, %b, 1; mapa.shared::cluster.u32 %r5, "
      "%r1, %r7; "
      "mapa.shared::cluster.u32 %r6, %r3, %r7; @%p0 mbarrier.init.shared.b64 [%r3], 1; "
      "@%p0 mbarrier.init.shared.b64 [%r4], 64; CLUSTER " +
      body;
  for (const auto& [word, text] : words) {
    body = replace_all(body, word, text);
  }
  return KernelRun(body,
                   {.blocks = blocks,
                    .threads = has_products ? 128U : 64U,
                    .declarations = ".shared .align 128 .b8 tile[512]; .shared .b64 full, empty;",
                    .settings = std::move(settings),
                    .cluster = Dim3{blocks, 1, 1}});
}

// The faulty twin lacks the words between << and >>.
void expect_twins(const std::string& body, const std::string& finding, std::uint32_t blocks = 1) {
  const auto correct = replace_all(replace_all(body, "<<", ""), ">>", "");
  const auto faulty = std::string(before(body, "<<")) + std::string(after(body, ">>"));
  for (const std::uint64_t seed : {0, 1, 2}) {
    EXPECT_THAT(run_copies(correct, blocks, {.seed = seed}).findings(), testing::IsEmpty())
        << body << seed;
    EXPECT_THAT(run_copies(faulty, blocks, {.seed = seed}).findings(),
                testing::Contains(testing::ContainsRegex(finding)))
        << body << seed;
  }
}

void expect_only(const std::string& body, const std::string& finding, std::uint32_t blocks = 1) {
  EXPECT_THAT(run_copies(body, blocks).findings(),
              testing::ElementsAre(testing::ContainsRegex(finding)))
      << body;
}

TEST(BulkCopies, LandOnlyOnceSomeThreadWaits) {
  const std::string start =
      "st.global.u32 [%mine+2048], 7; PROXY SYNC @%p0 EXPECT 256; @%p0 LOAD SYNC ";
  EXPECT_THAT(run_copies(start + "FULL0 READ DONE", 1, {.check_races = false}).words(64),
              testing::Each(7));
  EXPECT_THAT(run_copies(start + "READ FULL0 DONE", 1, {.check_races = false}).words(64),
              testing::Each(0));
}

TEST(BulkCopies, TileIsReadBeforeItsBarrierCompletes) {
  expect_twins("@%p0 EXPECT 256; @%p0 LOAD\nSYNC <<FULL0>> READ FULL0",
               "data-race/missing-wait@2: .*a copy of thread 0.* writes it at k.cu:1");
  expect_twins("@%p0 EXPECT 256; @%p0 LOAD\n@%p0 FINISH 0; FULL1 <<FULL0>> READ", "missing-wait@");
  expect_only(
      "@%p0 EXPECT 256; @%p0 LOAD SYNC\nmbarrier.try_wait.parity.shared.b64 %p3, [%r3], 0; READ",
      "missing-wait@2");
}

TEST(BulkCopies, TileIsLoadedAgainWhileThreadsReadIt) {
  expect_twins(
      "@%p0 EXPECT 256; @%p0 LOAD FULL0\nREAD RELEASE\n<<EMPTY>> @%p1 EXPECT 256; @%p1 LOAD FULL1",
      "data-race/.*@[23]: .*a copy of thread 32");
}

TEST(BulkCopies, SourceIsOverwrittenWhileACopyReadsIt) {
  expect_twins("WRITE PROXY SYNC @%p0 STORE\n<<@%p0 FINISH.read 0;>> SYNC WRITE FINISH 0;",
               "missing-wait@2: .*a copy of thread 0.* reads it");
  expect_twins("WRITE PROXY SYNC @%p0 STORE @%p0 FINISH.read 0;\n<<SYNC>> WRITE",
               "data-race/.*a copy of thread 0");
  expect_twins(
      "WRITE PROXY SYNC @%p0 STORE\n<<cp.async.bulk.commit_group;>> FINISH.read 1; SYNC WRITE "
      "FINISH 0;",
      "missing-wait@2");
  expect_twins("@%p0 EXPECT 256; @%p0 LOAD SYNC\n<<FULL0>> st.global.u32 [%mine+2048], 1; FULL0",
               "missing-wait@2");
}

TEST(BulkCopies, WholeWarpMayStartOneStore) {
  const std::string first_warp = "WRITE PROXY SYNC setp.lt.u32 %p3, %t, 32; @!%p3 ret; STORE\n";
  expect_twins(first_warp + "<<setp.eq.u32 %p3, %t, 5; @%p3 FINISH.read 0;>>", "exited-block@1");
}

TEST(BulkCopies, WaitForTheReadsSaysNothingOfTheWrites) {
  expect_twins(
      "WRITE PROXY SYNC @%p0 STORE FINISH.read 0;\n<<FINISH 0;>> SYNC ld.global.u32 %out, [%mine];",
      "missing-wait@2: .*wait_group.read does not");
}

TEST(BulkCopies, ProxyFenceIsMissing) {
  expect_twins("WRITE <<PROXY>> SYNC\n@%p0 STORE FINISH 0;",
               "data-race/proxy-fence@2: a copy of thread 0.* reads");
  expect_twins("WRITE SYNC <<@%p0 PROXY>>\n@%p0 STORE FINISH 0;", "proxy-fence@2");
  expect_twins("PROXY WRITE <<PROXY>> SYNC\n@%p0 STORE FINISH 0;", "proxy-fence@2");
  expect_twins("WRITE <<PROXY>> RELEASE @!%p1 PROXY EMPTY\n@%p1 STORE FINISH 0;", "proxy-fence@2");
  expect_twins(
      "st.global.u32 [%mine+2048], 1; fence.proxy.async.shared::cta; <<fence.proxy.async.global;>> "
      "SYNC\n@%p0 EXPECT 256; @%p0 LOAD FULL0",
      "proxy-fence@2");
}

TEST(BulkCopies, TransactionCountIsWrong) {
  expect_only(
      "@%p0 EXPECT 512;\n@%p0 LOAD FULL0 READ",
      "deadlock/transaction-count@1: .*expects 512 bytes in one phase, and its copies bring 256");
  expect_only(
      "@%p0 EXPECT 128;\n@%p0 LOAD FULL0 READ",
      "data-race/transaction-count@1: .*expects 128 bytes in one phase, and its copies bring 256");
  expect_only("\n@%p0 LOAD @%p0 mbarrier.arrive.shared.b64 _, [%r3]; FULL0 READ",
              "transaction-count@.: .*expects 0 bytes");
  EXPECT_THAT(run_copies("@%p0 LOAD @%p0 EXPECT 256; FULL0 READ").findings(), testing::IsEmpty());
}

TEST(BulkCopies, PhaseHasTooManyArrivals) {
  expect_only("EXPECT 256;", "kernel-abort/barrier@1: .*only 0 more of its 1 arrivals");
}

TEST(BulkCopies, BlockExitsWhileACopyUsesItsSharedMemory) {
  expect_twins("WRITE PROXY SYNC\n@%p0 STORE <<FINISH.read 0;>>",
               "data-race/exited-block@2: .*the block may exit");
  expect_twins("\n@%p0 EXPECT 256; @%p0 LOAD <<FULL0>>", "exited-block@2");
  expect_twins(
      "@%p0 EXPECT 256; setp.eq.and.u32 %p3, %b, 0, %p0;\n@%p3 MULTICAST setp.eq.u32 %p3, %b, 0; "
      "<<setp.eq.u32 %p3, 0, 0;>> @!%p3 ret; FULL0",
      "exited-block@2: .*rank 1", 2);
}

TEST(BulkCopies, BadOperandsStopTheLaunch) {
  const std::string copy = "@%p0 cp.async.bulk.shared::cluster.globalSIGNAL ";
  expect_only(copy + "[%r1+8], [%data], 32, [%r3];", "misaligned/");
  expect_only(copy + "[%r1], [%data], 24, [%r3];", "misaligned/.*no multiple of 16");
  expect_only(copy + "[%r1], [%data], 528, [%r3];", "out-of-bounds/shared.*thread 0 ");
  expect_only(copy + "[%r1], [%data+4080], 32, [%r3];", "out-of-bounds/global");
  expect_only(copy + "[%r5], [%data], 32, [%r3];", "another block than its target", 2);
  expect_only(
      "@%p0 cp.async.bulk.tensor.1d.shared::cluster.globalSIGNAL [%r1], [%data, {0}], [%r3];",
      "out-of-bounds/tensor-map.*no tensor map");
}

TEST(BulkCopies, ChangedTensorMapNeedsItsFence) {
  const auto bits = *encode_tensor_map({.type = TensorType::u32, .sizes = {64}, .box = {64}});
  std::string make_map = "add.u64 %rd1, %data, 1024; @%p0 st.global.u64 [%rd1], %data;";
  for (std::size_t word = 2; word < 16; ++word) {
    make_map += fmt::format("@%p0 st.global.u32 [%rd1+{}], {};", 4 * word, bits[word]);
  }
  expect_twins(make_map +
                   "fence.proxy.tensormap::generic.release.gpu; PROXY SYNC "
                   "<<fence.proxy.tensormap::generic.acquire.gpu [%rd1], 128;>>\n"
                   "@%p1 EXPECT 256; @%p1 cp.async.bulk.tensor.1d.shared::cluster.globalSIGNAL "
                   "[%r1], [%rd1, {0}], [%r3]; FULL0",
               "proxy-fence@2: .*that is its tensor map");
}

TEST(AsyncProducts, TileIsOverwrittenWhileWgmmaReadsIt) {
  expect_twins("WRITE PROXY SYNC PRODUCT\n<<AWAIT>> SYNC WRITE AWAIT",
               "missing-wait@2: .*a wgmma of thread 0.* reads it");
  expect_twins(
      "@%p0 EXPECT 256; @%p0 LOAD FULL0 PRODUCT\n<<AWAIT>> @%p1 EXPECT 256; @%p1 LOAD AWAIT FULL1",
      "missing-wait@2: a copy");
}

TEST(AsyncProducts, ReadsATileTooEarly) {
  expect_twins("WRITE <<PROXY>> SYNC\nPRODUCT AWAIT", "proxy-fence@2: a wgmma");
  expect_twins("@%p0 EXPECT 256; @%p0 LOAD SYNC <<FULL0>>\nPRODUCT AWAIT FULL0",
               "missing-wait@2: a wgmma");
  expect_twins("cp.async.ca.shared.global [%r2], [%mine], 4; <<cp.async.wait_all;>>\nPRODUCT AWAIT",
               "missing-wait@2: a wgmma");
}

TEST(Clusters, BlocksNeedTheirBarrier) {
  expect_twins("WRITE SYNC <<CLUSTER>>\nld.shared::cluster.u32 %out, [%r5]; CLUSTER",
               "data-race/between-blocks@.: .*no cluster.sync", 2);
  expect_twins(
      "WRITE barrier.cluster.arrive.relaxed; barrier.cluster.wait; "
      "<<CLUSTER>>\nld.shared::cluster.u32 %out, [%r5]; CLUSTER",
      "between-blocks@", 2);
  expect_twins(
      "st.global.u32 [%mine], 1; barrier.cluster.arrive; xor.b64 %rd1, %mine, "
      "256;\n<<barrier.cluster.wait;>> ld.global.u32 %out, [%rd1];",
      "between-blocks@", 2);
}

TEST(Clusters, BlockExitsWhileAnotherUsesItsSharedMemory) {
  expect_twins("WRITE CLUSTER\nld.shared::cluster.u32 %out, [%r5]; <<CLUSTER>>",
               "data-race/exited-block@2: .*may have exited", 2);
  expect_twins("\n@%p0 mbarrier.arrive.shared::cluster.b64 _, [%r6]; <<FULL0>>", "exited-block@2",
               2);
  expect_twins(
      "@%p0 EXPECT 4;\n@%p0 st.async.weak.shared::clusterSIGNAL.u32 [%r5], 1, [%r6]; <<FULL0>>",
      "exited-block@2", 2);
}

TEST(Clusters, AtomicsNeedTheirScope) {
  const std::string first = "WRITE CLUSTER mapa.shared::cluster.u32 %r5, %r1, 0; ";
  EXPECT_THAT(
      run_copies(first + "red.cluster.shared::cluster.add.u32 [%r5], 1; CLUSTER", 2).findings(),
      testing::IsEmpty());
  expect_only(first + "red.cta.shared::cluster.add.u32 [%r5], 1; CLUSTER", "atomic-scope", 2);
}

TEST(Clusters, AddressMustSuitTheInstructionAndTheCluster) {
  expect_only("ld.shared.u32 %out, [%r5];", "out-of-bounds/address-space.*only its own", 2);
  expect_only("mapa.shared::cluster.u32 %r5, %r1, 2; ld.shared::cluster.u32 %out, [%r5];",
              "out-of-bounds/cluster-rank.*rank 2, and its cluster has only 2", 2);
  expect_only("ld.shared::cluster.u32 %out, [%r5];", "cluster-rank.*has only 1");
}

TEST(Clusters, BarrierThatOneBlockNeverReachesIsADeadlock) {
  expect_only("setp.eq.u32 %p3, %b, 0; @%p3 bra W; FULL0\nW: CLUSTER", "deadlock/", 2);
}

}  // namespace
}  // namespace twinptx::emulator
