#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST(Execution, DivergedLanesMeetAgainAfterABlockAtTheEnd) {
  KernelRun run(R"(
    setp.eq.u32 %p0, %t, 1; @%p0 bra cold;
    join: activemask.b32 %out; DONE
    cold: add.u32 %r1, %t, 1; bra join;
  )");
  EXPECT_THAT(run.words(32), Each(0xffffffff));
}

TEST(Execution, EachLaneLoopsItsOwnNumberOfTimes) {
  KernelRun run(R"(
    mov.u32 %out, 0; mov.u32 %r1, 0;
    loop: add.u32 %out, %out, %r1; add.u32 %r1, %r1, 1; setp.le.u32 %p0, %r1, %t; @%p0 bra loop;
    DONE)");
  EXPECT_THAT(run.words(5), ElementsAre(0, 1, 3, 6, 10));
}

TEST(Execution, JumpTable) {
  KernelRun run(R"(
    list: .branchtargets even, odd;
    and.b32 %r1, %t, 1; brx.idx %r1, list;
    odd: mov.u32 %out, 7; DONE
    even: mov.u32 %out, 4; DONE)");
  EXPECT_THAT(run.words(3), ElementsAre(4, 7, 4));
}

constexpr auto factorial = R"(
  .func (.param .b32 result) factorial(.param .b32 n) {
    .reg .pred %p; .reg .b32 %n, %r;
    ld.param.u32 %n, [n]; mov.u32 %r, 1; setp.eq.u32 %p, %n, 0; @%p bra end;
    { .param .b32 a; .param .b32 r; sub.u32 %r, %n, 1; st.param.b32 [a], %r;
      call (r), factorial, (a); ld.param.b32 %r, [r]; mul.lo.u32 %r, %r, %n; }
    end: st.param.b32 [result], %r; ret;
  }
  .func (.param .b32 result) nine(.param .b32 n) { st.param.b32 [result], 9; ret; }
  .global .u64 table[2] = {factorial, nine};
)";

TEST(Execution, RecursiveAndIndirectCalls) {
  KernelRun run(R"(
    and.b32 %r1, %t, 1; mov.u64 %rd0, table; mad.wide.u32 %rd0, %r1, 8, %rd0; ld.u64 %rd1, [%rd0];
    { .param .b32 a; .param .b32 r; st.param.b32 [a], %t;
    shape: .callprototype (.param .b32 _) _ (.param .b32 _);
    call (r), %rd1, (a), shape; ld.param.b32 %out, [r]; } DONE)",
                {.declarations = factorial});
  EXPECT_THAT(run.words(7), ElementsAre(1, 9, 2, 9, 24, 9, 720));
}

TEST(Execution, EndlessRecursionOverflowsTheStack) {
  KernelRun run("{ .param .b32 a; .param .b32 r; st.param.b32 [a], -1; call (r), factorial, (a); }",
                {.declarations = factorial});
  EXPECT_EQ(run.result.fault, Fault::stack_overflow);
}

TEST(Execution, InitialValuesHoldNumbersAndAddresses) {
  KernelRun run(R"(
    ld.global.u64 %rd0, [pointer]; ld.s16 %r1, [%rd0]; ld.global.u64 %rd1, [packed];
    ld.f32 %r2, [%rd1]; cvt.rzi.s32.f32 %r2, %r2; add.s32 %out, %r1, %r2; DONE)",
                {.declarations = R"(
    .const .s16 numbers[3] = {1, -2, 3}; .global .f32 real = -40.5;
    .global .u64 pointer = generic(numbers)+2;
    .global .align 8 .u8 packed[8] = {0xFF(real), 0xFF00(real), 0xFF0000(real), 0xFF000000(real),
                                      0xFF00000000(real), 0xFF0000000000(real)};)"});
  EXPECT_THAT(run.words(1), ElementsAre(-42));
}

// The words are those that ptxas 13.0 puts in the cubin.
TEST(Execution, InitialValuesAreThoseOfPtxas) {
  const auto words = [](const std::string& declaration) {
    Device device({});
    const auto* variable = device.find_variable(
        device.load_module(".version 8.5 .target sm_90 .global " + declaration + ";"), "a");
    std::vector<std::uint32_t> values(variable->bytes / 4);
    std::memcpy(values.data(), variable->data, variable->bytes);
    return values;
  };
  EXPECT_THAT(words(".u32 a[3] = {2*3, (1+2)<<1, ~0}"), ElementsAre(6, 6, 0xffffffff));
  EXPECT_THAT(words(".u32 a[3][2] = {{1}, {2, 3}, {4}}"), ElementsAre(1, 2, 3, 4, 0, 0));
  EXPECT_THAT(words(".b32 a = 1.5"), ElementsAre(0x3fc00000));
  EXPECT_THAT(words(".f64 a = 0f3FC00000"), ElementsAre(0x3fc00000, 0));
  EXPECT_THAT(words(".b128 a = 5"), ElementsAre(5, 0, 0, 0));
  EXPECT_THAT(words(".f32 a = 1.0+2.0"), ElementsAre(0x40400000));
}

