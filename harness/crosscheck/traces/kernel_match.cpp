#include "crosscheck/traces/kernel_match.h"

#include "model/symbol_name.h"
#include "support/text.h"

namespace twinptx {
namespace {

// A program registers each of its kernels by its symbol.
bool holds_kernel(const fs::path& program, const std::string& symbol) {
  return is_file(program) && contains(MappedFile(program).bytes(), symbol + '\0');
}

std::string name_with_parameters(const SymbolName& symbol) {
  return without_lambda_numbers(symbol.name + symbol.parameters);
}

}  // namespace

KernelMatch match_kernels(const std::array<std::string, 2>& symbols,
                          const std::array<fs::path, 2>& programs) {
  const auto left = canonical_name(symbols[0]);
  const auto right = canonical_name(symbols[1]);
  if (name_with_parameters(left) == name_with_parameters(right)) {
    return KernelMatch::same;
  }
  if (unqualified_name(left.name) != unqualified_name(right.name) ||
      (holds_kernel(programs[0], symbols[1]) && holds_kernel(programs[1], symbols[0]))) {
    return KernelMatch::different;
  }
  if (kernel_identity(symbols[0]) == kernel_identity(symbols[1])) {
    return KernelMatch::same;
  }
  return KernelMatch::namesakes;
}

std::string kernel_identity(const std::string& symbol) {
  const auto name = canonical_name(symbol).name;
  return is_library_name(name) ? unqualified_name(name) : without_lambda_numbers(name);
}

}  // namespace twinptx
