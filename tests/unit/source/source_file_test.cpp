#include "source/source_file.h"

#include <gmock/gmock.h>

#include "source/entry_points.h"
#include "source/navigation.h"
#include "source/statement_names.h"

namespace twinptx::source {
namespace {

using testing::ElementsAre;

std::string code_of(const std::string& text) {
  const SourceFile file(text);
  Strings words;
  for (const auto& token : file.tokens()) {
    words.emplace_back(token.text);
  }
  return join(words, " ");
}

// Each as "LINE:TEXT".
Strings comments_of(const std::string& text) {
  const SourceFile file(text);
  Strings comments;
  for (const auto& comment : file.comments()) {
    comments.push_back(fmt::format("{}:{}", comment.line, comment.text));
  }
  return comments;
}

TEST(SourceFile, RawStringsHideCommentsAndQuotes) {
  EXPECT_THAT(comments_of("a = R\"(data/*.bin\n)\"; // one\n"
                          "b = u8R\"x()\" // no\n/* no )x\"; // two\n"
                          "c = LR\"(\\)\"_suffix; // three"),
              ElementsAre("2:// one", "4:// two", "5:// three"));
  EXPECT_EQ(code_of("FOOR\"(\" }"), "FOOR }");
}

TEST(SourceFile, DigitSeparatorsOpenNoCharacterLiteral) {
  EXPECT_EQ(code_of("f(1'000, 0xF'F, .5'0e-3f) {"), "f ( 1'000 , 0xF'F , .5'0e-3f ) {");
}

TEST(SourceFile, CharacterLiteralsHideBracesAndQuotes) {
  EXPECT_EQ(code_of(R"(f('{', '"', '\'', L'}', u8'/', "\"}"); g)"), "f ( , , , , , ) ; g");
}

TEST(SourceFile, SplicesJoinCommentsWordsAndPreprocessorLines) {
  EXPECT_THAT(comments_of("// a \\\n{ b\nx /\\\r\n/ c"), ElementsAre("1:// a { b", "3:// c"));
  EXPECT_EQ(code_of("#define A \\\n  { \\\r\n}\n__glo\\\nbal__ \"a\\\n}\" x"), "__global__ x");
  EXPECT_EQ(SourceFile("a \\\nb").tokens().back().line, 2);
}

TEST(SourceFile, FindsCommentsOnEveryKindOfPreprocessorLine) {
  EXPECT_THAT(comments_of("#include <a/b.h> // 1\n#pragma once // 2\n#define S \"//\" /* 3 */\n"
                          "#if A // 4\n#else // 5\n#endif // 6\n# // 7"),
              ElementsAre("1:// 1", "2:// 2", "3:/* 3 */", "4:// 4", "5:// 5", "6:// 6", "7:// 7"));
}

TEST(SourceFile, CommentsNeitherHideNorEndAPreprocessorLine) {
  EXPECT_EQ(code_of("/* a */ #define A {\n#define B /*\n*/ }\nx"), "x");
}

TEST(SourceFile, ReadsAByteOrderMarkCrlfAndDigraphs) {
  EXPECT_EQ(code_of("\xEF\xBB\xBF#pragma once\r\n%:define A\r\nf() <% %>\r\n"), "f ( ) { }");
}

TEST(SourceFile, LeavesOutArmsThatNoBuildEnters) {
  EXPECT_EQ(code_of("#if 0\ndon't {\n#if A\nb\n#else\nc\n#endif\n#elif A\nd\n#elif 1\ne\n"
                    "#else\nf\n#endif\ng"),
            "d e g");
}

TEST(SourceFile, TakesTextThatIsNoCxx) {
  for (const auto* text : {"", "/*", "R\"x(", "\"", "'", "\\", "#", "#endif\n#else\n#if", "\xFF"}) {
    EXPECT_EQ(code_of(text), "") << text;
  }
  EXPECT_EQ(code_of(std::string("a\0b", 3)), "a b");
}

TEST(EntryPoints, AreFoundInCodeAndMacros) {
  EXPECT_TRUE(defines_main(SourceFile("int\nmain (int, char**) {}")));
  EXPECT_TRUE(defines_main(SourceFile("auto main() -> int {}")));
  EXPECT_TRUE(defines_tests(SourceFile("TEST_P(A, B) {}")));
  EXPECT_TRUE(defines_tests(SourceFile("#define CASE(n) \\\n TWINPTX_CASE(n)")));
  EXPECT_TRUE(defines_cases(SourceFile("TEST(A, B) { twinptx :: Case c; }")));
  EXPECT_FALSE(defines_cases(SourceFile("TEST(A, B) {}  // needs no twinptx::Case")));
}

TEST(EntryPoints, AreNotFoundInCommentsStringsOrDisabledCode) {
  const SourceFile file(R"cu(
    // int main() and TEST(A, B)
    auto text = R"(
      int main() { TWINPTX_CASE(a) }
    )";
    #if 0
    int main() { TEST(A, B) }
    #endif
    #define TEST(x) x
    int domain(), MY_TEST(int);)cu");
  EXPECT_FALSE(defines_main(file));
  EXPECT_FALSE(defines_tests(file));
}

TEST(Navigation, KernelHeadIsTheNearestGlobalThatIsCode) {
  const SourceFile file("__global__ void\nk(int a,  /* no __global__ */\n  int b)\n{\n}");
  EXPECT_EQ(kernel_head(file, 4), 1);
  EXPECT_EQ(kernel_head(SourceFile("void f()\n{\n}\n__global__ void k();"), 2), std::nullopt);
}

TEST(Navigation, KernelHeadIsNeverThatOfTheKernelBefore) {
  EXPECT_EQ(kernel_head(SourceFile("__global__ void a() {}\nKERNEL void b() {}"), 2), std::nullopt);
  EXPECT_EQ(kernel_head(SourceFile("__global__ void a(S s = {},\n  S t = {})\n{}"), 3), 1);
}

TEST(Navigation, KernelOfAMacroStaysAtTheMacrosUse) {
  const SourceFile file("#define A(n) __global__ void a##n() {}\n#define B __global__\nA(1);");
  EXPECT_EQ(kernel_head(file, 3), std::nullopt);
}

TEST(Navigation, NamesOfOneTypeComeFromParametersAndEveryDeclarator) {
  const SourceFile file(
      "__device__ void f() { double old; }\n__global__ void k(double limit) {\n"
      "  double a = g(x, y), b[2];\n  float c = (double)x, d;\n  double late;\n}");
  EXPECT_THAT(names_declared_as(file, "double", 4), ElementsAre("limit", "a", "b"));
}

TEST(Navigation, FunctionDoesNotRunOnIntoTheNext) {
  const std::string next = "\n__global__ void b() {\n}";
  EXPECT_EQ(function_end(SourceFile("void a() {\n#if A\n{\n#else\n{\n#endif\n}\n}" + next), 1), 8);
  EXPECT_EQ(function_end(SourceFile("MAKE(a)" + next), 1), 1);
  EXPECT_EQ(function_end(SourceFile("void a() {\n  f([] __device__ {});\n}" + next), 1), 3);
}

TEST(Navigation, LocalDeclarationStaysInItsFunction) {
  const SourceFile file(
      "__device__ void f() { int a = 1; }\n__global__ void k() {\n"
      "  V<V<int>>* b = 0;\n  a = b;\n}");
  EXPECT_EQ(local_declaration(file, "b", 4), 3);
  EXPECT_EQ(local_declaration(file, "a", 4), std::nullopt);
  EXPECT_EQ(function_end(file, 2), 5);
}

TEST(SourceNames, TellLoadsFromStores) {
  SourceFiles files;
  files.try_emplace("k.cu", "/* a[0] */ out[i].x += in->v[j] * *(const float4*)p; // q[1]\n");
  const auto names = names_at(files, {"k.cu", 1});
  files.try_emplace("call.cu", "load(&value, &buffer[index], count);");
  EXPECT_THAT(names_at(files, {"call.cu", 1}).passed, ElementsAre("value", "count"));
  EXPECT_THAT(names.stored, ElementsAre("out"));
  EXPECT_THAT(names.loaded, ElementsAre("out", "in", "p"));
}

}  // namespace
}  // namespace twinptx::source
