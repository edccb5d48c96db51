#include "diff/text_diff.h"

#include <gmock/gmock.h>

namespace twinptx::diff {
namespace {

TEST(TextDiff, ChangesThatLieFarApartGetAHunkEach) {
  const auto hunks = patch_hunks("a\n1\n2\n3\n4\n5\n6\n7\nb", "A\nA\n1\n2\n3\n4\n5\n6\n7\nB");
  EXPECT_EQ(patch_text({{"k.cu", hunks}}),
            "diff --git a/k.cu b/k.cu\n--- a/k.cu\n+++ b/k.cu\n"
            "@@ -1,4 +1,5 @@\n-a\n+A\n+A\n 1\n 2\n 3\n"
            "@@ -6,4 +7,4 @@\n 5\n 6\n 7\n-b\n\\ No newline at end of file\n"
            "+B\n\\ No newline at end of file\n");
}

TEST(TextDiff, ANameWithAQuoteIsEscapedAsGitDoes) {
  EXPECT_THAT(patch_text({{"a\"b.cu", {}}}), testing::HasSubstr("--- \"a/a\\042b.cu\"\n"));
}

TEST(TextDiff, ALineIsFoundAgainBehindAnInsertion) {
  const auto changes = line_changes("a\nb\nc\n", "a\nnew\nnew\nb\nc\n");
  EXPECT_EQ(old_line_of(1, changes), 1);
  EXPECT_EQ(old_line_of(3, changes), 2);
  EXPECT_EQ(old_line_of(5, changes), 3);
}

}  // namespace
}  // namespace twinptx::diff
