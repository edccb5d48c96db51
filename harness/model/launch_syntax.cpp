#include "model/launch_syntax.h"

#include "model/symbol_name.h"
#include "support/text.h"

namespace twinptx {

// The demangler gives a function among the template's arguments its whole type.
std::optional<std::string> kernel_expression(std::string_view symbol) {
  auto name = replace_all(canonical_name(symbol).name, "(anonymous namespace)::", "");
  if (name.find_first_of("'${") != std::string::npos) {
    return std::nullopt;
  }
  for (auto at = name.find('&'); at != std::string::npos; at = name.find('&', at + 1)) {
    const auto open = name.find('(', at);
    const auto close = name.find(')', at);
    if (open < close && close != std::string::npos && is_word(name[at + 1])) {
      name.erase(open, close + 1 - open);
      const auto blank = name.rfind(' ', std::min(open, name.find('<', at)));
      name.erase(at + 1, blank != std::string::npos && blank > at ? blank - at : 0);
    }
  }
  return name;
}

std::string shape_expression(const LaunchShape& shape) {
  if (shape[1] == 1 && shape[2] == 1) {
    return std::to_string(shape[0]);
  }
  return fmt::format("dim3({})", join(shape, ", "));
}

}  // namespace twinptx
