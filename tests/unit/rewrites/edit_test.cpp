#include "rewrites/edit.h"

#include <gmock/gmock.h>

namespace twinptx::rewrites {
namespace {

const Word* word_of(const WordFile& file, std::string_view text) {
  return file.word_at(file.text().find(text));
}

std::string with(const WordFile& file, const Edits& edits) {
  return are_compatible(edits) ? apply_edits(edits, file.path(), file.text()) : "incompatible";
}

Span statement_at(const WordFile& file, std::string_view text) {
  return {word_of(file, text), statement_end(word_of(file, text))};
}

TEST(Words, AStatementEndsBehindItsElseAndIgnoresCommentsAndDirectives) {
  const WordFile file("k.cu", "if (a) b(); /* ; */\n#define X }\nelse { c(); } d();");
  EXPECT_EQ(statement_at(file, "if").key(), "if(a)b();else{c();}");
}

TEST(Words, AnExpressionInAMacroEndsWithTheMacro) {
  const WordFile file("k.cu", "#define PUT(i) *to = word_##i\nint next;");
  const auto* const first = word_of(file, "word_");
  EXPECT_EQ((Span{first, expression_end(first)}.text()), "word_##i");
}

TEST(Words, AParameterOfAMacroGetsParenthesesAsAnOperand) {
  const WordFile file("k.cu", "#define PUT(v) *to = v\nx = a[1].b; y = *p;");
  const auto operand = [&](std::string_view before) {
    const auto* const first = word_of(file, before) + 2;
    return as_operand({first, expression_end(first)});
  };
  EXPECT_EQ(operand("to ="), "(v)");
  EXPECT_EQ(operand("x ="), "a[1].b");
  EXPECT_EQ(operand("y ="), "(*p)");
}

TEST(Edits, ABodyGetsBracesInTheLayoutOfTheFile) {
  const WordFile file("k.cu", "void f() {\r\n\tif (a)\r\n\t\tb();\r\n}\r\n");
  EXPECT_EQ(with(file, {replace_statement(statement_at(file, "b("), {"c();", "d();"})}),
            "void f() {\r\n\tif (a) {\r\n\t\tc();\r\n\t\td();\r\n\t}\r\n}\r\n");
}

TEST(Edits, AMacroWithNoSemicolonStaysOneStatement) {
  const WordFile file("k.cu", "#define M b()\n");
  EXPECT_EQ(with(file, {replace_statement(statement_at(file, "b("), {"c();", "d();"})}),
            "#define M do { c(); d(); } while (0)\n");
}

TEST(Edits, APragmaTakesThePlaceOfOneBehindAnEndif) {
  const WordFile file("k.cu", "#if A\n#pragma unroll 1\n#endif\nfor (;;) {}\n");
  EXPECT_EQ(with(file, {unroll_pragma(word_of(file, "for"))}),
            "#if A\n#pragma unroll\n#endif\nfor (;;) {}\n");
}

TEST(Edits, APragmaInAMacroIsAnOperator) {
  const WordFile file("k.cu", "#define EACH \\\n  for (;;)\n");
  EXPECT_EQ(with(file, {unroll_pragma(word_of(file, "for"))}),
            "#define EACH \\\n  _Pragma(\"unroll\") \\\n  for (;;)\n");
}

TEST(Edits, ADefinitionGoesAboveTheCommentAndBehindTheByteOrderMark) {
  const WordFile file("k.cu", "\xEF\xBB\xBF// About f.\ntemplate <class T>\nvoid f() {}\n");
  EXPECT_EQ(with(file, define_before(word_of(file, "void"), {"int g();\n"})),
            "\xEF\xBB\xBFint g();\n\n// About f.\ntemplate <class T>\nvoid f() {}\n");
}

TEST(Edits, ADefinitionThatIsFurtherDownMovesUp) {
  const WordFile file("k.cu", "void f() {}\nint  g();\n\nvoid h() {}\n");
  EXPECT_EQ(with(file, define_before(word_of(file, "void f"), {"int g();\n"})),
            "int g();\n\nvoid f() {}\nvoid h() {}\n");
  EXPECT_THAT(define_before(word_of(file, "void h"), {"int g();\n"}), testing::IsEmpty());
}

TEST(Edits, ThoseThatOverlapOrHaveNoPlaceAreRefused) {
  const WordFile file("k.cu", "a(b;");
  const auto* const a = word_of(file, "a");
  EXPECT_FALSE(are_compatible({replace({a, a + 1}, "x"), replace({a + 1, a + 2}, "y")}));
  EXPECT_FALSE(are_compatible({insert_after(closing(a + 1), "x")}));
}

}  // namespace
}  // namespace twinptx::rewrites
