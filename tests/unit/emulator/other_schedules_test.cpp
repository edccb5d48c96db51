// Launches with locks or flags are tried again, unseen by the program.
#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string lock =
    "wait: atom.cas.b32 %r1, [%data+4], 0, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra wait; membar.gl;\n";
const std::string unlock = "membar.gl; atom.exch.b32 %r3, [%data+4], 0;\n";
// Block 0 stores under the lock, and block 1 loads once it has had it.
const std::string read_after_unlock = lock + "setp.eq.u32 %p0, %b, 0; @%p0 st.u32 [%data], 1;\n" +
                                      unlock + "@!%p0 ld.u32 %r2, [%data];";

Shape with_schedules(int count, std::uint32_t blocks = 2) {
  return {.blocks = blocks, .threads = 1, .settings = {.flag_schedules = count}};
}

TEST(OtherSchedules, OppositeOrderShowsWhatALockHid) {
  EXPECT_THAT(KernelRun(read_after_unlock, with_schedules(0)).findings(), IsEmpty());
  KernelRun run(read_after_unlock, with_schedules(1));
  ASSERT_THAT(run.findings(), ElementsAre(HasSubstr("is not held for both")));
  EXPECT_THAT(run.device.findings()[0].details, ElementsAre(HasSubstr("in the opposite order")));
}

TEST(OtherSchedules, SeedsShowWhatNeitherOrderDoes) {
  // Only a block that comes between the other two sees a count of 1.
  const auto body = lock + "ld.u32 %r2, [%data+8]; add.u32 %r4, %r2, 1; st.u32 [%data+8], %r4;\n" +
                    unlock + "setp.ne.u32 %p0, %b, 1; setp.eq.and.u32 %p0, %r2, 1, %p0;" +
                    "@%p0 st.u32 [%data+8], 9;";
  EXPECT_THAT(KernelRun(body, with_schedules(2, 3)).findings(), IsEmpty());
  const auto findings = KernelRun(body, with_schedules(8, 3)).device.findings();
  ASSERT_THAT(findings, testing::Not(IsEmpty()));
  EXPECT_THAT(findings[0].details, ElementsAre(HasSubstr("the schedule of --seed")));
}

TEST(OtherSchedules, LeaveNoTraceInMemoryOrInCounts) {
  const auto body =
      lock + "st.u32 [%data], %b; red.add.u32 [%data+8], 1;\n" + unlock + "st.u32 [%data+12], %b;";
  KernelRun once(body, with_schedules(0, 3));
  KernelRun often(body, with_schedules(usual_flag_schedules, 3));
  EXPECT_THAT(often.words(4), ElementsAre(2, 0, 3, 2));
  EXPECT_EQ(often.findings(), once.findings());
}

TEST(OtherSchedules, LockInACalleeCounts) {
  auto shape = with_schedules(1);
  shape.declarations = R"(.func take(.param .u64 at) {
    .reg .pred %p1; .reg .b32 %r1; .reg .b64 %data; ld.param.u64 %data, [at];)" +
                       lock + "ret; }";
  const auto* const call = "{ .param .u64 at; st.param.u64 [at], %data; call take, (at); }\n";
  EXPECT_EQ(KernelRun(replace_all(read_after_unlock, lock, call), shape).findings().size(), 1);
}

TEST(OtherSchedules, LaunchPastTheBudgetSaysSo) {
  const auto with_rounds = [](int rounds) {
    return KernelRun(fmt::format("mov.u32 %r5, 0; more: add.u32 %r5, %r5, 1;"
                                 "setp.lt.u32 %p2, %r5, {}; @%p2 bra more;\n",
                                 rounds) +
                         lock + unlock,
                     with_schedules(usual_flag_schedules))
        .result.has_untried_order;
  };
  EXPECT_FALSE(with_rounds(1000));
  EXPECT_TRUE(with_rounds(600'000));
}

}  // namespace
}  // namespace twinptx::emulator
