// The hazards of wgmma and setmaxnreg. tests/hardware holds their results to a GPU's.
#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// Each f16 of the tile is 1, so a product adds 16 to each of %r4 to %r7. Line 1 is the body's
// first.
KernelRun run_products(std::string body, unsigned threads = 128) {
  const std::pair<const char*, const char*> words[] = {
      {"FENCE", "wgmma.fence.sync.aligned;"},
      {"FROM_TILE", "PRODUCT %rd1, %rd1, 1, 1, 1, 0, 0;"},
      {"FROM_REGISTERS", "PRODUCT {%r8, %r8, %r8, %r8}, %rd1, 1, 1, 1, 0;"},
      {"PRODUCT", "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%r4, %r5, %r6, %r7},"},
      {"COMMIT", "wgmma.commit_group.sync.aligned;"},
      {"WAIT", "wgmma.wait_group.sync.aligned"},
      {"USE", "cvt.rzi.u32.f32 %out, %r4; DONE"}};
  for (const auto& [word, text] : words) {
    body = replace_all(body, word, text);
  }
  const std::string start =
      "mov.b32 %r8, 0x3c003c00; mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 16, %r1; "
      "st.shared.v4.b32 [%r2], {%r8, %r8, %r8, %r8}; fence.proxy.async; bar.sync 0; "
      "bfe.u32 %r1, %r1, 4, 14; mov.b64 %rd1, {%r1, 16}; add.u64 %rd1, %rd1, 0x80000; "
      "mov.b32 %r4, 0; mov.b32 %r5, 0; mov.b32 %r6, 0; mov.b32 %r7, 0; ";
  return KernelRun(start + body,
                   {.threads = threads, .declarations = ".shared .align 128 .b8 tile[2048];"});
}

void expect_quiet(const std::string& body, std::uint32_t result) {
  auto run = run_products(body);
  EXPECT_THAT(run.findings(), IsEmpty()) << body;
  EXPECT_THAT(run.words(128), testing::Each(result)) << body;
}

TEST(Wgmma, ProductsAddUpWhileInFlight) {
  expect_quiet("FENCE FROM_TILE COMMIT FROM_REGISTERS COMMIT WAIT 0; USE", 32);
}

TEST(Wgmma, AnAccumulatorIsReadBeforeItsWait) {
  EXPECT_THAT(run_products("FENCE FROM_TILE COMMIT\nUSE").findings(),
              ElementsAre(ContainsRegex("data-race/missing-wait@2: .* uses a value from an "
                                        "accumulator of the wgmma at k.cu:1")));
}

TEST(Wgmma, AWaitCoversOnlyCommittedGroupsBeforeTheLatest) {
  for (const auto* wait : {"WAIT 0;", "COMMIT WAIT 1;"}) {
    EXPECT_THAT(run_products(fmt::format("FENCE FROM_TILE {}\nUSE", wait)).findings(),
                ElementsAre(StartsWith("data-race/missing-wait@2")));
  }
  expect_quiet("FENCE FROM_TILE COMMIT COMMIT WAIT 1; USE", 16);
}

TEST(Wgmma, ARegisterOfAIsWrittenBeforeItsWait) {
  EXPECT_THAT(run_products("FENCE FROM_REGISTERS COMMIT\nld.shared.b32 %r8, [tile]; WAIT 0; USE")
                  .findings(),
              ElementsAre(ContainsRegex("missing-wait@2: .* writes a register of A")));
  expect_quiet("FENCE FROM_REGISTERS COMMIT add.u32 %r9, %r8, 1; WAIT 0; USE", 16);
}

TEST(Wgmma, CopiesAndSpillsOfACompilerAreHarmless) {
  const std::string copy = "FENCE FROM_TILE COMMIT mov.b32 %r9, %r4; mov.b32 %r4, %r9; ";
  expect_quiet(copy + "FROM_TILE COMMIT WAIT 0; USE", 32);
  EXPECT_THAT(run_products(copy + "\nUSE").findings(), ElementsAre(HasSubstr("missing-wait@2")));
  expect_quiet(
      ".local .b32 spill; FENCE FROM_TILE cvta.local.u64 %rd2, spill; st.b32 [%rd2], %r4; COMMIT "
      "WAIT 0; ld.local.b32 %r4, [spill]; USE",
      16);
}

TEST(Wgmma, ACompilerMayMoveArithmeticAboveTheWait) {
  expect_quiet("FENCE FROM_TILE COMMIT\nadd.f32 %r4, %r4, %r4; bra on;\non: WAIT 0; USE", 32);
  // It has not where the lines agree with the order, nor where a product takes the result.
  EXPECT_THAT(
      run_products("FENCE FROM_TILE COMMIT\nadd.f32 %r4, %r4, %r4;\nWAIT 0; USE").findings(),
      ElementsAre(ContainsRegex("missing-wait@2: .* reads an accumulator")));
  EXPECT_THAT(
      run_products(
          "FENCE FROM_TILE COMMIT add.f32 %r4, %r4, %r4; on: FENCE\nFROM_TILE COMMIT WAIT 0; USE")
          .findings(),
      ElementsAre(HasSubstr("missing-wait@2")));
}

