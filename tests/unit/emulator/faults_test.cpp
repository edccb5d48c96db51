#include "model/findings/kernel_faults.h"
#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

TEST(Faults, FirstThreadPastTheEndIsNamed) {
  KernelRun run("st.u32 [%mine+3900], 1;", {.blocks = 2});
  EXPECT_EQ(run.result.fault, Fault::illegal_address);
  EXPECT_THAT(run.findings(), ElementsAre("out-of-bounds/global@1: thread 17 of block 1 writes 4 "
                                          "bytes at offset 4096 of allocation 1 (4096 bytes)"));
}

TEST(Faults, FindingHoldsItsValues) {
  const auto finding = KernelRun("st.u32 [%mine+3900], 1;", {.blocks = 2}).device.findings().at(0);
  const auto* invalid = finding.values.get_if<findings::InvalidAccess>();
  ASSERT_NE(invalid, nullptr);
  EXPECT_EQ(invalid->access.thread.thread, 17);
  EXPECT_EQ(invalid->access.thread.block, 1);
  EXPECT_EQ(invalid->place.offset, 4096);
  EXPECT_EQ(invalid->place.buffer.number, 1);
}

TEST(Faults, EachSpaceHasBounds) {
  for (const auto& [body, finding] : std::vector<std::pair<std::string, std::string>>{
           {"ld.u32 %r1, [%mine+-4];", "offset -4 of allocation 1"},
           {".shared .u32 a[2], b[2]; ld.shared.u32 %r1, [a+8];",
            "8 of shared variable a (8 bytes)"},
           {"ld.shared.u32 %r1, [dynamic+64];", "dynamic shared memory (64 bytes)"},
           {".local .u32 a[2]; st.local.u32 [a+8], 1;", "out-of-bounds/local"},
           {"ld.const.u32 %r1, [fixed+4];", "4 of variable fixed"},
           {"cvta.const.u64 %rd0, fixed; st.u32 [%rd0], 1;", "out-of-bounds/read-only"},
           {"ld.param.u32 %r1, [argument+8];", "parameter 1 of the kernel"},
           {"mov.u64 %rd0, 0; ld.u32 %r1, [%rd0];", "out-of-bounds/null-pointer"},
           {"mov.u64 %rd0, -4; ld.u32 %r1, [%rd0];", "out-of-bounds/wild-pointer"},
           {"mad.wide.u32 %rd0, %t, 0x80000000, %data; and.b32 %r1, %t, 1; setp.eq.u32 %p0, %r1, 0;"
            "@%p0 ld.u32 %r1, [%rd0];",
            "thread 2 of block 0"},
           {"ld.v2.u32 {%r1, %r2}, [%mine];", "misaligned/global@1: thread 1 of block 0"},
           {"mov.u64 %rd0, 8; call %rd0, (), shape;", "out-of-bounds/bad-call"},
           {"trap;", "kernel-abort/trap@1"}}) {
    KernelRun run(body, {.declarations = ".extern .shared .b8 dynamic[]; .const .u32 fixed;"});
    EXPECT_NE(run.result.fault, Fault::none) << body;
    EXPECT_THAT(run.findings(), ElementsAre(HasSubstr(finding)));
  }
}

// An H200 faults on these, and not on a generic atomic in local memory.
TEST(Faults, InstructionReachesOnlyItsOwnSpace) {
  const auto findings = [](const std::string& body) {
    return KernelRun(
               ".shared .u64 s; .local .u64 l; cvta.shared.u64 %rd0, s; cvta.local.u64 %rd1, l;" +
               body)
        .findings();
  };
  for (const auto* body :
       {"ld.global.nc.u32 %r1, [%rd0];", "st.global.u32 [%rd1], 1;",
        "mbarrier.init.b64 [%data], 32;", "ldmatrix.sync.aligned.m8n8.x1.b16 {%r1}, [%data];"}) {
    EXPECT_THAT(findings(body), ElementsAre(StartsWith("out-of-bounds/address-space"))) << body;
  }
  EXPECT_THAT(findings("atom.add.u32 %r1, [%rd1], 1;"), IsEmpty());
}

TEST(Faults, MatrixMustBeAlignedAsTheGpuNeedsIt) {
  const auto outcome = [](const std::string& body) {
    KernelRun run(".shared .align 32 .b8 s[1024];" +
                      replace_all(body, "R", "{%r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8}"),
                  {.settings = {.check_uninitialized = false}});
    return std::pair(run.result.fault, run.findings().size());
  };
  const std::string load = "wmma.load.a.sync.aligned.row.m16n16k16";
  const std::string store = "wmma.store.d.sync.aligned.row.m16n16k16.f32";
  EXPECT_THAT(outcome(load + ".shared.f16 R, [s+16], 24;"), testing::Pair(Fault::none, 0));
  EXPECT_THAT(outcome(load + ".shared.f16 R, [s], 20;"),
              testing::Pair(Fault::misaligned_address, 1));
  EXPECT_THAT(outcome(load + ".global.f16 R, [%data], 20;"), testing::Pair(Fault::none, 1));
  EXPECT_THAT(outcome(store + " [%data+8], R, 16;"), testing::Pair(Fault::none, 1));
  EXPECT_THAT(outcome(store + " [%data+4], R, 16;"), testing::Pair(Fault::misaligned_address, 1));
}

