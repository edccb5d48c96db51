// A read of unwritten memory is a finding only if its value is used.
#include "unit/emulator/kernel_run.h"

namespace twinptx::emulator {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::StartsWith;

// Lanes 0 to 7, for which %p0 holds, have written their words of the tile. All load theirs into
// %r2.
std::vector<std::string> findings_after_load(const std::string& rest) {
  return KernelRun(R"(
    .shared .u32 tile[32]; mov.u32 %r1, tile; mad.lo.u32 %r1, %t, 4, %r1; setp.lt.u32 %p0, %t, 8; @%p0 st.shared.u32 [%r1], %t;
    ld.shared.u32 %r2, [%r1];
    )" + rest)
      .findings();
}

TEST(UnwrittenValues, LoadThatWasHoistedAboveItsGuardIsQuiet) {
  for (const auto* rest : {
           "",
           "add.u32 %r3, %r2, 1; selp.u32 %out, %r3, 0, %p0; DONE",
           "@%p0 st.u32 [%mine], %r2;",
           "@!%p0 bra end; st.u32 [%mine], %r2; end:",
           "@!%p0 mov.u32 %r2, 0; st.u32 [%mine], %r2;",
           "setp.gt.u32 %p1, %r2, 3; and.pred %p2, %p0, %p1; @%p2 st.u32 [%mine], 1;",
           "setp.gt.u32 %p1, %r2, 3; not.pred %p3, %p0; or.pred %p2, %p1, %p3; @%p2 ret;",
       }) {
    EXPECT_THAT(findings_after_load(rest), IsEmpty()) << rest;
  }
}

TEST(UnwrittenValues, EveryUseIsReportedAtTheLoad) {
  for (const auto* rest : {
           "add.u32 %out, %r2, 1; DONE",
           "selp.u32 %out, 0, %r2, %p0; DONE",
           "setp.gt.u32 %p1, %r2, 3; selp.u32 %out, 1, 2, %p1; DONE",
           "setp.gt.u32 %p1, %r2, 3; or.pred %p2, %p0, %p1; @%p2 ret;",
           "setp.gt.u32 %p1, %r2, 3; setp.gt.u32 %p3, %r2, 5; and.pred %p2, %p3, %p1; @%p2 ret;",
           "mad.wide.u32 %rd1, %r2, 4, %data; ld.u32 %r3, [%rd1];",
           "bar.sync 0; shfl.sync.idx.b32 %r3, %r2, 9, 31, -1;",
           "red.add.u32 [%data], %r2;",
       }) {
    EXPECT_THAT(findings_after_load(rest),
                ElementsAre(AllOf(StartsWith("uninitialized-read/shared@2: thread 8"),
                                  testing::EndsWith("(24 times)"))))
        << rest;
  }
}

TEST(UnwrittenValues, ExchangeIsAStoreUnlessItsResultIsUsed) {
  const auto findings = [](const std::string& body) {
    return KernelRun(".shared .u32 slot;" + body, {.threads = 1}).findings();
  };
  EXPECT_THAT(findings("atom.shared.exch.b32 %r1, [slot], 7; ld.shared.u32 %out, [slot]; DONE"),
              IsEmpty());
  for (const auto* body :
       {"atom.shared.exch.b32 %out, [slot], 7; DONE", "atom.shared.add.u32 %r1, [slot], 7;"}) {
    EXPECT_THAT(findings(body), ElementsAre(StartsWith("uninitialized-read")));
  }
}

}  // namespace
}  // namespace twinptx::emulator
