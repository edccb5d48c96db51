#include "model/symbol_name.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Demangle/ItaniumDemangle.h>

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

// CUB_200500_900_NS in CUDA 12, CUB_300001_SM_900 in 13.0 and _V_300200_SM_900 in 13.2; libcu++ and
// libc++ have __4 and __1.
bool is_generated_namespace(std::string_view word) {
  const auto versioned = [&](std::string_view prefix) {
    return word.starts_with(prefix) && leading_integer(word.substr(prefix.size())) &&
           (contains(word, "_SM_") || word.ends_with("_NS"));
  };
  const bool abi_number = word.starts_with("__") && parse_integer(word.substr(2));
  return word.starts_with("_INTERNAL_") || abi_number || versioned("CUB_") ||
         versioned("THRUST_") || versioned("_V_");
}

// The first word of `text`, or else its first character.
std::string_view take_word(std::string_view& text) {
  const auto length = std::ranges::find_if_not(text, is_word) - text.begin();
  const auto word = text.substr(0, std::max<std::size_t>(static_cast<std::size_t>(length), 1));
  text.remove_prefix(word.size());
  return word;
}

// Where the last item starts in `text`, which ends inside a bracketed list.
std::size_t last_item(std::string_view text) {
  int depth = 0;
  auto at = text.size();
  for (; at > 0; --at) {
    const auto before = text.substr(at - 1, 1);
    depth += static_cast<int>(contains(">)}", before)) - static_cast<int>(contains("<({", before));
    if (depth < 0 || (depth == 0 && before == ",")) {
      break;
    }
  }
  return at;
}

bool is_zero(std::string_view value) {
  value = value.substr(value.rfind(')') + 1);
  return is_one_of(value, {"false", "nullptr"}) || value.ends_with("{}") ||
         is_one_of(value.substr(0, value.find_last_not_of("ulf") + 1), {"0", "0x0p+0"});
}

// In a struct that is a template argument, clang leaves out final zeros and nvcc does not.
void drop_final_zeros(std::string& text) {
  for (auto at = last_item(text); at > 0 && is_zero(trim(std::string_view(text).substr(at)));
       at = last_item(text)) {
    text.resize(at);
    if (text.ends_with(',')) {
      text.pop_back();
    }
  }
}

std::string canonical_text(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto word = take_word(text);
    if (word == "}") {
      drop_final_zeros(result);
    }
    if (text.starts_with("::") && is_generated_namespace(word)) {
      text.remove_prefix(2);
    } else {
      result += word;
    }
  }
  return replace_all(result, "[abi:cxx11]", "");
}

std::string take_demangled(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, &std::free);
  if (text == nullptr) {
    return "";
  }
  return canonical_text(text);
}

Strings template_arguments(std::string_view name) {
  Strings arguments;
  while (name.ends_with('>') || name.ends_with(',')) {
    name.remove_suffix(1);
    const auto at = last_item(name);
    arguments.emplace_back(trim(name.substr(at)));
    name = name.substr(0, at);
  }
  std::ranges::reverse(arguments);
  return arguments;
}

// T is the first, T0 the second, and so on.
std::optional<std::size_t> template_parameter_index(std::string_view word) {
  if (word == "T") {
    return 0;
  }
  const auto number = parse_integer<int>(word.substr(1));
  if (!word.starts_with('T') || !number) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(*number) + 1;
}

// Only clang mangles a requires clause, and LLVM 22 then prints the template parameters that the
// clause mentions as T, T0, T1 and so on.
std::string with_template_arguments(std::string_view parameters, std::string_view name) {
  const auto arguments = template_arguments(name);
  std::string result;
  while (!parameters.empty()) {
    const auto word = take_word(parameters);
    const auto index = template_parameter_index(word);
    if (index && *index < arguments.size()) {
      result += arguments[*index];
    } else {
      result += word;
    }
  }
  return result;
}

// Back references let a short symbol stand for a name of any length, so this stops early.
class BoundedOutput : public llvm::itanium_demangle::OutputBuffer {
 public:
  using Node = llvm::itanium_demangle::Node;

  void printLeft(const Node& node) override {
    ++steps_;
    if (fits()) {
      OutputBuffer::printLeft(node);
    }
  }
  void printRight(const Node& node) override {
    ++steps_;
    if (fits()) {
      OutputBuffer::printRight(node);
    }
  }
  [[nodiscard]] bool fits() const {
    return steps_ <= most_steps && getCurrentPosition() <= longest_name;
  }

 private:
  static constexpr std::size_t most_steps = 1 << 20;
  static constexpr std::size_t longest_name = 1 << 20;
  std::size_t steps_ = 0;
};

bool is_printable(const llvm::ItaniumPartialDemangler& demangler) {
  BoundedOutput output;
  const std::unique_ptr<char, decltype(&std::free)> text(demangler.finishDemangle(&output),
                                                         &std::free);
  return output.fits();
}

}  // namespace

SymbolName canonical_name(std::string_view symbol) {
  // LLVM's demangler recurses on nesting, so a symbol of unbounded length could exhaust the stack.
  constexpr std::size_t longest_symbol = 32768;
  const std::string mangled(without_linkage_marks(symbol));
  llvm::ItaniumPartialDemangler demangler;
  if (!mangled.starts_with("_Z") || mangled.size() > longest_symbol ||
      demangler.partialDemangle(mangled.c_str()) || !is_printable(demangler)) {
    return {mangled, ""};
  }
  if (!demangler.isFunction()) {
    return {take_demangled(demangler.finishDemangle(nullptr, nullptr)), ""};
  }
  SymbolName result{take_demangled(demangler.getFunctionName(nullptr, nullptr)),
                    take_demangled(demangler.getFunctionParameters(nullptr, nullptr))};
  if (contains(mangled, "Q")) {
    result.parameters = with_template_arguments(result.parameters, result.name);
  }
  return result;
}

bool is_string_literal(std::string_view symbol) {
  return symbol.starts_with("$str") || symbol.starts_with("_$_str") ||
         symbol.starts_with("__unnamed_") || symbol.starts_with("__PRETTY_FUNCTION__") ||
         symbol.starts_with("__FUNCTION__") || symbol.starts_with("__func__");
}

bool is_library_name(std::string_view name) {
  return name.starts_with("cub::") || name.starts_with("thrust::");
}

std::string without_lambda_numbers(std::string_view name) {
  std::string result;
  for (const char c : name) {
    if (!is_digit(c) || !(result.ends_with("'lambda") || result.ends_with("::$_") ||
                          result.ends_with("'unnamed"))) {
      result += c;
    }
  }
  return result;
}

std::string unqualified_name(std::string_view name) {
  std::string last;
  int depth = 0;
  for (const char c : name) {
    if (c == '<' || c == '(') {
      ++depth;
    } else if (depth > 0) {
      if (c == '>' || c == ')') {
        --depth;
      }
    } else if (c == ':') {
      last.clear();
    } else {
      last += c;
    }
  }
  return last;
}

}  // namespace twinptx
