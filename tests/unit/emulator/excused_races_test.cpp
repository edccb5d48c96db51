// The limits of what the race check lets pass, or makes a mere warning.
#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

// "none", or the severity of the worst finding.
std::string worst_of(KernelRun& run) {
  std::string worst = "none";
  for (const auto& finding : run.device.findings()) {
    if (worst != "error") {
      worst = name_of(finding.severity);
    }
  }
  return worst;
}

std::string worst_of(const std::string& body, Shape shape) {
  KernelRun run(body, std::move(shape));
  return worst_of(run);
}

const std::string lanes_exchange =
    ".shared .u32 tile; st.shared.u32 [tile], %t; ld.shared.u32 %r1, [tile];";

// The user's line calls a function of `header`, which holds the body.
std::string worst_in_header(const std::string& header, const std::string& body) {
  const auto declarations = fmt::format(R"(.file 2 "/lib/{}"
    .func helper() {{
    .reg .b32 %t, %r1;
    .loc 1 1 1
    mov.u32 %t, %tid.x;
    .loc 2 9 1, function_name f, inlined_at 1 1 1
    {} ret; }})",
                                        header, body);
  return worst_of("call helper;",
                  {.declarations = declarations, .settings = {.system_folders = {"/lib"}}});
}

TEST(ExcusedRaces, HelpersThatTheUserCallsAreNoLibraryCode) {
  EXPECT_EQ(worst_in_header("cub/warp/warp_scan.cuh", lanes_exchange), "none");
  EXPECT_EQ(worst_in_header("cooperative_groups.h", lanes_exchange), "none");
  for (const auto* header : {"cub/thread/thread_store.cuh", "thrust/device_reference.h",
                             "thrust/system/cuda/detail/assign_value.h", "curand_kernel.h"}) {
    EXPECT_EQ(worst_in_header(header, lanes_exchange), "error") << header;
  }
}

TEST(ExcusedRaces, LanesOfLibraryCodeRaceInGlobalMemory) {
  const Shape library{.settings = {.system_folders = {"/src"}}};
  EXPECT_EQ(worst_of("st.u32 [%data], %t;", library), "error");
  EXPECT_EQ(worst_of("st.u32 [%data], 1;", library), "none");
}

TEST(ExcusedRaces, StoresOfOneValueDoNotHideWhatCameBefore) {
  const auto after = [](const std::string& access, std::uint32_t threads) {
    return worst_of("mad.wide.u32 %rd1, %t, 4, %data; setp.eq.u32 %p0, %b, 0; @%p0 " + access +
                        "st.u32 [%rd1], 5;",
                    {.blocks = 2, .threads = threads});
  };
  for (const std::uint32_t threads : {1, 32}) {
    EXPECT_EQ(after("st.u32 [%rd1], 7;", threads), "error");
    EXPECT_EQ(after("st.u32 [%rd1], 5;", threads), "warning");
  }
  EXPECT_EQ(after("st.u32 [%rd1], 7; @%p0 ld.u32 %r1, [%rd1];", 32), "error");
  EXPECT_EQ(after("ld.u32 %r1, [%rd1];", 1), "error");
  EXPECT_EQ(after("red.add.u32 [%rd1], 1;", 1), "error");
}

TEST(ExcusedRaces, FlagThatIsClearedBeforeABarrierStaysAWarning) {
  const std::string clear = "setp.eq.u32 %p0, %t, 0; @%p0 st.u32 [%data], 2; bar.sync 0;";
  EXPECT_EQ(worst_of(clear + "st.u32 [%data], 1;", {.threads = 64}), "warning");
}

TEST(ExcusedRaces, WideStoreIsComparedCellByCell) {
  EXPECT_EQ(worst_of("setp.eq.u32 %p0, %b, 0; st.u32 [%data], 5; @%p0 st.v2.u32 [%data], {5, 6};",
                     {.blocks = 2, .threads = 1}),
            "warning");
}

TEST(ExcusedRaces, FillOfTheLastValueRacesWithAnEarlierOne) {
  for (const int first : {0, 7}) {
    KernelRun run(fmt::format("st.u32 [%mine], {}; st.u32 [%mine], 0;", first));
    run.device.fill(run.data, 0, 4, 0);
    EXPECT_EQ(worst_of(run), "none");
    run.device.synchronize();
    run.launch(1);
    run.device.fill(run.data, 0, 4, 2);
    EXPECT_EQ(worst_of(run), first == 0 ? "warning" : "error");
  }
}

TEST(ExcusedRaces, GuessOfASwapMayBeUsedOnlyIfTheSwapSucceeds) {
  const auto with = [](const std::string& rest) {
    return worst_of(
        "ld.u32 %r1, [%data]; again: add.u32 %r2, %r1, 1; atom.cas.b32 %r3, [%data], %r1, %r2;"
        "setp.ne.u32 %p0, %r3, %r1;" +
            rest,
        {.blocks = 2, .threads = 1});
  };
  const std::string use = "st.u32 [%mine+64], %r2;";
  EXPECT_EQ(with("st.u32 [%mine+128], %r3;"), "none");
  EXPECT_EQ(with("@!%p0 " + use), "none");
  EXPECT_EQ(with("@%p0 bra done;" + use + "done:"), "none");
  EXPECT_EQ(with(use + "mov.u32 %r1, %r3; @%p0 bra again;"), "none");
  EXPECT_EQ(with("st.u32 [%mine+128], %r3;" + use), "error");
  EXPECT_EQ(with("@%p0 bra done; st.u32 [%mine+128], 1; done:" + use), "error");
}

TEST(ExcusedRaces, AtomicsOfAThirdStreamAreNotForgotten) {
  const auto without_wait_for = [](Stream forgotten) {
    KernelRun run("red.add.u32 [%data], 1;", {.threads = 1});
    run.device.synchronize();
    for (const Stream stream : {1, 2, 3, 4}) {
      run.launch(stream);
      if (stream != forgotten) {
        run.device.wait(5, run.device.record(stream));
      }
    }
    EXPECT_EQ(worst_of(run), "none");
    run.device.copy(run.data + 64, run.data, 4, 5);
    return worst_of(run);
  };
  EXPECT_EQ(without_wait_for(0), "none");
  EXPECT_EQ(without_wait_for(1), "error");
  EXPECT_EQ(without_wait_for(2), "warning");
  EXPECT_EQ(without_wait_for(3), "warning");
  EXPECT_EQ(without_wait_for(4), "error");
}

}  // namespace
}  // namespace twinptx::emulator
