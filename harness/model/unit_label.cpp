#include "model/unit_label.h"

#include "support/text.h"

namespace twinptx {
namespace {

// Where the parentheses start that `name` ends with; npos if it ends otherwise.
std::size_t last_parentheses(std::string_view name) {
  if (!name.ends_with(')')) {
    return std::string_view::npos;
  }
  const auto file_start = name.rfind('/') + 1;
  int depth = 0;
  for (auto at = name.size(); at-- > file_start;) {
    if (name[at] == ')') {
      ++depth;
    } else if (name[at] == '(' && --depth == 0) {
      return at;
    }
  }
  return std::string_view::npos;
}

}  // namespace

std::string without_unit_label(std::string_view source) {
  const auto mark = source.rfind('#');
  if (mark != std::string_view::npos && parse_integer(source.substr(mark + 1))) {
    source = source.substr(0, mark);
  }
  while (last_parentheses(source) != std::string_view::npos) {
    source = source.substr(0, last_parentheses(source));
  }
  return std::string(source);
}

}  // namespace twinptx