TEST(Execution, LinkedUnitsShareTheirWeakAndExternalNamesOnly) {
  const std::string common = R"(.version 8.5 .target sm_90
    .weak .global .u32 count; .global .u32 own; .weak .shared .u32 tile;)";
  Device device({});
  const auto units = device.link_modules({common + R"(
    .extern .global .u32 later; .global .u64 pointer = later; .extern .func add();
    .entry k() { .reg .b64 %rd; st.shared.u32 [tile], 5; call add;
                 ld.u64 %rd, [pointer]; red.add.u32 [%rd], 1; })",
                                          common + ".func add() { trap; }", common + R"(
    .visible .global .u32 later = 8;
    .visible .func add() { .reg .b32 %r; ld.shared.u32 %r, [tile]; red.add.u32 [count], %r; })"});
  device.launch({.kernel = *device.find_kernel(units[0], "k")});
  EXPECT_THAT(device.findings(), IsEmpty());
  EXPECT_EQ(*device.find_variable(units[0], "count")->data, std::byte{5});
  EXPECT_EQ(*device.find_variable(units[2], "later")->data, std::byte{9});
  EXPECT_NE(device.find_variable(units[0], "own"), device.find_variable(units[1], "own"));
  EXPECT_EQ(*device.find_variable(device.load_module(common), "count")->data, std::byte{0});
}

TEST(Execution, SharedVariablesOfOneNameInTwoScopesAreTwo) {
  KernelRun run(R"(
    { .shared .u32 s; st.shared.u32 [s], 1; mov.u32 %r1, s; } { .shared .u32 s; st.shared.u32 [s], 2; }
    ld.shared.u32 %out, [%r1]; DONE)",
                {.threads = 1});
  EXPECT_THAT(run.words(1), ElementsAre(1));
}

TEST(Execution, SpecialRegisterLeavesTheRegistersOfWaitingLanesAlone) {
  for (const std::string name : {"%tid.x", "%ntid.x", "%laneid"}) {
    KernelRun run(R"(
      setp.eq.u32 %p0, %t, 1; @%p0 bra other;
      mov.u32 %r1, 77; bar.warp.sync 3; st.u32 [%mine], %r1; ret;
      other: st.u32 [%mine], )" +
                      name + "; bar.warp.sync 3;",
                  {.threads = 2});
    EXPECT_THAT(run.words(1), ElementsAre(77)) << name;
  }
}

TEST(Execution, OffsetsOfNamesCount) {
  KernelRun run(R"(
    mov.u64 %rd0, pair+4; ld.u32 %r1, [%rd0]; add.u32 %r1, %r1, %t;
    shfl.sync.idx.b32 %out, %r1, WARP_SZ-1, 31, -1; DONE)",
                {.declarations = ".global .u32 pair[2] = {100, 200};"});
  EXPECT_THAT(run.words(1), ElementsAre(231));
}

TEST(Execution, FormThatIsNotEmulatedStopsTheLaunchByName) {
  for (const auto& [body, name] : std::vector<std::pair<std::string, std::string>>{
           {".reg .v2 .u32 v; mov.u32 v.z, 1;", "v.z is no member"},
           {"add.u32 %r1+4, %t, 1;", "%r1 has an offset"},
           {"bar.popc 0;", "a barrier has .red with"},
           {"bar.red.u32 %r1, 0, %p0;", "a barrier has .red with"},
           {"add.s32 %r1, -%t, 1;", "-%t"},
           {"ld.novel.u32 %r1, [%mine];", "modifier .novel"},
           {"atom.add.novel.u32 %r1, [%mine], 1;", "modifier .novel"},
           {"st.async.u32 [%mine], 1;", "this form is not known"}}) {
    EXPECT_THAT([text = body] { KernelRun{text}; }, testing::ThrowsMessage<Error>(HasSubstr(name)));
  }
}

TEST(Execution, PrintfCutsAHugeFieldBeforeItIsMade) {
  KernelRun run(R"(
    .global .u8 format[] = {37, 42, 100, 0}; .global .u32 values[] = {2000000000, 7};
    .extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
    mov.u64 %rd0, format; mov.u64 %rd1, values; call (%out), vprintf, (%rd0, %rd1);)",
                {.threads = 1});
  EXPECT_EQ(run.printed, std::string(65535, ' ') + "7");
}

