#include "source/entry_points.h"

#include "support/text.h"

namespace twinptx::source {
namespace {

using Pattern = bool (*)(Tokens rest);

bool occurs_in(Tokens tokens, Pattern starts_with) {
  for (auto rest = tokens; !rest.empty(); rest = rest.subspan(1)) {
    if (starts_with(rest)) {
      return true;
    }
  }
  return false;
}

bool occurs_in(const SourceFile& file, Pattern starts_with) {
  const auto occurs_in_macro = [&](const PreprocessorLine& line) {
    return line.name == "define" && !line.arguments.empty() &&
           occurs_in(Tokens(line.arguments).subspan(1), starts_with);
  };
  return occurs_in(file.tokens(), starts_with) ||
         std::ranges::any_of(file.preprocessor_lines(), occurs_in_macro);
}

bool starts_main(Tokens rest) {
  return rest.size() >= 3 && is_one_of(rest[0].text, {"int", "auto"}) && rest[1].text == "main" &&
         rest[2].text == "(";
}

bool starts_case(Tokens rest) {
  const bool names_class = rest.size() >= 3 && rest[0].text == "twinptx" && rest[1].text == "::" &&
                           rest[2].text == "Case";
  return names_class || is_one_of(rest[0].text, {"TWINPTX_CASE", "TWINPTX_BENCHMARK"});
}

bool starts_test(Tokens rest) {
  const bool is_googletest = rest.size() >= 2 &&
                             is_one_of(rest[0].text, {"TEST", "TEST_F", "TEST_P"}) &&
                             rest[1].text == "(";
  return is_googletest || starts_case(rest);
}

}  // namespace

bool defines_main(const SourceFile& file) { return occurs_in(file, starts_main); }

bool defines_cases(const SourceFile& file) { return occurs_in(file, starts_case); }

bool defines_tests(const SourceFile& file) { return occurs_in(file, starts_test); }

}  // namespace twinptx::source
