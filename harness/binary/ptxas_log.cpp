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

FunctionUsage read_usage(std::string_view line) {
  return {.frame_bytes = figure_before(line, "bytes stack frame"),
          .spill_store_bytes = figure_before(line, "bytes spill stores"),
          .spill_load_bytes = figure_before(line, "bytes spill loads")};
}

const FunctionUsage* find_usage(const UsageByFunction& table, std::string_view function) {
  const auto found = table.find(function);
  return found == table.end() ? nullptr : &found->second;
}

}  // namespace

const FunctionUsage* PtxasLog::find(std::string_view kernel, std::string_view function) const {
  if (const auto own = by_kernel.find(kernel); own != by_kernel.end()) {
    if (const auto* usage = find_usage(own->second, function)) {
      return usage;
    }
  }
  return find_usage(functions, function);
}

PtxasLog parse_ptxas_log(std::string_view log) {
  PtxasLog result;
  std::string kernel;
  std::string function;  // that the line before announced
  for (const auto line : split_lines(log)) {
    if (!function.empty()) {
      const auto usage = read_usage(line);
      result.functions[function] = usage;
      result.by_kernel[kernel][function] = usage;
    } else if (contains(line, "Compiling entry function '")) {
      kernel = before(after(line, "'"), "'");
    }
    if (contains(line, "Potential Performance Loss") || contains(line, "will be ignored")) {
      result.remarks.emplace_back(trim(after(line, ": ")));
    }
    function = trim(after(line, "Function properties for "));
  }
  return result;
}

}  // namespace twinptx::binary
