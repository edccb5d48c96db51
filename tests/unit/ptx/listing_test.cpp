#include "unit/ptx/parsed.h"

namespace twinptx::ptx {
namespace {

using testing::Contains;
using testing::ElementsAre;

Listing listing_of(std::string_view body) {
  return make_listing(Parsed(kernel_with(body)).kernel, Numbering::canonical);
}

TEST(PtxListing, DropsCommentsLinesAndUnusedLabels) {
  const auto text =
      kernel_with("// note\n.loc 1 2 3\n$L__tmp1:\n$L__BB3_2: add.s32 %r7, %r9, 1; bra $L__BB3_2;");
  EXPECT_THAT(listed(text), ElementsAre("$L1:", "add.s32 %r1, %r2, 1", "bra $L1"));
  EXPECT_THAT(listed(text, Numbering::original),
              ElementsAre("$L2:", "add.s32 %r7, %r9, 1", "bra $L2"));
}

TEST(PtxListing, NamesDoNotDependOnTheFolderOrOnOtherKernels) {
  EXPECT_THAT(listed(kernel_with(R"(
    .local .align 4 .b8 __local_depot7[16];
    .shared .b32 _ZZ1kPiE4tile[4];
    ld.param.u64 %rd1, [k_param_0];
    mov.u64 %rd2, $str$12;
    call _ZN35_INTERNAL_d6d7ae6d_8_names_cu_plain2slEPi;)")),
              ElementsAre(".local .b8 depot[16]", ".shared .b8 tile[16]",
                          "ld.param.u64 %rd1, [param_0]", "mov.u64 %rd2, unnamed_0", "call sl"));
}

TEST(PtxListing, ElementOfAnArrayIsAnAccessAndShowsItsIndex) {
  constexpr auto body = ".shared .u32 a[8]; ld.shared.u32 %r1, a[%r2+1]; st.shared.u32 a[2], %r1;";
  EXPECT_THAT(
      listed(kernel_with(body)),
      ElementsAre(".shared .b8 a[32]", "ld.shared.u32 %r1, a[%r2+1]", "st.shared.u32 [a+8], %r1"));
  EXPECT_EQ(count_accesses(listing_of(body)).size(), 2);
}

TEST(PtxListing, AssertionDoesNotShowItsLine) {
  const auto with_line = [](int line) {
    return listed(
        kernel_with(fmt::format("mov.u32 %r1, {}; {{ .param .b32 param2; st.param.b32 [param2], "
                                "%r1; call __assertfail, (param2); }}",
                                line)));
  };
  EXPECT_EQ(with_line(10), with_line(11));
  EXPECT_THAT(with_line(10), Contains("mov.u32 %r1, __LINE__"));
}

TEST(PtxListing, MovesOfOneSizeShareAShapeAndArithmeticDoesNot) {
  const auto lines =
      listing_of(
          "ld.f32 %r1, [%rd1]; ld.b32 %r2, [%rd2]; add.f32 %r1, %r1, %r1; add.s32 %r1, %r1, %r1;")
          .lines;
  EXPECT_EQ(lines.at(1).shape, lines.at(2).shape);
  EXPECT_NE(lines.at(3).shape, lines.at(4).shape);
}

TEST(PtxListing, LinesKnowTheirLoopAndAccess) {
  const auto listing = listing_of(
      "ld.param.u64 %rd1, [k_param_0]; A: ld.global.nc.u16 %r1, [%rd1]; @%p1 bra A; ret;");
  EXPECT_EQ(count_accesses(listing), (AccessCounts{{{Space::global, false, 16}, 1}}));
  EXPECT_TRUE(listing.lines.at(3).readonly);
  EXPECT_EQ(listing.lines.at(3).loop_depth, 1);
  EXPECT_EQ(listing.lines.back().loop_depth, 0);
}

}  // namespace
}  // namespace twinptx::ptx
