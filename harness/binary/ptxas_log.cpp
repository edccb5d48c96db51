#include "binary/ptxas_log.h"

#include "support/error.h"
#include "support/text.h"

namespace twinptx::binary {
namespace {

std::int64_t figure_before(std::string_view line, std::string_view label) {
  for (const auto item : split(line, ',')) {
    if (const auto value = leading_integer(trim(item)); value && contains(item, label)) {
      return *value;
    }
  }
  throw Error("ptxas printed figures in a form that is not understood: {}", trim(line));
}

}  // namespace

const FunctionUsage* PtxasLog::find(std::string_view kernel, std::string_view function) const {
  const auto own = by_kernel.find(kernel);
  const auto& table =
      own != by_kernel.end() && own->second.contains(function) ? own->second : functions;
  const auto found = table.find(function);
  return found == table.end() ? nullptr : &found->second;
}

PtxasLog parse_ptxas_log(std::string_view log) {
  PtxasLog result;
  std::string kernel;
  std::string function;
  for (const auto line : split_lines(log)) {
    if (!function.empty()) {
      result.by_kernel[kernel][function] = result.functions[function] = {
          figure_before(line, "bytes stack frame"), figure_before(line, "bytes spill stores"),
          figure_before(line, "bytes spill loads")};
    } else if (contains(line, "Compiling entry function '")) {
      kernel = before(after(line, "'"), "'");
    }
    function = trim(after(line, "Function properties for "));
  }
  return result;
}

}  // namespace twinptx::binary