TEST(Faults, PartialAsynchronousCopyMustBeAligned) {
  KernelRun run("cp.async.cg.shared.global [dynamic], [%data+4], 16, 8;",
                {.threads = 1, .declarations = ".extern .shared .b8 dynamic[];"});
  EXPECT_EQ(run.result.fault, Fault::misaligned_address);
}

TEST(Faults, BoundsHoldForAnInstructionThatHasRunWithinThem) {
  EXPECT_THAT(KernelRun("ld.u32 %r1, [%mine+4];", {.blocks = 32}).findings(),
              ElementsAre(HasSubstr("thread 31 of block 31 reads 4 bytes at offset 4096")));
  EXPECT_THAT(KernelRun("mad.wide.s32 %rd0, %r0, -4, %data; ld.u32 %r1, [%rd0+248];", {.blocks = 2})
                  .findings(),
              ElementsAre(HasSubstr("thread 31 of block 1 reads 4 bytes at offset -4")));
}

TEST(Faults, UseAfterFree) {
  KernelRun run("st.u32 [%mine], 1;");
  run.device.release(run.data);
  run.device.allocate(4096, MemoryKind::device);
  EXPECT_EQ(run.launch(0).fault, Fault::illegal_address);
  EXPECT_THAT(run.findings(), ElementsAre(StartsWith("out-of-bounds/use-after-free@1")));
}

TEST(Faults, MemoryFromMallocHasBoundsAndAnEnd) {
  const auto findings = [](const std::string& use) {
    return KernelRun(
               ".param .b64 a; .param .b64 r; st.param.b64 [a], 8; call (r), malloc, (a);"
               "ld.param.b64 %rd0, [r]; st.u64 [%rd0], 1;" +
                   use,
               {.declarations = ".extern .func (.param .b64 r) malloc(.param .b64 a);"
                                ".extern .func free(.param .b64 a);"})
        .findings();
  };
  EXPECT_THAT(findings("call free, (r);"), IsEmpty());
  EXPECT_THAT(findings("st.u8 [%rd0+8], 1;"), ElementsAre(HasSubstr("memory from malloc")));
  EXPECT_THAT(findings("call free, (r); call free, (r);"), ElementsAre(HasSubstr("invalid-free")));
}

TEST(Faults, UnwrittenBytesAreAWarningUnlessTheyArePadding) {
  KernelRun run(R"(
    .shared .u32 a[2]; st.shared.u8 [a], 1; ld.shared.u32 %r1, [a];
    ld.shared.u32 %r2, [a+4]; add.u32 %out, %r1, %r2; DONE)",
                {.blocks = 2, .threads = 1});
  EXPECT_EQ(run.result.fault, Fault::none);
  EXPECT_THAT(
      run.findings(),
      ElementsAre("uninitialized-read/shared@2: thread 0 of block 0 reads 4 bytes at offset "
                  "4 of shared variable a (8 bytes), which nothing has written (2 times)"));
}

TEST(Faults, DeadlockSaysWhereEachThreadWaits) {
  KernelRun run(R"(
    setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 1;
    @!%p0 bar.sync 2;)",
                {.threads = 96});
  EXPECT_EQ(run.result.fault, Fault::deadlock);
  const auto related = run.device.findings().at(0).related;
  ASSERT_EQ(related.size(), 2);
  EXPECT_EQ(related[1].location.line, 2);
  EXPECT_EQ(related[1].label, "thread 32 of block 0 and 63 more wait at barrier 2");
}

TEST(Faults, WaitThatNothingCanEndIsFoundLongBeforeTheLimit) {
  KernelRun run("wait: ld.volatile.u32 %r1, [%data]; setp.eq.u32 %p0, %r1, 0; @%p0 bra wait;",
                {.blocks = 20, .threads = 64, .settings = {.loop_limit = ~0ULL}});
  EXPECT_THAT(run.findings(), ElementsAre(StartsWith("deadlock/endless-wait@1")));
}

TEST(Faults, WaitWithATimeOutIsNoDeadlock) {
  KernelRun run(R"(
    mov.u32 %r2, 0; wait: ld.volatile.u32 %r1, [%data]; add.u32 %r2, %r2, 1; add.u32 %r1, %r1, %r2;
    setp.lt.u32 %p0, %r1, 2000; @%p0 bra wait;)");
  EXPECT_THAT(run.findings(), IsEmpty());
}

