#include "crosscheck/types/store_patterns.h"

#include <gmock/gmock.h>

namespace twinptx {
namespace {

// For each of the first six words of 4 bytes that the first of two pointers leads to, a letter: not
// reached, untyped, copied, integer or float. The kernel has the pointers in %a and %b, its third
// argument, 8, in %n, a float in %f, an integer in %i, and its thread's number in %t.
std::string words_stored_by(std::string_view body) {
  const auto text = fmt::format(R"(.version 8.0
    .target sm_90
    .entry k(.param .u64 a, .param .u64 b, .param .u64 n) {{
      .reg .b32 %f, %i, %t; .reg .b64 %a, %b, %n, %x, %y; .reg .pred %p;
      ld.param.u64 %a, [a]; ld.param.u64 %b, [b]; ld.param.u64 %n, [n];
      mov.u32 %t, %tid.x; cvt.rn.f32.u32 %f, %t; add.s32 %i, %t, 1;
      {}
    }})",
                                body);
  const auto module = ptx::parse_module(text);
  const auto kernel = ptx::load_kernel(module, module.functions.at(0), {});
  Step step;
  step.arguments.assign(3, {8, 0, 0, 0, 0, 0, 0, 0});
  step.pointers = {{0, 0, {1, 0}}, {1, 0, {2, 0}}};
  const auto patterns = store_patterns(kernel, 1, TracedMemory("no trace"), step);
  std::string letters;
  for (std::size_t at = 0; at < 24; at += 4) {
    const auto mark = marks_at(patterns, at - at % 8).at(at % 8);
    letters += std::string_view("--ucihbfd").at(static_cast<std::size_t>(mark));
  }
  return letters;
}

TEST(StorePatterns, TellTheMembersOfAStructApart) {
  EXPECT_EQ(words_stored_by("mad.wide.u32 %x, %t, 12, %a; st.b32 [%x], %f; st.b32 [%x+8], %i;"),
            "f-if-i");
  EXPECT_EQ(
      words_stored_by("mul.wide.u32 %y, %t, 8; add.s64 %x, %a, %y; st.v2.b32 [%x], {%i, %f};"),
      "ififif");
}

TEST(StorePatterns, FollowLoopsAndArguments) {
  EXPECT_EQ(words_stored_by("top: st.b32 [%a+4], %f; add.s64 %a, %a, %n; @%p bra top;"), "-f-f-f");
  EXPECT_EQ(words_stored_by("add.s64 %x, %a, %n; st.b32 [%x], %f; st.b32 [%a], %i;"), "i-f---");
}

TEST(StorePatterns, LeaveOutOtherAllocations) {
  EXPECT_EQ(words_stored_by("st.b32 [%a], %f; st.b32 [%b], %i;"), "f-----");
}

TEST(StorePatterns, GiveNoTypeWhereStoresMayMeet) {
  EXPECT_EQ(words_stored_by("st.b32 [%a], %f; ld.u64 %x, [%b]; st.b32 [%x], %i;"), "uiiiii");
  EXPECT_EQ(words_stored_by("mad.wide.u32 %x, %t, 4, %a; st.b32 [%x], %f; st.b32 [%x+16], %i;"),
            "uuuuuu");
}

}  // namespace
}  // namespace twinptx