TEST(Execution, OneGenericLoadReachesThreeSpaces) {
  KernelRun run(R"(
    .shared .u32 s; .local .u32 l; .reg .b64 %s, %l;
    setp.eq.u32 %p0, %t, 0; @%p0 st.shared.u32 [s], 5; st.local.u32 [l], %t; bar.sync 0;
    cvta.shared.u64 %s, s; cvta.local.u64 %l, l; setp.eq.u32 %p1, %t, 1;
    selp.u64 %rd0, %s, %l, %p0; selp.u64 %rd0, %mine, %rd0, %p1; ld.u32 %out, [%rd0]; DONE)");
  EXPECT_THAT(run.words(4), ElementsAre(5, 0, 2, 3));
  EXPECT_THAT(run.findings(), IsEmpty());
}

TEST(Execution, NarrowLoadIntoAWideRegisterExtendsItsSign) {
  KernelRun run("st.u8 [%mine], 0x80; ld.s8 %rd0, [%mine]; mov.b64 {%r1, %out}, %rd0; DONE");
  EXPECT_THAT(run.words(1), ElementsAre(0xffffffff));
}

TEST(Execution, BarrierCountsVotesOfThreadsThatHaveNotExited) {
  KernelRun run(R"(
    setp.ge.u32 %p0, %t, 70; @%p0 ret;
    setp.lt.u32 %p1, %t, 3; bar.red.popc.u32 %out, 0, !%p1; DONE)",
                {.threads = 128});
  EXPECT_THAT(run.words(70), Each(67));
}

TEST(Execution, ShufflesPairUpAcrossBranches) {
  KernelRun run(R"(
    and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra even;
    add.u32 %r2, %t, 100; shfl.sync.bfly.b32 %out, %r2, 1, 31, -1; DONE
    even: shfl.sync.bfly.b32 %r3, %t, 1, 31, -1; mov.u32 %out, %r3; DONE)");
  EXPECT_THAT(run.words(4), ElementsAre(101, 0, 103, 2));
}

TEST(Execution, ShuffleStaysInItsSegment) {
  EXPECT_THAT(KernelRun("shfl.sync.up.b32 %out, %t, 1, 0x1c00, -1; DONE").words(6),
              ElementsAre(0, 0, 1, 2, 4, 4));
  EXPECT_THAT(KernelRun("shfl.sync.down.b32 %out, %t, 2, 0x1c1f, -1; DONE").words(6),
              ElementsAre(2, 3, 2, 3, 6, 7));
}

TEST(Execution, MatchAndReduceWithinHalfWarps) {
  KernelRun run(R"(
    shr.u32 %r1, %t, 4; match.any.sync.b32 %r2, %r1, -1; redux.sync.add.u32 %out, %t, %r2; DONE)");
  EXPECT_EQ(run.words(32)[0], 120);
  EXPECT_EQ(run.words(32)[31], 376);
}

constexpr auto locked_count = R"(
  lock: atom.acquire.gpu.cas.b32 %r1, [%data+4], 0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra lock;
  ld.u32 %r2, [%data]; add.u32 %r2, %r2, 1; st.u32 [%data], %r2;
  st.release.gpu.u32 [%data+4], 0;)";

TEST(Execution, LanesOfOneWarpShareASpinLockUnderAnySeed) {
  for (const std::uint64_t seed : {0, 1, 2}) {
    KernelRun run(locked_count, {.blocks = 3, .threads = 64, .settings = {.seed = seed}});
    EXPECT_THAT(run.words(1), ElementsAre(192));
    EXPECT_THAT(run.findings(), IsEmpty());
  }
}

TEST(Execution, ContendedLockPassesOnWithoutRoundsOfIdleSpinning) {
  KernelRun run(
      locked_count,
      {.blocks = 8, .threads = 256, .settings = {.check_races = false, .loop_limit = 1000}});
  EXPECT_THAT(run.words(1), ElementsAre(2048));
}

TEST(Execution, BlockMayWaitForALaterOne) {
  KernelRun run(R"(
    red.add.u32 [%data], 1;
    wait: ld.volatile.u32 %r1, [%data]; setp.lt.u32 %p0, %r1, 3200; @%p0 bra wait;)",
                {.blocks = 100});
  EXPECT_THAT(run.findings(), IsEmpty());
}

TEST(Execution, SeedChangesTheScheduleAndReplaysIt) {
  const auto tickets = [](std::uint64_t seed) {
    return KernelRun("atom.add.u32 %out, [%data+4092], 1; DONE",
                     {.blocks = 4, .threads = 64, .settings = {.seed = seed}})
        .words(256);
  };
  EXPECT_EQ(tickets(7), tickets(7));
  EXPECT_NE(tickets(7), tickets(0));
}

