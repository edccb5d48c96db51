#include <gmock/gmock.h>

#include "launches/launcher.h"
#include "support/files.h"

namespace twinptx::launches {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;

// The body finds a map's address in %a and %b, and 64 times its block's number in %x. `head` stands
// behind the parameters. One thread makes the copies.
std::string tile_module(std::string_view body, std::string_view head) {
  return fmt::format(R"(.version 8.5 .target sm_90 .address_size 64
    .entry k(.param .align 64 .b8 a[128], .param .align 64 .b8 b[128], .param .u64 out) {} {{
      .reg .pred %p; .reg .b32 %x, %r<4>; .reg .b64 %a, %b, %out, %to;
      .shared .align 128 .b8 tile[3072]; .shared .align 8 .b64 full;
      mov.b64 %a, a; cvta.param.u64 %a, %a; mov.b64 %b, b; cvta.param.u64 %b, %b;
      ld.param.u64 %out, [out]; mov.u32 %r0, %ctaid.x; shl.b32 %x, %r0, 6;
      mad.wide.u32 %to, %r0, 4, %out;
      mbarrier.init.shared.b64 [full], 1; fence.proxy.async;
      {}
      ret;
    }})",
                     head, body);
}

std::string tile_load(std::string_view map, std::string_view tile = "tile") {
  return fmt::format(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[{}], [{}, {{%x, 0}}], [full];",
      tile, map);
}

std::string await_bytes(int bytes) {
  return fmt::format(R"(mbarrier.arrive.expect_tx.shared.b64 _, [full], {};
    again: mbarrier.try_wait.parity.shared.b64 %p, [full], 0; @!%p bra again;
    ld.shared.u32 %r1, [tile]; st.global.u32 [%to], %r1;)",
                     bytes);
}

KernelOutcome launch_tiles(const std::string& body, const std::string& statement = "",
                           const std::string& head = "") {
  const TempFolder folder;
  write_file(folder / "k", tile_module(body, head));
  LaunchOrders orders{.sides = {{"nvcc", {folder / "k"}}},
                      .kernels = {{.name = "k", .sides = {{"k", {"a", "b", "out"}}}}}};
  if (!statement.empty()) {
    orders.kernels[0].statements.push_back({statement});
  }
  return carry_out(orders).at(0);
}

Strings words_of_first(const KernelOutcome& outcome) {
  EXPECT_THAT(outcome.findings, IsEmpty());
  return outcome.launches.empty() ? Strings{outcome.not_run} : outcome.launches[0].arguments;
}

std::string failure_of(const KernelOutcome& outcome) {
  return outcome.failures.empty() ? "" : outcome.failures[0].message;
}

TEST(TensorMaps, BoxHasTheAnnouncedBytesAndTheStepOfItsCoordinates) {
  EXPECT_THAT(words_of_first(launch_tiles(tile_load("%a") + await_bytes(2048))),
              IsSupersetOf({"a.type=f32", "a.box=64,8"}));
}

TEST(TensorMaps, TwoOnOneMbarrierShareItsBytesByTheirRoom) {
  const auto body = tile_load("%a") + tile_load("%b", "tile+2048") + await_bytes(3072);
  EXPECT_THAT(words_of_first(launch_tiles(body)), IsSupersetOf({"a.box=64,8", "b.box=64,4"}));
}

TEST(TensorMaps, OneMayLieBehindAPointer) {
  const auto body = "add.s64 %b, %out, 1024;" + tile_load("%b") + await_bytes(512);
  EXPECT_THAT(words_of_first(launch_tiles(body)), Contains("out+1024.box=64,2"));
}

TEST(TensorMaps, WrongCountIsReportedOnlyForAStatedBox) {
  const auto body = tile_load("%a") + await_bytes(4096);
  const auto guessed = launch_tiles(body);
  EXPECT_THAT(guessed.findings, IsEmpty());
  EXPECT_THAT(guessed.not_run, HasSubstr("state its"));
  const auto stated = launch_tiles(body, "a.type=f16 a.box=64x16 a.size=100,20 a.swizzle=128");
  ASSERT_EQ(stated.findings.size(), 1);
  EXPECT_EQ(stated.findings[0].cause, Cause::transaction_count);
}

TEST(TensorMaps, StatementMustSuitTheCopyAndTheDriver) {
  const auto body = tile_load("%a") + await_bytes(2048);
  EXPECT_THAT(failure_of(launch_tiles(body, "a.box=64")), HasSubstr("in 2 dimensions"));
  EXPECT_THAT(failure_of(launch_tiles(body, "a.type=f32 a.box=3,4")), HasSubstr("CUDA makes no"));
  EXPECT_THAT(failure_of(launch_tiles(body, "a.type=f24")), HasSubstr("no type"));
}

// It reads the block of rank 3.
constexpr const char* of_four_blocks = R"(st.shared.u32 [tile], %x;
  barrier.cluster.arrive; barrier.cluster.wait;
  mov.u32 %r1, tile; mapa.shared::cluster.u32 %r1, %r1, 3; ld.shared::cluster.u32 %r1, [%r1];
  st.global.u32 [%to], %r1; barrier.cluster.arrive; barrier.cluster.wait;)";

TEST(Clusters, SizeIsSoughtUnlessTheCodeHasIt) {
  const auto sought = launch_tiles(of_four_blocks);
  EXPECT_THAT(words_of_first(sought), Contains(testing::AnyOf("cluster=4", "cluster=8")));
  const auto required = launch_tiles(of_four_blocks, "", ".reqnctapercluster 5");
  ASSERT_FALSE(required.launches.empty());
  EXPECT_EQ(required.launches[0].grid[0] % 5, 0);
}

TEST(Clusters, StatedSizeIsBinding) {
  const auto outcome = launch_tiles(of_four_blocks, "cluster=2");
  ASSERT_EQ(outcome.findings.size(), 1);
  EXPECT_EQ(outcome.findings[0].cause, Cause::cluster_rank);
  EXPECT_THAT(failure_of(launch_tiles(of_four_blocks, "grid=6 cluster=4")), HasSubstr("whole"));
  EXPECT_THAT(failure_of(launch_tiles(of_four_blocks, "cluster=4", ".reqnctapercluster 5")),
              HasSubstr("does not allow"));
}

}  // namespace
}  // namespace twinptx::launches
