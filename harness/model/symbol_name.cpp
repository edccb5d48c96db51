#include "model/symbol_name.h"

#include <llvm/Demangle/Demangle.h>

#include <cstdlib>
#include <memory>

#include "support/text.h"

namespace twinptx {
namespace {

// With -rdc, nvcc writes __nv_static_<n>_<n characters>_<name>, and clang <name>__intern__<hash>.
std::string_view without_linkage_marks(std::string_view symbol) {
  if (symbol.starts_with("__nv_static_")) {
    const auto rest = after(symbol, "__nv_static_");
    const auto tagged = after(rest, "_");
    if (const auto length = leading_integer<std::size_t>(rest); length && *length < tagged.size()) {
      symbol = tagged.substr(*length + 1);
    }
  }
  return before(before(symbol, "__intern__"), "__static__");
}

bool is_generated_namespace(std::string_view word) {
  const bool versioned =
      word.starts_with("CUB_") || word.starts_with("THRUST_") || word.starts_with("_V_");
  const bool abi_number = word.starts_with("__") && parse_integer(word.substr(2));
  return word.starts_with("_INTERNAL_") || abi_number || (versioned && contains(word, "_SM_"));
}

std::string without_generated_namespaces(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto length =
        static_cast<std::size_t>(std::ranges::find_if_not(text, is_word) - text.begin());
    const auto word = text.substr(0, std::max<std::size_t>(length, 1));
    text.remove_prefix(word.size());
    if (text.starts_with("::") && is_generated_namespace(word)) {
      text.remove_prefix(2);
    } else {
      result += word;
    }
  }
  return replace_all(result, "[abi:cxx11]", "");
}

std::string adopt(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, &std::free);
  return text == nullptr ? "" : without_generated_namespaces(text);
}

}  // namespace

SymbolName canonical_name(std::string_view symbol) {
  // LLVM's demangler recurses on nesting, so a symbol of unbounded length could exhaust the stack.
  constexpr std::size_t longest_symbol = 32768;
  const std::string mangled(without_linkage_marks(symbol));
  if (!mangled.starts_with("_Z") || mangled.size() > longest_symbol) {
    return {mangled, ""};
  }
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str())) {
    return {mangled, ""};
  }
  if (!demangler.isFunction()) {
    return {adopt(demangler.finishDemangle(nullptr, nullptr)), ""};
  }
  return {adopt(demangler.getFunctionName(nullptr, nullptr)),
          adopt(demangler.getFunctionParameters(nullptr, nullptr))};
}

std::string unqualified_name(std::string_view name) {
  std::string last;
  int depth = 0;
  for (const char c : name) {
    depth += c == '<' || c == '(' ? 1 : 0;
    if (depth == 0) {
      last = c == ':' ? "" : std::move(last) + c;
    }
    depth -= depth > 0 && (c == '>' || c == ')') ? 1 : 0;
  }
  return last;
}

}  // namespace twinptx
