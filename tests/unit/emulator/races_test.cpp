// What a race's report says, and the cases that compiled code cannot pin down. tests/races holds
// the twins in CUDA C++.
#include "model/findings/races.h"

#include <map>

#include "emulator/checks/races/vector_clock.h"
#include "support/hash.h"
#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

using Clock = VectorClock;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

TEST(Races, ReportHasBothAccessesThePlaceAndACount) {
  KernelRun run(R"(
    .shared .u32 tile[64]; mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 4, %r1; st.shared.u32 [%r2], %t;
    and.b32 %r3, %t, 31; mad.lo.u32 %r2, %r3, 4, %r1; ld.shared.u32 %out, [%r2]; DONE)",
                {.blocks = 2, .threads = 64});
  EXPECT_THAT(
      run.findings(),
      ElementsAre("data-race/between-warps@2: thread 32 of block 0 reads offset 0 of shared "
                  "variable tile (256 bytes), and thread 0 of block 0 writes it at k.cu:1: "
                  "no __syncthreads() comes between them (64 times)"));
  const auto finding = run.device.findings().at(0);
  EXPECT_EQ(finding.severity, Severity::error);
  EXPECT_EQ(finding.related.at(0).location, (Location{"/src/k.cu", 1}));
  EXPECT_THAT(finding.variables, ElementsAre("tile"));
}

TEST(Races, RepeatedFindingHoldsItsCountAndTheValuesOfTheFirst) {
  const auto finding =
      KernelRun("st.u32 [%data], %b;", {.blocks = 3, .threads = 1}).device.findings().at(0);
  const auto* repeated = finding.values.get_if<findings::RepeatedFinding>();
  ASSERT_NE(repeated, nullptr);
  EXPECT_EQ(repeated->count, 2);
  const auto* race = repeated->first.get_if<findings::DataRace>();
  ASSERT_NE(race, nullptr);
  EXPECT_EQ(race->diagnosis.scope, findings::RaceScope::blocks);
  EXPECT_EQ(race->access.thread.block, 1);
  EXPECT_EQ(race->other.thread.block, 0);
}

TEST(Races, StoresOfOneValueAreAWarningUntilOneDiffers) {
  const auto severity = [](const std::string& body) {
    return KernelRun(body, {.blocks = 2}).device.findings().at(0).severity;
  };
  EXPECT_EQ(severity("st.u32 [%data], 1;"), Severity::warning);
  EXPECT_EQ(severity("st.u32 [%data], %b;"), Severity::error);
  EXPECT_EQ(severity("shr.u32 %r1, %t, 4; st.u32 [%data], %r1;"), Severity::error);
  EXPECT_EQ(
      severity("st.u32 [%data], 1; bar.sync 0; setp.eq.u32 %p0, %r0, 63; @%p0 st.u32 [%data], 2;"),
      Severity::error);
}

TEST(Races, VolatileDataIsAWarningAndAVolatileFlagIsNone) {
  const std::string exchange = "st.volatile.u32 [%mine], 1; ld.volatile.u32 %out, [%mine+4];";
  KernelRun data(exchange + "st.u32 [%mine+2048], %out;");
  EXPECT_THAT(data.findings(), ElementsAre(StartsWith("data-race/volatile-data")));
  EXPECT_EQ(data.device.findings().at(0).severity, Severity::warning);
  EXPECT_THAT(KernelRun(exchange + "setp.eq.u32 %p0, %out, 7; @%p0 trap;").findings(), IsEmpty());
}

TEST(Races, VolatileStoresRaceOnlyIfTheirValuesDiffer) {
  const Shape shape{.blocks = 3, .threads = 64};
  EXPECT_THAT(KernelRun("st.volatile.u32 [%data], 1;", shape).findings(), IsEmpty());
  KernelRun run("st.volatile.u32 [%data], %b;", shape);
  EXPECT_THAT(run.findings(), ElementsAre(StartsWith("data-race/volatile-data")));
  EXPECT_EQ(run.device.findings().at(0).severity, Severity::error);
}

