#include "toolchain/diagnostics.h"

#include <gmock/gmock.h>

namespace twinptx::toolchain {
namespace {

using testing::IsEmpty;
using testing::SizeIs;

TEST(Diagnostics, ClangsHaveTheirOptionAndNotes) {
  const auto found = parse_diagnostics(
      "In file included from k.cu:1:\n"
      "a:b/k.h:11:7: warning: variable 'x' is unset [-Wsometimes-uninitialized]\n"
      "   11 |   if (c) x = a ? b : error;\n"
      "a:b/k.h:12:28: note: uninitialized use occurs here\n"
      "1 warning generated when compiling for sm_90.\n");
  ASSERT_THAT(found, SizeIs(1));
  EXPECT_FALSE(found[0].is_error);
  EXPECT_EQ(found[0].location, (Location{"a:b/k.h", 11}));
  EXPECT_EQ(found[0].text, "variable 'x' is unset");
  EXPECT_EQ(found[0].option, "-Wsometimes-uninitialized");
  ASSERT_THAT(found[0].notes, SizeIs(1));
  EXPECT_EQ(found[0].notes[0].location.line, 12);
}

TEST(Diagnostics, NvccsHaveANumberAndThoseOfPtxasNoPlace) {
  const auto found = parse_diagnostics(
      "k (1).cu(3): warning #1056-D: returning pointer to local variable\n"
      "ptxas k.ptx, line 23; error   : Duplicate definition of label 'top'\n"
      "clang: error: unknown argument: '-x'\n");
  ASSERT_THAT(found, SizeIs(2));
  EXPECT_EQ(found[0].location, (Location{"k (1).cu", 3}));
  EXPECT_EQ(found[0].option, "#1056-D");
  EXPECT_TRUE(found[1].is_error);
  EXPECT_EQ(found[1].text, "Duplicate definition of label 'top'");
}

TEST(Diagnostics, ACrashKeepsItsPlaceAndLosesItsFrames) {
  const auto shown = without_stack_dump(
      "fatal error: error in backend: Cannot select\n"
      "PLEASE submit a bug report to ...\n"
      "Stack dump:\n"
      "0.\tProgram arguments: clang -cc1\n"
      "1.\tk.cu:2:7: parsing function body 'k'\n"
      " #0 0x00007f llvm::sys::PrintStackTrace\n");
  EXPECT_EQ(shown,
            "fatal error: error in backend: Cannot select\n"
            "the compiler crashed\n"
            "  at: k.cu:2:7: parsing function body 'k'\n");
  const auto crash = find_crash(shown).value_or(Diagnostic{});
  EXPECT_EQ(crash.location, (Location{"k.cu", 2}));
  EXPECT_EQ(crash.text, "Cannot select");
}

TEST(Diagnostics, AnErrorIsNoCrash) {
  const std::string error = "k.cu:1:1: error: expected ';'";
  EXPECT_EQ(without_stack_dump(error), error);
  EXPECT_FALSE(find_crash(error));
  EXPECT_THAT(parse_diagnostics("(: error\n:: note: \n"), IsEmpty());
}

}  // namespace
}  // namespace twinptx::toolchain
