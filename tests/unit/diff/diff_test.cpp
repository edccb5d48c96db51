#include "diff/diff.h"

#include <gmock/gmock.h>

#include <random>

#include "diff/align.h"
#include "ptx/listing.h"
#include "support/text.h"

namespace twinptx::diff {
namespace {

using testing::Contains;
using testing::ElementsAre;

Listing listing_of(const std::string& body) {
  const auto text =
      ".version 8.0\n.target sm_90\n.file 1 \"k.cu\"\n.entry k(.param .u64 p) {\n"
      ".reg .b32 %r<9>; .reg .b64 %rd<9>; .reg .pred %p<3>;\nld.param.u64 %rd1, [p];\n" +
      body + "\n}";
  const auto module = ptx::parse_module(text);
  return ptx::make_listing(ptx::load_kernel(module, module.functions[0], {}),
                           ptx::Numbering::original);
}

KernelDiff diff_of(const std::string& left, const std::string& right, Level level = Level::ptx) {
  return diff_listings(listing_of(left), listing_of(right), level);
}

const std::string first = "ld.global.u32 %r1, [%rd1];\n";
const std::string second = "ld.global.u32 %r2, [%rd1+4];\n";
const std::string difference = "sub.s32 %r3, %r1, %r2;\nst.global.u32 [%rd1], %r3;\n";

TEST(Verdict, CommentsAndLinesChangeNothing) {
  EXPECT_EQ(diff_of(first, "// note\n.loc 1 9 0\n" + first).verdict, Verdict::identical);
}

TEST(Verdict, OtherRegistersAndLabelsAreARenaming) {
  const auto code = first + second + difference + "here:\n@%p1 bra here;";
  EXPECT_EQ(diff_of(code, replace_all(replace_all(code, "%r1", "%r7"), "here", "there")).verdict,
            Verdict::renamed);
}

TEST(Verdict, AnotherOrderIsARescheduling) {
  EXPECT_EQ(diff_of(first + second + difference, second + first + difference).verdict,
            Verdict::rescheduled);
}

TEST(Verdict, ReschedulingSaysWhenAnAccessCrossesAStoreOrABarrier) {
  EXPECT_THAT(diff_of(first + second + difference, second + first + difference).causes,
              testing::IsEmpty());
  for (const std::string effect : {"st.global.u32 [%rd1+8], %r5;\n", "bar.sync 0;\n"}) {
    const auto diff = diff_of(first + effect, effect + first);
    EXPECT_EQ(diff.verdict, Verdict::rescheduled);
    EXPECT_THAT(diff.causes, ElementsAre("an access crosses a store or a barrier"));
  }
}

TEST(Verdict, SwappedOperandsAreAChangeOfOneLine) {
  const auto diff = diff_of(first + second + difference,
                            first + second + replace_all(difference, "%r1, %r2", "%r2, %r1"));
  EXPECT_EQ(diff.verdict, Verdict::changed);
  EXPECT_EQ(std::pair(diff.added, diff.removed), std::pair(1, 1));
}

TEST(Verdict, BranchToAnotherLabelIsAChange) {
  const auto code = "a:\n" + first + "b:\n" + second + "@%p1 bra a;\n@%p2 bra b;\n";
  EXPECT_EQ(diff_of(code + "bra a;", code + "bra b;").verdict, Verdict::changed);
}

TEST(Hunks, RenumberingBehindAnEditIsNotShown) {
  const auto diff =
      diff_of(first + second + difference,
              "mov.u32 %r1, 0;\nld.global.u32 %r4, [%rd1];\nld.global.u32 %r5, [%rd1+4];\n"
              "sub.s32 %r6, %r4, %r5;\nst.global.u32 [%rd1], %r6;\n");
  EXPECT_EQ(std::pair(diff.added, diff.removed), std::pair(1, 0));
}

TEST(Causes, AreNamedFromLeftToRight) {
  const std::string wide = "ld.global.v2.u32 {%r1, %r2}, [%rd1];";
  EXPECT_THAT(diff_of(wide, first + second).causes, ElementsAre("narrower loads"));
  EXPECT_THAT(diff_of(first + second, wide).causes, ElementsAre("wider loads"));
  EXPECT_THAT(diff_of(first, first + "st.local.u32 [%rd1], %r1;").causes,
              ElementsAre("new local traffic"));
  EXPECT_THAT(
      diff_of(first + second + first + second, "again:\n" + first + "@%p1 bra again;").causes,
      Contains("lost unrolling"));
}

TEST(Rows, CountEachSidesOperationsByLineWithTheLoopDepth) {
  const auto rows =
      diff_of(".loc 1 4 0\nld.global.v2.u32 {%r1, %r2}, [%rd1];",
              ".loc 1 4 0\nagain:\n" + first + second + "@%p1 bra again;", Level::lines)
          .rows;
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].location.line, 4);
  EXPECT_EQ(rows[0].loop_depth, 1);
  EXPECT_THAT(rows[0].right, testing::StartsWith("2 ld.global.32"));
}

TEST(Align, PartnersAreEqualAndAscendAndFewEditsCostLittle) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (const unsigned alphabet : {2U, 50U, 100000U}) {
    std::vector<std::uint64_t> left(20000);
    std::ranges::generate(left, [&] { return random() % alphabet; });
    auto right = left;
    for (int edit = 0; edit < 20; ++edit) {
      right.erase(right.begin() + static_cast<std::ptrdiff_t>(random() % right.size()));
    }
    const auto partners = align(left, right);
    int last = -1;
    for (std::size_t at = 0; at < left.size(); ++at) {
      if (partners[at] >= 0) {
        ASSERT_GT(partners[at], std::exchange(last, partners[at]));
        ASSERT_EQ(left[at], right[static_cast<std::size_t>(last)]);
      }
    }
    EXPECT_LE(std::ranges::count(partners, -1), alphabet == 2 ? 400 : 20) << alphabet;
  }
}

}  // namespace
}  // namespace twinptx::diff