TEST(Wgmma, TheFirstProductNeedsAFence) {
  EXPECT_THAT(run_products("FROM_TILE COMMIT WAIT 0; USE").findings(),
              ElementsAre(StartsWith("data-race/wgmma-fence@1")));
}

TEST(Wgmma, AWrittenRegisterNeedsANewFence) {
  const std::string doubled = "FENCE FROM_TILE COMMIT WAIT 0;\nadd.f32 %r4, %r4, %r4;\n";
  EXPECT_THAT(run_products(doubled + "FROM_TILE COMMIT WAIT 0; USE").findings(),
              ElementsAre(ContainsRegex("wgmma-fence@3: .* runs a wgmma with no "
                                        "wgmma.fence since k.cu:2")));
  expect_quiet(doubled + "FENCE FROM_TILE COMMIT WAIT 0; USE", 48);
  EXPECT_THAT(
      run_products("FENCE ld.shared.b32 %r8, [tile]; FROM_REGISTERS COMMIT WAIT 0; USE").findings(),
      ElementsAre(HasSubstr("wgmma-fence")));
}

TEST(Wgmma, ACompilerMayMoveArithmeticBehindTheFence) {
  expect_quiet("FENCE add.f32 %r4, %r4, 0f3f800000; FROM_TILE COMMIT WAIT 0; USE", 17);
}

TEST(Wgmma, AllFourWarpsTakePart) {
  const std::string product = "FENCE FROM_TILE COMMIT WAIT 0; USE";
  EXPECT_THAT(run_products(product, 64).findings(),
              ElementsAre(HasSubstr("warp 2 does not exist")));
  for (const auto* absent : {"lt.u32 %p0, %t, 32", "ge.u32 %p0, %t, 96"}) {
    EXPECT_THAT(run_products(fmt::format("setp.{}; @%p0 ret; {}", absent, product)).findings(),
                ElementsAre(testing::AllOf(StartsWith("collective-mask/absent-lane"),
                                           HasSubstr("exits without it"))));
  }
}

TEST(Wgmma, AWarpWaitsAtABarrierInstead) {
  auto run = run_products(
      "setp.lt.u32 %p0, %t, 96; @!%p0 bra on; FENCE\nFROM_TILE\nCOMMIT WAIT 0; on: bar.sync 0; "
      "USE");
  EXPECT_THAT(run.findings(), ElementsAre(StartsWith("deadlock/collective-mask@2")));
}

TEST(Wgmma, ADescriptorLeadsOutOfBounds) {
  auto run = run_products("add.u64 %rd1, %rd1, 1; FENCE\nFROM_TILE\nCOMMIT WAIT 0; USE");
  EXPECT_THAT(run.findings(), ElementsAre(StartsWith("out-of-bounds/shared@2")));
  EXPECT_EQ(run.result.fault, Fault::illegal_address);
}

// Three warpgroups start with 168 registers. The last runs `giver`, and the others then `taker`.
std::vector<std::string> trade_registers(std::string_view giver, std::string_view taker,
                                         std::string_view bounds = ".maxntid 384 .minnctapersm 1") {
  Device device({});
  const auto module = device.load_module(fmt::format(
      ".version 8.5\n.target sm_90a\n.entry k() {} {{ .reg .pred %p; setp.lt.u32 %p, %tid.x, 256;"
      "@%p bra take; {}; ret; take: setmaxnreg.{}; ret; }}",
      bounds, giver, taker));
  device.launch({.kernel = *device.find_kernel(module, "k"), .block = {384, 1, 1}});
  std::vector<std::string> messages;
  for (const auto& finding : device.findings()) {
    messages.push_back(fmt::format("{}: {}", name_of(finding.cause), finding.message));
  }
  return messages;
}

TEST(Setmaxnreg, WarpsWaitForWhatOthersGiveBack) {
  const auto* const give = "setmaxnreg.dec.sync.aligned.u32 40";
  EXPECT_THAT(trade_registers(give, "inc.sync.aligned.u32 232"), IsEmpty());
  EXPECT_THAT(trade_registers(give, "inc.sync.aligned.u32 240"),
              ElementsAre(HasSubstr("from 168 registers to 240 it needs 72, and other warpgroups "
                                    "have left 56")));
  EXPECT_THAT(trade_registers("exit", "inc.sync.aligned.u32 176"),
              ElementsAre(StartsWith("register-pool: thread 0 of block 0 waits for ever")));
}

TEST(Setmaxnreg, DecCannotRaise) {
  EXPECT_THAT(trade_registers("exit", "dec.sync.aligned.u32 200"),
              ElementsAre(HasSubstr("has 168 registers, and setmaxnreg.dec cannot raise that")));
}

TEST(Setmaxnreg, HasNoEffectWithoutALimit) {
  EXPECT_THAT(trade_registers("exit", "inc.sync.aligned.u32 240", ".maxntid 384"), IsEmpty());
}

}  // namespace
}  // namespace twinptx::emulator