TEST(Execution, AsynchronousCopyArrivesAtItsWait) {
  KernelRun run(R"(
    .shared .align 8 .b8 s[8]; st.shared.u64 [s], -1; st.u64 [%data+8], 0x0505050505050505;
    cp.async.ca.shared.global [s], [%data+8], 8, 2; cp.async.commit_group;
    cp.async.wait_group 1; ld.shared.u32 %r1, [s]; st.u32 [%data+4], %r1;
    cp.async.wait_group 0; ld.shared.u32 %out, [s]; DONE)",
                {.threads = 1});
  EXPECT_THAT(run.words(2), ElementsAre(0x0505, 0xffffffff));
}

TEST(Execution, LoadMatrixTransposes) {
  KernelRun run(R"(
    .shared .align 16 .b8 s[128]; mov.u32 %r1, s; mad.lo.u32 %r2, %t, 4, %r1;
    mad.lo.u32 %r3, %t, 0x20002, 0x10000; st.shared.u32 [%r2], %r3; bar.warp.sync -1;
    mad.lo.u32 %r2, %t, 16, %r1; ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%out}, [%r2]; DONE)");
  EXPECT_THAT(run.words(5), ElementsAre(0x80000, 0x180010, 0x280020, 0x380030, 0x90001));
}

TEST(Execution, Printf) {
  KernelRun run(R"(
    .local .align 8 .b8 values[24]; st.local.u32 [values], -3; st.local.f64 [values+8], 1.5;
    st.local.u64 [values+16], 255; cvta.local.u64 %rd0, values; cvta.global.u64 %rd1, text;
    { .param .b64 a; .param .b64 b; .param .b32 r; st.param.b64 [a], %rd1; st.param.b64 [b], %rd0;
    call (r), vprintf, (a, b); })",
                {.threads = 2, .declarations = R"(
    .extern .func (.param .b32 r) vprintf(.param .b64 a, .param .b64 b);
    .global .b8 text[16] = {37, 51, 100, 37, 37, 37, 46, 50, 102, 37, 108, 120, 10};)"});
  EXPECT_EQ(run.printed, " -3%1.50ff\n -3%1.50ff\n");
}

TEST(Execution, ResultNamesTheApproximationsThatRan) {
  KernelRun run("setp.gt.u32 %p0, %t, 99; @%p0 sin.approx.f32 %r1, %r1; ex2.approx.f32 %r1, %r1;");
  EXPECT_THAT(run.result.approximations, ElementsAre("ex2.approx.f32"));
}

TEST(Execution, UnknownInstructionIsNamedWithItsLineOnceItIsReached) {
  EXPECT_NO_THROW(KernelRun("setp.gt.u32 %p0, %t, 99; @%p0 tcgen05.fence::before_thread_sync;"));
  EXPECT_THAT(
      [] { KernelRun("mov.u32 %r1, 0;\ntcgen05.fence::before_thread_sync;"); },
      testing::ThrowsMessage<Error>(testing::AllOf(
          HasSubstr("/src/k.cu:2: in kernel k"), HasSubstr("tcgen05.fence::before_thread_sync"))));
}

TEST(Execution, MultimemIsRefusedByName) {
  EXPECT_THAT([] { KernelRun("multimem.st.b32 [%mine], %t;"); },
              testing::ThrowsMessage<Error>(HasSubstr("multimem.st.b32")));
}

TEST(Memory, CopiesCarryWhatWasWrittenAndStayInBounds) {
  Device device({});
  const auto a = device.allocate(8, MemoryKind::device)->address;
  const auto b = device.allocate(8, MemoryKind::device)->address;
  EXPECT_TRUE(device.fill(a + 1, 1, 2, 0));
  EXPECT_TRUE(device.copy(b, a, 4, 0));
  EXPECT_THAT(device.written(b, 4), ElementsAre(false, true, true, false));
  EXPECT_FALSE(device.copy(b + 1, a, 8, 0));
  EXPECT_TRUE(device.release(a));
  EXPECT_FALSE(device.copy(b, a, 4, 0));
  EXPECT_FALSE(device.release(a));
}

TEST(Memory, RemembersTheLineOfTheLastStore) {
  KernelRun run("st.u32 [%mine], 1;\nst.u8 [%mine+1], 2;", {.settings = {.track_stores = true}});
  EXPECT_EQ(run.device.last_store(run.data)->line, 1);
  EXPECT_EQ(run.device.last_store(run.data + 1)->line, 2);
  EXPECT_FALSE(run.device.last_store(run.data + 128));
}

}  // namespace
}  // namespace twinptx::emulator