TEST(Faults, LoopWhoseConditionRepeatsIsFoundWhateverElseItChanges) {
  const auto findings = [](const std::string& step) {
    return KernelRun(".local .u32 l; mov.u32 %r1, 0; mov.u32 %r2, 0; again: add.u32 %r2, %r2, 1;" +
                         step + "setp.eq.u32 %p0, %r1, 0; @%p0 bra again;",
                     {.threads = 1, .settings = {.check_races = false, .loop_limit = 200'000}})
        .findings();
  };
  EXPECT_THAT(findings("st.global.u32 [%mine], %r2;"),
              ElementsAre(HasSubstr("never leaves this loop")));
  EXPECT_THAT(findings("ld.volatile.u32 %r1, [%data];"),
              ElementsAre(StartsWith("deadlock/endless-wait")));
  // These end, although their condition stays the same for long.
  for (const auto* step :
       {"shr.u32 %r3, %r2, 16; st.global.u32 [%mine], %r3; ld.global.u32 %r1, [%mine];",
        "shr.u32 %r3, %r2, 16; st.local.u32 [l], %r3; ld.local.u32 %r1, [l];",
        "add.cc.u32 %r3, %r2, -65536; addc.u32 %r1, 0, 0;"}) {
    EXPECT_THAT(findings(step), IsEmpty()) << step;
  }
}

TEST(Faults, EndlessLoopOverPlainLoadsIsFoundWithinFourTurns) {
  KernelRun run(
      "again: ld.u32 %r1, [%data]; add.u32 %r2, %r2, 1; setp.eq.u32 %p0, %r1, 0; @%p0 bra again;",
      {.blocks = 200, .threads = 1, .settings = {.check_races = false, .loop_limit = 1 << 16}});
  EXPECT_THAT(run.findings(), ElementsAre(StartsWith("deadlock/endless-wait")));
}

TEST(Faults, LoopLimitIsAdjustable) {
  const auto* loop =
      "mov.u32 %r1, 0; again: add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 1000; @%p0 bra again;";
  EXPECT_THAT(KernelRun(loop, {.settings = {.loop_limit = 999}}).findings(), IsEmpty());
  EXPECT_THAT(KernelRun(loop, {.settings = {.loop_limit = 998}}).findings(),
              ElementsAre(StartsWith("deadlock/runaway-loop@1: thread 0 of block 0")));
}

TEST(Faults, MaskMustMatchItsLanes) {
  const auto findings = [](const std::string& body) {
    return KernelRun("setp.lt.u32 %p0, %t, 16;" + body).findings();
  };
  EXPECT_THAT(findings("@%p0 shfl.sync.idx.b32 %out, %t, 3, 31, 0xffff; DONE"), IsEmpty());
  EXPECT_THAT(findings("@!%p0 ret; vote.sync.ballot.b32 %out, %p0, -1; DONE"), IsEmpty());
  EXPECT_THAT(findings("bar.warp.sync 0xffff;"),
              ElementsAre(StartsWith("collective-mask/lane-not-in-mask@1: thread 16 ")));
  EXPECT_THAT(findings("@%p0 shfl.sync.idx.b32 %out, %t, 20, 31, 0xffff;"),
              ElementsAre(StartsWith("collective-mask/absent-source")));
  EXPECT_THAT(findings("@%p0 vote.sync.ballot.b32 %out, %p0, -1; DONE"),
              ElementsAre(StartsWith("collective-mask/absent-lane")));
  EXPECT_THAT(findings("@%p0 bar.warp.sync -1; bar.sync 0;"),
              ElementsAre(StartsWith("deadlock/collective-mask")));
}

TEST(Faults, IntrinsicWithNoKnownCallerBelongsToTheCodeBeforeIt) {
  const auto findings = [](int file_before) {
    Device device({.system_folders = {"/cuda"}});
    const auto module = device.load_module(fmt::format(R"(.version 8.5 .target sm_90
      .file 1 "/src/k.cu" .file 2 "/cuda/warp_scan.cuh" .file 3 "/cuda/intrinsics.h"
      .entry k() {{ .reg .b32 %r;
        .loc {} 1 1
        mov.u32 %r, 0;
        .loc 3 1 1
        shfl.sync.idx.b32 %r, %r, 20, 31, -1;
      }})",
                                                       file_before));
    device.launch({.kernel = *device.find_kernel(module, "k"), .block = {16, 1, 1}});
    return device.findings().size();
  };
  EXPECT_EQ(findings(1), 1);
  EXPECT_EQ(findings(2), 0);
}

}  // namespace
}  // namespace twinptx::emulator