TEST(Races, WidestScopeOfAPairOfLinesIsNamed) {
  const auto findings = [](std::uint32_t blocks, std::uint32_t threads) {
    return KernelRun("ld.u32 %r1, [%mine+4]; add.u32 %out, %r1, 1; DONE",
                     {.blocks = blocks, .threads = threads})
        .findings();
  };
  EXPECT_THAT(findings(1, 32), ElementsAre(StartsWith("data-race/between-lanes")));
  EXPECT_THAT(findings(1, 64), ElementsAre(StartsWith("data-race/between-warps")));
  EXPECT_THAT(findings(4, 64), ElementsAre(StartsWith("data-race/between-blocks")));
}

TEST(Races, FenceThatClangAddsToASwapOrdersNothing) {
  const auto findings = [](const std::string& file) {
    const auto declarations = fmt::format(R"(.file 2 "{}"
      .func take(.param .u64 at) {{
      .reg .pred %p; .reg .b32 %r; .reg .b64 %rd; ld.param.u64 %rd, [at];
      wait:
      .loc 2 9 1
      fence.sc.sys; atom.acquire.sys.cas.b32 %r, [%rd+4], 0, 1; setp.ne.u32 %p, %r, 0; @%p bra wait;
      ret; }})",
                                          file);
    return KernelRun(
               "{ .param .u64 at; st.param.u64 [at], %data; call take, (at); }"
               "st.u32 [%data], %b; membar.gl; atom.exch.b32 %r3, [%data+4], 0;",
               {.blocks = 2, .threads = 1, .declarations = declarations})
        .device.findings();
  };
  EXPECT_THAT(findings("/src/own_lock.h"), IsEmpty());
  const auto races = findings("/clang/__clang_cuda_device_functions.h");
  ASSERT_EQ(races.size(), 1);
  EXPECT_THAT(races[0].details, ElementsAre(HasSubstr("clang happens to fence atomicCAS")));
}

TEST(Races, FailedSwapReleasesNothing) {
  const auto findings = [](int expected) {
    return KernelRun(fmt::format(R"(
      setp.eq.u32 %p0, %b, 1; @%p0 bra read; st.u32 [%data], 1; membar.gl; atom.cas.b32 %r1, [%data+4], {}, 1; ret;
      read: ld.acquire.gpu.u32 %r1, [%data+4]; ld.u32 %r2, [%data];)",
                                 expected),
                     {.blocks = 2, .threads = 1})
        .findings();
  };
  EXPECT_THAT(findings(0), IsEmpty());
  EXPECT_THAT(findings(5), ElementsAre(StartsWith("data-race")));
}

TEST(Races, SurviveTheNarrowingOfCells) {
  const auto findings = [](int offset) {
    return KernelRun(
               fmt::format("setp.eq.u32 %p0, %b, 0; @%p0 st.v4.u32 [%data+16], {{1, 2, 3, 4}};"
                           "@!%p0 ld.u8 %r1, [%data+{}];",
                           offset),
               {.blocks = 2, .threads = 1})
        .findings();
  };
  EXPECT_THAT(findings(15), IsEmpty());
  EXPECT_THAT(findings(31), ElementsAre(HasSubstr("reads offset 31")));
  EXPECT_THAT(findings(32), IsEmpty());
}

TEST(Races, SurviveTheCollectionOfOldEvents) {
  KernelRun run(R"(
    setp.eq.u32 %p0, %b, 0; @%p0 st.u32 [%data+4000], 1;
    mov.u32 %r1, 0; more: ld.u32 %r2, [%mine]; bar.sync 0; add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 9000; @%p1 bra more;
    @!%p0 ld.u32 %r1, [%data+4000];)",
                {.blocks = 2, .threads = 1, .settings = {.shadow_limit_bytes = 32 << 10}});
  EXPECT_THAT(run.findings(), ElementsAre(HasSubstr("thread 0 of block 0 writes it at k.cu:1")));
}

TEST(Races, CheckRefusesPastItsLimit) {
  EXPECT_THAT(
      [] {
        KernelRun("ld.u8 %r1, [%data];", {.blocks = 200, .settings = {.shadow_limit_bytes = 1000}});
      },
      testing::ThrowsMessage<Error>(HasSubstr("the race check needs more than its limit")));
}

