#include <gmock/gmock.h>

#include "rewrites/cuts/arms.h"
#include "rewrites/cuts/includes.h"
#include "rewrites/cuts/plain_text.h"
#include "rewrites/cuts/unused.h"

namespace twinptx::rewrites::cuts {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string needed_by_k(const std::string& text, Keep keep = Keep::named) {
  return without_unused(without_comments(text), "k", keep, true);
}

std::string inlined(const std::string& source, const std::map<std::string, std::string>& headers) {
  const auto find = [&](std::string_view name, const fs::path& /*includer*/) {
    const auto known = headers.find(std::string(name));
    return known == headers.end() ? std::nullopt : std::optional(Header{name, known->second});
  };
  return with_headers_inlined({"k.cu", source}, find);
}

TEST(Cuts, CommentsGoAndStringsStay) {
  EXPECT_EQ(without_comments("// a\r\nint/* b */x;\r\n\r\n  f(\"// c\");  // d"),
            "int x;\n  f(\"// c\");\n");
}

TEST(Cuts, KernelKeepsWhatItNamesInTurn) {
  EXPECT_EQ(needed_by_k("#define A 1\n#define B 2\nstruct S { int v[A]; };\n"
                        "namespace n {\nint idle;\n}\nnamespace m {\nint f(S s) { return 0; }\n}\n"
                        "void other() { k(); }\nvoid k() { m::f({}); }\n"),
            "#define A 1\nstruct S { int v[A]; };\nnamespace m {\nint f(S s) { return 0; }\n}\n"
            "void k() { m::f({}); }\n");
}

TEST(Cuts, OperatorStaysWithItsTypesAlone) {
  const std::string head = "#include <ostream>\nvoid operator<<(ostream& o, Pair i) {}\n";
  EXPECT_THAT(needed_by_k(head + "void k(int i) {}"), Not(HasSubstr("operator")));
  EXPECT_THAT(needed_by_k(head + "void k(Pair p) {}"), HasSubstr("operator"));
}

TEST(Cuts, CallersStayOnlyIfAskedFor) {
  const std::string text = "template <int> void k() {}\nvoid start() { k<1>(); }\nvoid idle() {}";
  EXPECT_THAT(needed_by_k(text), Not(HasSubstr("start")));
  EXPECT_EQ(needed_by_k(text, Keep::callers),
            "template <int> void k() {}\nvoid start() { k<1>(); }\n");
}

TEST(Cuts, HeaderIsTakenOnceUnlessItsFirstCopyMayBeSkipped) {
  const std::map<std::string, std::string> headers{{"\"a\"", "#ifndef A\n#define A\n#endif\n"}};
  const std::string& body = headers.begin()->second;
  EXPECT_EQ(inlined("#include \"a\"\n#include \"a\"\n#include <b>\n", headers),
            body + "#include <b>\n");
  EXPECT_EQ(inlined("#if X\n#include \"a\"\n#endif\n#include \"a\"\n", headers),
            "#if X\n" + body + "#endif\n" + body);
}

TEST(Cuts, HeaderThatIncludesItselfEnds) {
  EXPECT_EQ(inlined("#include \"a\"\n", {{"\"a\"", "int a;\n#include \"a\"\n"}}), "int a;\n");
}

TEST(Cuts, OnlyAConditionalThatAllVariantsDecideAlikeGoes) {
  const std::string text = "#if X\nint x;\n#else\nint y;\n#endif\n";
  const auto marked = with_arms_marked(text);
  const auto end = std::string(after(marked, "#endif"));
  const auto first = std::string(before(marked, "#else")) + end;
  const auto second = std::string(after(marked, "#else"));
  EXPECT_EQ(with_arms_chosen(text, {second, second}, {}), "int y;\n");
  EXPECT_EQ(with_arms_chosen(text, {first, second}, {}), text);
  EXPECT_EQ(with_arms_chosen(text, {second, second}, {"X"}), text);
}

}  // namespace
}  // namespace twinptx::rewrites::cuts
