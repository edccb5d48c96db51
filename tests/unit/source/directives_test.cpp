#include "source/directives.h"

#include <gmock/gmock.h>

#include "support/error.h"
#include "unit/named_as_text.h"

namespace twinptx::source {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

auto covers(int first, int last) {
  return AllOf(Field(&Directive::first_line, first), Field(&Directive::last_line, last));
}

TEST(Directives, CoverTheFunctionOrStatementAtOrBelowThem) {
  const auto directives = parse_directives(
      "// twinptx: assert registers<=64, no-local-memory\r\n"
      "template <int N>\r\n"
      "__global__ void k(S s = {}) {\r\n"
      "  int a[4] = {1, 2};  /* twinptx: waive local-memory under clang-19, nvcc: see: café */\r\n"
      "  // twinptx: waive fp64: wanted\r\n"
      "  for (int i = 0; i < N; ++i) {\r\n"
      "    f(\"// twinptx: text\");  // twinptx::reverse is a function\r\n"
      "  }\r\n"
      "}",
      "k.cu");
  ASSERT_THAT(directives, ElementsAre(covers(2, 9), covers(4, 4), covers(6, 8)));
  EXPECT_THAT(directives[0].claims,
              ElementsAre(Field(&Claim::most, 64), Field(&Claim::fact, "stack_bytes")));
  EXPECT_THAT(directives[1].compilers, ElementsAre("clang-19", "nvcc"));
  EXPECT_EQ(directives[1].reason, "see: café");
}

TEST(Directives, NoSpellingOfAnAssertionIsPassedOver) {
  for (const auto* text : {"void k() {}  ///< twinptx: assert registers <= 1",
                           "void k() {}  // NOLINT  // twinptx: assert registers <= 1",
                           "/*\n * twinptx:assert registers <= 1\n */ void k() {}",
                           "/* Adds.\n   twinptx:  assert\tregisters <= 1 */\nvoid k() {}"}) {
    EXPECT_THAT(parse_directives(text, "k.cu"), testing::SizeIs(1)) << text;
  }
  EXPECT_THROW(parse_directives("/* Adds.\n * TwinPTX assert registers <= 1\n */", "k.cu"), Error);
  EXPECT_THAT(parse_directives("// f();  // twinptx: waive fp64: why\ng();", "k.cu"),
              ElementsAre());
}

TEST(Directives, DieWithTheCodeThatIsCommentedOut) {
  for (const auto* text :
       {"// // twinptx: waive fp64: why\n// void old() {}\nvoid k() {}",
        "// /* twinptx: assert registers <= 1 */\nvoid k() {}",
        "/* // twinptx: waive fp64: why\nvoid old() {} */\nvoid k() {}",
        "/*\n// twinptx: assert registers <= 1\nvoid old() {} */\nvoid k() {}"}) {
    EXPECT_THAT(parse_directives(text, "k.cu"), ElementsAre()) << text;
    EXPECT_THAT(stray_assertions(text, {}), ElementsAre()) << text;
  }
}

TEST(Directives, AssertionThatIsMisspeltInABlockOrFollowsProseIsStray) {
  const auto* text =
      "/* Sums.\n"
      " * twinptx: asert registers <= 1\n"
      " * twinptx: a tool. Write `twinptx: assert registers <= 1`.\n"
      " * twinptx: assert registers <= 1 */\n"
      "/** Sums. twinptx: assert no-local-memory */\n"
      "void k() {}";
  EXPECT_THAT(stray_assertions(text, parse_directives(text, "k.cu")), ElementsAre(2, 5));
}

TEST(Directives, KnowWhenTheyStandAboveNoKernel) {
  const auto is_misplaced = [](const std::string& code) {
    return parse_directives("// twinptx: assert registers <= 1\n" + code, "k.cuh")
        .at(0)
        .is_misplaced;
  };
  EXPECT_TRUE(is_misplaced("#define MAKE(n) __global__ void n() {}\nvoid f() {}"));
  EXPECT_TRUE(is_misplaced("struct S { int n; };"));
  EXPECT_FALSE(is_misplaced("namespace n { template <int> __global__ void k() {} }"));
  EXPECT_FALSE(is_misplaced("#define N 4\ntemplate <int> KERNEL void k() {}"));
}

TEST(Directives, MistakeIsRefusedWithItsLine) {
  for (const auto* comment :
       {"waive fp64", "waive fp46: why", "assert registers < 3", "assert regs <= 3", "assert",
        "ignore", "assert under clnag: registers <= 3"}) {
    EXPECT_THAT([&] { parse_directives(fmt::format("\n// twinptx: {}\n", comment), "k.cu"); },
                testing::ThrowsMessage<Error>(HasSubstr("k.cu:2: ")));
  }
}

TEST(Directives, AssertionThatIsNearlyOneIsRefusedAndProseIsNot) {
  for (const auto* start : {"twinptx assert", "TwinPTX: assert", "twinptx : assert"}) {
    EXPECT_THROW(parse_directives(fmt::format("// {} registers <= 2", start), "k.cu"), Error);
  }
  EXPECT_TRUE(parse_directives("// twinptx asserts this, and we assert it too", "k.cu").empty());
}

TEST(Directives, NameTheirRuleAndFact) {
  const auto directives = parse_directives(
      "// twinptx: waive local-memory: why\n// twinptx: assert widest_load_bits >= 128\n", "k.cu");
  ASSERT_EQ(directives.size(), 2);
  EXPECT_EQ(directives[0].rule, Rule::local_memory);
  EXPECT_FALSE(directives[1].is_waiver());
  EXPECT_THAT(directives[1].claims, ElementsAre(AllOf(Field(&Claim::fact, Fact::widest_load_bits),
                                                      Field(&Claim::least, 128))));
}

TEST(Directives, AreFoundBehindRawStringsAndOnPreprocessorLinesButNotInStrings) {
  EXPECT_THAT(parse_directives("auto a = R\"(/*\n// twinptx: text\n)\";\n"
                               "#pragma unroll  // twinptx: assert registers <= 1, \\\n"
                               "  no-local-memory\n"
                               "__global__ void k() {}",
                               "k.cu"),
              ElementsAre(AllOf(covers(6, 6), Field(&Directive::claims, testing::SizeIs(2)))));
}

TEST(Directives, FileWithoutAnyIsNeverParsed) {
  const BuildContext context{
      .parse = [](const fs::path&) -> std::vector<SyntaxNode> { throw Error("parsed"); }};
  EXPECT_TRUE(
      parse_directives("// we assert this\nUNSEEN(a)\nvoid k() {", "k.cu", context).empty());
}

}  // namespace
}  // namespace twinptx::source