TEST(Races, StreamsAreOrderedByEventsAndByTheHost) {
  const auto findings = [](const std::function<void(KernelRun&)>& between) {
    KernelRun run("ld.u32 %r1, [%mine]; add.u32 %r1, %r1, 1; st.u32 [%mine], %r1;");
    between(run);
    run.launch(1);
    return run.findings();
  };
  EXPECT_THAT(findings([](KernelRun&) {}), testing::Contains(HasSubstr("of kernel k writes it")));
  EXPECT_THAT(findings([](KernelRun& run) { run.device.wait(1, run.device.record(0)); }),
              IsEmpty());
  EXPECT_THAT(findings([](KernelRun& run) { run.device.synchronize(); }), IsEmpty());
}

TEST(Races, TransfersRaceOnlyWhereTheyOverlap) {
  KernelRun run("ld.u32 %r1, [%mine];");
  run.device.synchronize();
  run.launch(1);
  run.device.fill(run.data + 128, 1, 128, 2);
  run.device.copy(run.data + 256, run.data, 128, 3);
  EXPECT_THAT(run.findings(), IsEmpty());
  run.device.fill(run.data + 255, 2, 1, 3);
  run.device.release_async(run.data, 2);
  EXPECT_THAT(run.findings(),
              ElementsAre(HasSubstr("a memset writes offset 255"),
                          HasSubstr("thread 0 of block 0 reads offset 0 of allocation 1 (4096 "
                                    "bytes), and cudaFreeAsync writes it")));
}

TEST(Races, CopyToConstantMemoryRacesWithAKernelThatReadsIt) {
  for (const Stream stream : {0, 1}) {
    KernelRun run("ld.const.u32 %r1, [scale];", {.declarations = ".const .u32 scale;"});
    run.device.fill(run.device.allocations().front()->address, 1, 4, stream);
    EXPECT_EQ(run.findings().size(), stream);
  }
}

// Three planes of bytes would take 12 times the data, and the limit allows 8.
TEST(Races, CellsOfBytesStayWithinEightTimesTheDataAndForgetNothing) {
  constexpr std::uint32_t bytes = 256 << 10;
  Device device({.shadow_limit_bytes = std::uint64_t{8} * bytes});
  const auto module = device.load_module(replace_all(
      R"(.version 8.5 .target sm_90
    .entry write(PLACE st.u8 [%rd], 1; }
    .entry read(PLACE xor.b64 %other, %rd, 32; ld.u8 %r, [%rd]; ld.u8 %r, [%other]; })",
      "PLACE", R"(.param .u64 data) { .reg .b32 %r; .reg .b64 %rd, %other; ld.param.u64 %rd, [data];
    mad.lo.u32 %r, %ctaid.x, %ntid.x, %tid.x; mad.wide.u32 %rd, %r, 1, %rd;)"));
  const auto data = device.allocate(bytes, MemoryKind::device)->address;
  const auto launch = [&](std::string_view name, std::uint32_t blocks, Stream stream) {
    device.launch({.kernel = *device.find_kernel(module, name),
                   .grid = {blocks, 1, 1},
                   .block = {1024, 1, 1},
                   .parameters = std::as_bytes(std::span(&data, 1)),
                   .stream = stream});
  };
  launch("write", bytes / 1024, 0);
  launch("read", bytes / 1024, 0);
  EXPECT_THAT(device.findings(), IsEmpty());
  launch("read", 1, 1);
  device.fill(data + 5000, 2, 1, 2);
  std::string messages;
  for (const auto& finding : device.findings()) {
    messages += finding.message;
  }
  EXPECT_THAT(messages, HasSubstr("thread 0 of block 0 of kernel write writes it"));
  EXPECT_THAT(messages, HasSubstr("thread 904 of block 4 writes offset 5000"));
}

