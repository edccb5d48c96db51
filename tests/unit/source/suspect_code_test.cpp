#include "source/suspect_code.h"

#include <gmock/gmock.h>

namespace twinptx::source {
namespace {

bool hides_an_array(const std::string& text) {
  SourceFiles files;
  files.try_emplace("k.cu", text);
  return shares_struct_with_array(files);
}

TEST(SuspectCode, SharedStructWithAnArrayIsFoundHoweverItIsNamed) {
  EXPECT_TRUE(hides_an_array("__shared__ struct { float a[8], b[8]; } s;"));
  EXPECT_TRUE(hides_an_array("struct Tile { float a[8]; }; void f() { __shared__ Tile t; }"));
  EXPECT_TRUE(hides_an_array("typedef struct { int a[2]; } Pair; __shared__ Pair p[4];"));
  EXPECT_TRUE(
      hides_an_array("template <class T, int N> struct S { T a[N]; }; __shared__ S<int, 2> s;"));
}

TEST(SuspectCode, PlainSharedArraysAndOtherStructsAreNot) {
  EXPECT_FALSE(hides_an_array("struct Host { char name[8]; }; __shared__ float a[8], b[8];"));
  EXPECT_FALSE(hides_an_array("struct Best { float v; }; __shared__ Best best[32];"));
  EXPECT_FALSE(hides_an_array("template <class T> void f() { __shared__ T a[8]; }"));
  EXPECT_FALSE(hides_an_array("__shared__ union { Sort::TempStorage a; Scan::TempStorage b; } u;"));
}

TEST(SuspectCode, OnlyTestsOfTheCompilerTellThemApart) {
  const SourceFile file(
      "#ifdef __CUDA_ARCH__\n#elif defined(__clang__)\n#endif\n#ifndef __NVCC__\n#endif\n");
  EXPECT_THAT(compiler_tests(file), testing::ElementsAre(2, 4));
}

}  // namespace
}  // namespace twinptx::source
