#include "source/extent.h"

#include <gmock/gmock.h>

#include "support/text.h"

namespace twinptx::source {
namespace {

// What the comment `// here` covers, as "FIRST-LAST", with a "?" if that is in doubt.
std::string covered(const std::string& text, const BuildContext& context = {},
                    const fs::path& path = "k.cu") {
  const SourceFile file(text);
  const auto comment = std::ranges::find(file.comments(), "// here", &Comment::text);
  if (comment == file.comments().end()) {
    return "no comment";
  }
  const auto extent = ExtentFinder(file, path, context).covered_by(*comment);
  return fmt::format("{}-{}{}", extent.first_line, extent.last_line,
                     extent.farthest_line ? "?" : "");
}

const std::string next_kernel = "\n__global__ void next() {\n}\n}\n";

TEST(Extent, IsTheStatementBelowOrTheOneWhoseFirstLineItEnds) {
  EXPECT_EQ(covered("// here\n\na = f(b,\n  c);\nd;"), "3-4");
  EXPECT_EQ(covered("a; for (;;) {  // here\n  b;\n}\nc;"), "1-3");
  EXPECT_EQ(covered("// here\na; for (;;) {\n  b;\n}"), "2-2");
  EXPECT_EQ(covered("{\n  // here\n}\nb;"), "3-3");
  EXPECT_EQ(covered("a;\n// here\n"), "2-2");
}

TEST(Extent, HoldsEveryPartOfAStatement) {
  EXPECT_EQ(covered("// here\nif (a) {\n} else if (b)\n  c;\nelse {\n}\nd;"), "2-6");
  EXPECT_EQ(covered("if (a)\n  b;  // here\nelse\n  c;"), "2-2");
  EXPECT_EQ(covered("if (a) {\n} else {  // here\n  b;\n}\nc;"), "2-4");
  EXPECT_EQ(covered("// here\ndo {\n}\nwhile (a);\nwhile (b) {}"), "2-4");
  EXPECT_EQ(covered("// here\nfor (;;) {\n}\n*p = 1;"), "2-3");
  EXPECT_EQ(covered("// here\nfor (;;) {\n}\n{\n}"), "2-3");
}

TEST(Extent, GoesOnAfterTheBracesOfLambdasAndInitializers) {
  EXPECT_EQ(covered("// here\nauto v = [&](int i) {\n  return i;\n}(a,\n  b);\nc;"), "2-5");
  EXPECT_EQ(covered("// here\nfloat v = S{1, 2}\n  .x;\nc;"), "2-3");
  EXPECT_EQ(covered("// here\nS() : a{1},\n  b{2}\n{\n}\nvoid f();"), "2-5");
}

TEST(Extent, HoldsTemplateHeadsAndAttributes) {
  EXPECT_EQ(covered("// here\ntemplate <int N = int{3},\n  class T = V<V<int>>>\n"
                    "  requires requires(T t) { t + 1; }\n[[deprecated(\"}\")]] __global__ void\n"
                    "__launch_bounds__(256)\nk(S s = {})\n{\n}" +
                    next_kernel),
            "2-9");
  EXPECT_EQ(covered("// here\nextern \"C\" __global__ void k() {\n}" + next_kernel), "2-3");
  EXPECT_EQ(covered("// here\nnamespace a {\n__global__ void k() {}\n}" + next_kernel), "2-4");
}

TEST(Extent, CountsOneArmOfEachConditional) {
  EXPECT_EQ(covered(R"(// here
    __global__ void k() {
    #if A
    #  ifdef B
      for (;;) {
    #  else
      while (b) {
    #  endif
    #elif C
      if (c) {
    #else
      {
    #endif
      }
    })" + next_kernel),
            "2-15");
  EXPECT_EQ(covered("// here\nvoid k() {\n{\n#if A\n}\n#else\n}\n#endif\n}" + next_kernel), "2-9");
}

TEST(Extent, MakesTheSameChoiceWhenAConditionComesUpAgain) {
  EXPECT_EQ(covered("// here\nvoid k() {\n#ifdef A\nif (a) {\n#endif\n"
                    "#if !defined(A)\n#else\n}\n#endif\n}" +
                    next_kernel),
            "2-10");
}

TEST(Extent, RulesOutPathsOnWhichTheFileCouldNotCompile) {
  const std::string kernel = "// here\nvoid k() {\n#if N > 1\n{\n#endif\n#if N >= 2\n}\n#endif\n}";
  EXPECT_EQ(covered("namespace a {\n" + kernel + next_kernel), "3-10");
  EXPECT_EQ(covered("#ifndef H\n#define H\n" + kernel + "\nvoid f() {}\n#endif"), "4-11");
  EXPECT_EQ(covered("UNSEEN_BEGIN;\nUNSEEN_BEGIN;\n" + kernel + next_kernel + "}"), "4-9?");
}

TEST(Extent, KeepsAChoiceThroughManyOtherConditionals) {
  std::string others;
  for (int i = 0; i < 100; ++i) {
    others += fmt::format("#if B{}\nb;\n#endif\n", i);
  }
  EXPECT_EQ(covered("// here\nvoid k() {\n#if A\n{\n#endif\n" + others + "#if A\n}\n#endif\n}" +
                    next_kernel),
            "2-309");
}

TEST(Extent, AboveAConditionalIsTheCodeInItsArms) {
  EXPECT_EQ(covered("// here\n#if A\nvoid k(int) {\n#else\nvoid k(long) {\n#endif\n}\nb;"), "3-7");
  EXPECT_EQ(covered("// here\n#if A\nvoid k(int) {}\n#else\nvoid k(long) {}\n#endif\nb;"), "3-5");
  EXPECT_EQ(covered("// here\n#if A\nvoid k() {}\n#endif" + next_kernel), "3-3");
  EXPECT_EQ(covered("// here\n#if A\n#pragma unroll\n#endif\nfor (;;) {\n}\nb;"), "5-6");
  EXPECT_EQ(covered("#if A\n// here\nvoid k(int) {\n#else\nvoid k(long) {\n#endif\n}\nb;"), "3-7");
}

TEST(Extent, IgnoresDisabledCodeAndIsNothingWithinIt) {
  EXPECT_EQ(covered("// here\nvoid k() {\n#if 0\n{ isn't\n#endif\n}" + next_kernel), "2-6");
  EXPECT_EQ(covered("// here\n#if 0\nvoid old() {}\n#endif\nvoid k() {}\nb;"), "1-1");
  EXPECT_EQ(covered("// here\n#if 0\nvoid old() {}\n#else\nvoid k() {}\n#endif\nb;"), "5-5");
  EXPECT_EQ(covered("#if 0\n// here\nvoid k() {}\n#endif" + next_kernel), "2-2");
}

TEST(Extent, OnAPreprocessorLineIsTheCodeBelow) {
  for (const auto* line : {"#pragma unroll 4", "#include <a.h>", "#define N 4", "#ifdef A", "#else",
                           "#endif", "#undef A"}) {
    EXPECT_EQ(covered(fmt::format("{}  // here\nvoid k() {{\n}}\nb;", line)), "2-3") << line;
  }
}

TEST(Extent, AtAMacroWithStatementsIsThatMacroAlone) {
  EXPECT_EQ(covered("// here\n#define K(n) \\\n  __global__ void n() { a; }" + next_kernel), "2-3");
}

TEST(Extent, IgnoresBracesInDefinitionsAndCountsThoseThatMacrosMake) {
  EXPECT_EQ(covered("// here\nvoid k() {\n#define OPEN \\\n  {\n}" + next_kernel), "2-5");
  const std::string macros = "#define EACH(i) for (;;) {\n#define CLOSE }\n#define END CLOSE\n";
  EXPECT_EQ(covered(macros + "// here\nvoid k() {\n  EACH(i)\n  }\n}" + next_kernel), "5-8");
  EXPECT_EQ(covered(macros + "// here\nvoid k() {\n  {\n  END\n}" + next_kernel), "5-8");
  EXPECT_EQ(covered(macros + "// here\nEACH(i)\n  a;\nEND\nb;"), "5-7");
}

TEST(Extent, EndsWithAMacroThatIsAWholeStatement) {
  const std::string macros = "#define K(n) __global__ void n() {}\n#define BOUNDS(n) x(n)\n";
  EXPECT_EQ(covered(macros + "// here\nK(\n  a)" + next_kernel), "4-5");
  EXPECT_EQ(covered(macros + "// here\nBOUNDS(2)\n__global__ void k() {\n}\nb;"), "4-6");
}

TEST(Extent, KnowsTheMacrosOfHeaders) {
  const TempFolder folder;
  write_file(folder / "loop.h", "#define END }\n");
  EXPECT_EQ(covered("// here\nvoid k() {\n  {\n  END\n}" + next_kernel, {{folder / "loop.h"}}),
            "2-5");
  write_file(folder / "all.h", "#include \"all.h\"\n#include \"loop.h\"\n");
  EXPECT_EQ(covered("#include \"all.h\"  // here\nvoid k() {\n  {\n  END\n}" + next_kernel, {},
                    folder / "k.cu"),
            "2-5");
}

TEST(Extent, SurvivesMacrosThatUseThemselvesOrDoubleEndlessly) {
  std::string macros = "#define A B\n#define B A\n#define M0 {\n";
  for (int i = 1; i < 5000; ++i) {
    macros += fmt::format("#define M{} M{} M{}\n", i, i - 1, i - 1);
  }
  EXPECT_EQ(covered("// here\nA b;\n" + macros), "2-2");
  EXPECT_EQ(covered("// here\nM40 b;\nM4999\n" + macros), "2-2?");
}

TEST(Extent, InDoubtIsTheLeastThatItCanBe) {
  EXPECT_EQ(covered("// here\nUNSEEN(a)" + next_kernel), "2-2?");
  EXPECT_EQ(covered("// here\nUNSEEN" + next_kernel), "2-2?");
  EXPECT_EQ(covered("// here\n__global__ void\nk() {\n  { UNSEEN_END;\n}" + next_kernel), "2-3?");
  EXPECT_EQ(covered("#define K(n) void n() {}\n#define ALL(X) X(a)\n// here\nALL(K)" + next_kernel),
            "4-4?");
  EXPECT_EQ(covered("// here\n__device__ void f() {\n  { UNSEEN_END;\n}" + next_kernel), "2-2?");
  EXPECT_EQ(covered("#define NEXT } void b() {\n// here\nvoid a() {\nNEXT\n}\n"), "3-3?");
  EXPECT_EQ(covered("// here\n#if A\na;\nb;\n#else\nc;\n#endif"), "3-3?");
}

TEST(Extent, AsksForASyntaxTreeOnlyInDoubt) {
  int parses = 0;
  const BuildContext context{.parse = [&](const fs::path&) {
    ++parses;
    return std::vector<SyntaxNode>{{1, 1, 9}, {3, 4, 5}, {6, 6, 7}};
  }};
  EXPECT_EQ(covered("{\n// here\nSEEN(a);\nvoid k() {\n}\n", context), "3-3");
  EXPECT_EQ(parses, 0);
  EXPECT_EQ(covered("{\n// here\nUNSEEN(a)\nvoid k() {\n}\n", context), "3-5");
  EXPECT_EQ(parses, 1);
}

}  // namespace
}  // namespace twinptx::source