TEST(Races, ArrivalCounterOrdersItsThreads) {
  const auto findings = [](const std::string& wait) {
    return KernelRun(
               ".shared .b64 counter; setp.eq.u32 %p0, %t, 0;"
               "@%p0 mbarrier.init.shared.b64 [counter], 64; bar.sync 0; st.u32 [%mine], 1;"
               "mbarrier.arrive.shared.b64 %rd0, [counter];" +
                   wait + "ld.u32 %r1, [%mine+128];",
               {.threads = 64})
        .findings();
  };
  EXPECT_THAT(findings("wait: mbarrier.try_wait.shared.b64 %p1, [counter], %rd0; @!%p1 bra wait;"),
              IsEmpty());
  EXPECT_THAT(findings(""), ElementsAre(StartsWith("data-race")));
}

TEST(Races, LibraryCodeMayCountOnLanesStayingTogetherButNotOnWarps) {
  const auto findings = [](int distance, const std::string& library) {
    return KernelRun(
               fmt::format(
                   ".shared .align 8 .u32 tile[128]; mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 4, %r1;"
                   "mad.lo.u32 %r3, %t, 8, %r1; st.shared.v2.u32 [%r3], {{0, 0}}; bar.sync 0;"
                   "st.shared.u32 [%r2], %t; ld.shared.u32 %r1, [%r2+{}];",
                   distance),
               {.threads = distance == 4 ? 32U : 64U, .settings = {.system_folders = {library}}})
        .findings();
  };
  EXPECT_THAT(findings(4, "/src"), IsEmpty());
  EXPECT_THAT(findings(4, "/other"), ElementsAre(StartsWith("data-race/between-lanes")));
  EXPECT_THAT(findings(128, "/src"), ElementsAre(StartsWith("data-race/between-warps")));
}

TEST(Races, LibraryCodeMayOverwriteWhatEarlierBlocksReadAfterLookingBack) {
  const auto findings = [](const std::string& library) {
    return KernelRun(R"(
      setp.eq.u32 %p0, %b, 0; @!%p0 bra wait; ld.u32 %r1, [%data]; st.relaxed.gpu.u32 [%data+4], 1; ret;
      wait: ld.relaxed.gpu.u32 %r1, [%data+4]; setp.eq.u32 %p1, %r1, 0; @%p1 bra wait; st.u32 [%data], 1;)",
                     {.blocks = 2, .threads = 1, .settings = {.system_folders = {library}}})
        .findings();
  };
  EXPECT_THAT(findings("/src"), IsEmpty());
  EXPECT_THAT(findings("/other"), ElementsAre(StartsWith("data-race/missing-fence")));
}

TEST(Clock, ChainOfJoinsSharesItsNodes) {
  constexpr std::uint64_t blocks = 4096;
  const auto before = Clock::total_bytes();
  std::vector<Clock> chain(blocks + 1);
  for (std::uint64_t block = 0; block < blocks; ++block) {
    chain[block + 1] = Clock(block, 3, {0, static_cast<Time>(block + 1)});
    chain[block + 1].join(chain[block]);
  }
  EXPECT_EQ(chain[100].time_of(99, 3, 1), 100);
  EXPECT_EQ(chain[100].time_of(99, 3, 0), 0);
  EXPECT_EQ(chain[100].time_of(100, 3, 1), 0);
  EXPECT_LT(Clock::total_bytes() - before, blocks * 1024);
}

TEST(Clock, JoinKeepsTheLatestTimeOfEachThreadInAnyOrder) {
  auto random = [count = 0]() mutable { return hash_combine(0, ++count) >> 33; };
  std::map<std::pair<std::uint64_t, unsigned>, Time> expected;
  std::vector<Clock> clocks;
  for (int at = 0; at < 500; ++at) {
    const std::uint64_t block = random() >> at % 32;
    const unsigned warp = random() % 32;
    const Time time = random();
    expected[{block, warp}] = std::max(expected[{block, warp}], time);
    clocks.emplace_back(block, warp, LaneTimes{time});
  }
  for (; clocks.size() > 1; clocks.pop_back()) {
    clocks[random() % (clocks.size() - 1)].join(clocks.back());
  }
  for (const auto& [key, time] : expected) {
    EXPECT_EQ(clocks[0].time_of(key.first, key.second, 0), time);
    EXPECT_EQ(clocks[0].time_of(key.first + (std::uint64_t{1} << 31), key.second, 0), 0);
  }
}

}  // namespace
}  // namespace twinptx::emulator
